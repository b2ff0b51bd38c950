/* conversion.c - converting streams, split at random, compared with an item-by-item encoder. */
#include "adio/datarep/converter.h"
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct element elements[] = {
    {ENCODING_BITWISE, 1, 1, 1}, {ENCODING_BITWISE, 1, 2, 2},   {ENCODING_BITWISE, 1, 4, 4},
    {ENCODING_BITWISE, 1, 8, 8}, {ENCODING_BITWISE, 1, 16, 16}, {ENCODING_BITWISE, 2, 8, 8},
    {ENCODING_SIGNED, 1, 8, 4},  {ENCODING_UNSIGNED, 1, 8, 4},  {ENCODING_UNSIGNED, 1, 4, 2},
    {ENCODING_SIGNED, 1, 8, 1},  {ENCODING_SIGNED, 1, 2, 4},    {ENCODING_LOGICAL, 1, 4, 4},
    {ENCODING_LOGICAL, 1, 1, 1}};

enum { ELEMENTS = sizeof elements / sizeof *elements, MAX_ITEMS = 3 * 12 * 3 * 12 };

/* A series and the list of its items. */
struct listed_series {
    struct series series;
    size_t count;
    const struct element *items[MAX_ITEMS];
};

static void random_series(struct listed_series *result, int depth)
{
    struct series_builder builder = {0};
    result->count = 0;
    if (depth == 0) {
        result->items[result->count++] = &elements[random_in(0, ELEMENTS - 1)];
        result->series.count = 1;
        REQUIRE(signature_create_for_element(result->items[0], &result->series.signature) == 0);
        return;
    }
    for (int64_t fields = random_in(1, 3); fields > 0; fields--) {
        struct listed_series child;
        int64_t times = random_in(0, 1) ? 1 : random_in(1, 12);
        random_series(&child, (int)random_in(0, depth - 1));
        series_add(&builder, child.series, times);
        signature_release(child.series.signature);
        for (size_t i = 0; i < (size_t)times * child.count; i++)
            result->items[result->count++] = child.items[i % child.count];
    }
    REQUIRE(series_finish(&builder, &result->series) == 0);
}

/* A random value that fits both sizes, in both forms. */
static void random_value(const struct element *element, char *memory, char *file)
{
    int64_t size =
        element->file_size < element->memory_size ? element->file_size : element->memory_size;
    char bytes[16]; /* least significant first */

    for (int64_t i = 0; i < size; i++)
        bytes[i] = (char)(element->encoding == ENCODING_LOGICAL ? random_in(0, i == 0)
                                                                : random_in(0, 255));
    bool negative = element->encoding == ENCODING_SIGNED && (bytes[size - 1] & 0x80);
    memset(bytes + size, negative ? 0xff : 0, sizeof bytes - (size_t)size);
    for (int64_t i = 0; i < element->memory_size; i++)
        memory[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? element->memory_size - 1 - i : i] =
            bytes[i];
    for (int64_t i = 0; i < element->file_size; i++)
        file[element->file_size - 1 - i] = bytes[i];
}

/* Packed data in both forms, and for each file position the memory that whole items fill. */
struct data {
    struct item_totals size;
    char *memory, *file;
    int64_t *whole_item_bytes;
};

static struct data random_data(const struct listed_series *listed, int64_t repeats)
{
    const struct item_totals *each = signature_get_totals(listed->series.signature);
    int64_t count = repeats * listed->series.count;
    struct data data = {.memory = zeroed_bytes((size_t)(count * each->memory)),
                        .file = zeroed_bytes((size_t)(count * each->file)),
                        .whole_item_bytes =
                            zeroed_bytes((size_t)(count * each->file + 1) * sizeof(int64_t))};

    for (size_t i = 0; i < (size_t)repeats * listed->count; i++) {
        const struct element *element = listed->items[i % listed->count];
        for (int64_t k = 0; k < element->parts * element->file_size; k++)
            data.whole_item_bytes[data.size.file + k] = data.size.memory;
        for (int part = 0; part < element->parts; part++) {
            random_value(element, data.memory + data.size.memory, data.file + data.size.file);
            data.size.memory += element->memory_size;
            data.size.file += element->file_size;
        }
    }
    data.whole_item_bytes[data.size.file] = data.size.memory;
    REQUIRE(data.size.memory == count * each->memory && data.size.file == count * each->file);
    return data;
}

/* Memory laid out by a random tiling, with position 0 as its first byte. */
struct area {
    struct sample sample;
    char *memory;
    uintptr_t base;
};

static void area_make(struct area *area, int64_t size)
{
    struct sample *sample = &area->sample;
    sample_make(sample, (struct style){true, 1, random_in(1, 300)}, size);

    int64_t low = sample_offset(sample, 0);
    area->memory = zeroed_bytes((size_t)(sample_offset(sample, size - 1) + 1 - low));
    area->base = (uintptr_t)area->memory - (uintptr_t)low;
}

static bool area_equals(const struct area *area, const char *packed, int64_t from, int64_t to)
{
    int64_t low = sample_offset(&area->sample, 0);
    while (from < to && area->memory[sample_offset(&area->sample, from) - low] == packed[from])
        from++;
    return from == to;
}

static void area_free(struct area *area)
{
    sample_free(&area->sample);
    free(area->memory);
}

static int64_t random_part_size(int64_t remaining)
{
    int64_t part_size = random_in(1, random_in(0, 2) ? 20 : 50000);
    return part_size < remaining ? part_size : remaining;
}

static struct stream open_area_stream(const struct area *area, const struct data *data,
                                      struct signature *signature)
{
    struct stream stream = {
        .memory = area->sample.tiling, .base = area->base, .size = data->size.memory};
    REQUIRE(converter_attach(&stream, signature, NULL) == 0);
    REQUIRE(stream.size == data->size.file);
    return stream;
}

/* Splits a range at random, and converts the parts in a random order. */
static void convert_shuffled(__typeof__(stream_import) *convert, struct stream *stream,
                             const struct area *file, int64_t from, int64_t size)
{
    int64_t part_size = random_in(1, size), second = random_in(0, 1);
    if (part_size == size || random_in(0, 9) == 0) {
        REQUIRE(convert(stream, from, size, &file->sample.tiling, from, file->base) == 0);
        return;
    }
    for (int turn = 0; turn < 2; turn++, second = !second)
        convert_shuffled(convert, stream, file, from + second * part_size,
                         second ? size - part_size : part_size);
}

static void check_stream(void)
{
    struct listed_series listed;
    struct area user;
    struct area file;
    random_series(&listed, (int)random_in(0, 2));

    struct data data =
        random_data(&listed, random_in(1, 1 + random_in(0, 12000) / (int64_t)listed.count));
    area_make(&user, data.size.memory);
    area_make(&file, data.size.file);

    struct stream stream = open_area_stream(&user, &data, listed.series.signature);
    for (int64_t done = 0, part_size; done < stream.size; done += part_size) {
        part_size = random_part_size(stream.size - done);
        REQUIRE(stream_import(&stream, done, part_size, NULL, done, (uintptr_t)data.file) == 0);
        REQUIRE(stream_get_memory_bytes(&stream, done + part_size) ==
                data.whole_item_bytes[done + part_size]);
        REQUIRE(area_equals(&user, data.memory, data.whole_item_bytes[done],
                            data.whole_item_bytes[done + part_size]));
    }
    stream_close(&stream);

    stream = open_area_stream(&user, &data, listed.series.signature);
    for (int64_t done = 0, part_size; done < stream.size; done += part_size) {
        part_size = random_part_size(stream.size - done);
        REQUIRE(stream_export(&stream, done, part_size, &file.sample.tiling, done, file.base) == 0);
    }
    REQUIRE(area_equals(&file, data.file, 0, data.size.file));
    stream_close(&stream);

    area_free(&user);
    area_make(&user, data.size.memory);
    stream = open_area_stream(&user, &data, listed.series.signature);
    REQUIRE(stream_import(&stream, 0, stream.size, &file.sample.tiling, 0, file.base) == 0);
    REQUIRE(area_equals(&user, data.memory, 0, data.size.memory));
    stream_close(&stream);

    area_free(&user);
    area_make(&user, data.size.memory);
    stream = open_area_stream(&user, &data, listed.series.signature);
    convert_shuffled(stream_import, &stream, &file, 0, stream.size);
    REQUIRE(area_equals(&user, data.memory, 0, data.size.memory));
    area_free(&file);
    area_make(&file, data.size.file);
    convert_shuffled(stream_export, &stream, &file, 0, stream.size);
    REQUIRE(area_equals(&file, data.file, 0, data.size.file));
    stream_close(&stream);

    area_free(&user);
    area_free(&file);
    signature_release(listed.series.signature);
    free(data.memory);
    free(data.file);
    free(data.whole_item_bytes);
}

START_TEST(streams_convert_at_any_split)
{
    for_each_seed(300, check_stream);
}

static int narrow(enum encoding encoding, int64_t value)
{
    char file[4];
    return element_convert(&(struct element){encoding, 1, 8, 4}, TO_FILE,
                           (struct items){(char *)&value, file, 8, 4, 1}, COPY_CACHED);
}

START_TEST(values_that_do_not_fit_are_rejected)
{
    ck_assert_int_eq(narrow(ENCODING_SIGNED, INT32_MAX), 0);
    ck_assert_int_eq(narrow(ENCODING_SIGNED, INT32_MIN), 0);
    ck_assert_int_eq(narrow(ENCODING_UNSIGNED, UINT32_MAX), 0);
    ck_assert_int_eq(narrow(ENCODING_SIGNED, (int64_t)INT32_MAX + 1), ERANGE);
    ck_assert_int_eq(narrow(ENCODING_SIGNED, (int64_t)INT32_MIN - 1), ERANGE);
    ck_assert_int_eq(narrow(ENCODING_UNSIGNED, (int64_t)UINT32_MAX + 1), ERANGE);
    ck_assert_int_eq(narrow(ENCODING_UNSIGNED, -1), ERANGE);
}

START_TEST(anything_but_zero_is_true)
{
    char file[] = {0, 0, 0, 0, 0, 2, 0, 0, -1, -1, -1, -1};
    int32_t values[3];
    element_convert(&(struct element){ENCODING_LOGICAL, 1, 4, 4}, TO_MEMORY,
                    (struct items){(char *)values, file, 4, 4, 3}, COPY_CACHED);
    ck_assert(values[0] == 0 && values[1] == 1 && values[2] == 1);
}

void add_conversion_tests(TCase *tests)
{
    tcase_add_test(tests, streams_convert_at_any_split);
    tcase_add_test(tests, values_that_do_not_fit_are_rejected);
    tcase_add_test(tests, anything_but_zero_is_true);
}
