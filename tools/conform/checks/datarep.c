/* datarep.c - data representations: "external32", "internal" and the user's own. */
#include "tools/conform/access_test.h"
#include "tools/conform/checks/common.h"
#include <complex.h>
#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

struct sample {
    const char *name;
    MPI_Datatype type;
    const void *value;
    size_t size; /* in memory */
    const char *external;
    size_t external_size;
};

#define SAMPLE(type, c_type, value, external)                                          \
    {                                                                                  \
#type, type, &(c_type){value }, sizeof(c_type), external, sizeof(external) - 1 \
    }

static MPI_Aint get_file_extent(MPI_File file, MPI_Datatype type)
{
    MPI_Aint extent = -1;
    OK(MPI_File_get_type_extent(file, type, &extent));
    return extent;
}

/* Collective: the file is these bytes once for each rank. */
static void expect_copies(const char *name, const void *bytes, size_t size)
{
    char *expected = scratch_alloc(size * (size_t)job.ranks);
    for (size_t i = 0; i < (size_t)job.ranks; i++)
        memcpy(expected + i * size, bytes, size);
    expect_file(name, expected, size * (size_t)job.ranks);
}

/* Each rank writes the values one after another, to a file of bytes, and reads them back. */
static void test_samples(const struct sample *samples, int count)
{
    char *row = scratch_alloc((size_t)count * 32);
    size_t size = 0;
    for (int i = 0; i < count; size += samples[i++].external_size)
        memcpy(row + size, samples[i].external, samples[i].external_size);
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, job.rank * (MPI_Offset)size, MPI_BYTE, MPI_BYTE, "external32");
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        MPI_Offset offset = get_position(file);
        void *actual = scratch_alloc(sample->size);
        set_context("%s", sample->name);
        OK(MPI_File_write(file, sample->value, 1, sample->type, MPI_STATUS_IGNORE));
        expect_equal("bytes written", (long long)sample->external_size,
                     get_position(file) - offset);
        OK(MPI_File_read_at(file, offset, actual, 1, sample->type, MPI_STATUS_IGNORE));
        expect_bytes("read back", sample->value, actual, sample->size);
    }
    close_file(file);
    set_context("%s to %s", samples[0].name, samples[count - 1].name);
    expect_copies("f", row, size);
}

static void check_external_integers(void)
{
    const struct sample samples[] = {
        SAMPLE(MPI_CHAR, char, 'x', "x"),
        SAMPLE(MPI_SIGNED_CHAR, signed char, -2, "\xfe"),
        SAMPLE(MPI_UNSIGNED_CHAR, unsigned char, 200, "\xc8"),
        SAMPLE(MPI_C_BOOL, bool, false, "\0"),
        SAMPLE(MPI_SHORT, short, -2, "\xff\xfe"),
        SAMPLE(MPI_UNSIGNED_SHORT, unsigned short, 0x8102, "\x81\x02"),
        SAMPLE(MPI_INT, int, 0x01020304, "\1\2\3\4"),
        SAMPLE(MPI_UNSIGNED, unsigned, 0x81020304, "\x81\2\3\4"),
        SAMPLE(MPI_LONG_LONG, long long, -2, "\xff\xff\xff\xff\xff\xff\xff\xfe"),
        SAMPLE(MPI_UNSIGNED_LONG_LONG, unsigned long long, 0x0102030405060708, "\1\2\3\4\5\6\7\10"),
        SAMPLE(MPI_INT8_T, int8_t, -1, "\xff"),
        SAMPLE(MPI_UINT16_T, uint16_t, 0x0102, "\1\2"),
        SAMPLE(MPI_INT32_T, int32_t, -256, "\xff\xff\xff\0"),
        SAMPLE(MPI_UINT64_T, uint64_t, 0x0102, "\0\0\0\0\0\0\1\2"),
        SAMPLE(MPI_AINT, MPI_Aint, 0x0102, "\0\0\0\0\0\0\1\2"),
        SAMPLE(MPI_OFFSET, MPI_Offset, 0x0102030405, "\0\0\0\1\2\3\4\5"),
        SAMPLE(MPI_COUNT, MPI_Count, 0x0102030405, "\0\0\0\1\2\3\4\5"),
    };
    test_samples(samples, LENGTH(samples));
}

static void check_external_reals(void)
{
    const struct sample samples[] = {
        SAMPLE(MPI_FLOAT, float, -1.5F, "\xbf\xc0\0\0"),
        SAMPLE(MPI_DOUBLE, double, 1 + 0x1p-52, "\x3f\xf0\0\0\0\0\0\1"),
        SAMPLE(MPI_C_FLOAT_COMPLEX, float complex, 1 - 2 * I, "\x3f\x80\0\0\xc0\0\0\0"),
        SAMPLE(MPI_C_DOUBLE_COMPLEX, double complex, 1 - 2 * I,
               "\x3f\xf0\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"),
    };
    test_samples(samples, LENGTH(samples));
}

static void check_external_narrow(void)
{
    const struct sample samples[] = {
        SAMPLE(MPI_LONG, long, -2, "\xff\xff\xff\xfe"),
        SAMPLE(MPI_UNSIGNED_LONG, unsigned long, 0x81020304, "\x81\2\3\4"),
        SAMPLE(MPI_WCHAR, wchar_t, 0x20ac, "\x20\xac"),
    };
    test_samples(samples, LENGTH(samples));
}

/* Big-endian IEEE binary128, whatever it is in memory. */
static void check_external_long_double(void)
{
    const unsigned char external[3][16] = {{0x3f, 0xff}, {0xc0, 0, 0x40}, {0x3f, 0xff, [8] = 0x10}};
    long double values[] = {1.0L, -2.5L, 1.0L + 0x1p-52L}, actual[3] = {0};
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE, "external32");
    OK(MPI_File_write_at(file, 3LL * job.rank, values, 3, MPI_LONG_DOUBLE, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 3LL * job.rank, actual, 3, MPI_LONG_DOUBLE, MPI_STATUS_IGNORE));
    close_file(file);
    expect_copies("f", external, sizeof external);
    for (int i = 0; i < 3; i++)
        if (actual[i] != values[i])
            fail("read back: expected %La, got %La", values[i], actual[i]);
}

static void check_external_struct(void)
{
    struct record {
        char tag;
        int id;
        double value;
    };
    const struct record records[] = {{'a', 258, 1.0}, {'b', -2, -0.5}};
    const char external[] = "a\0\0\1\2\x3f\xf0\0\0\0\0\0\0"
                            "b\xff\xff\xff\xfe\xbf\xe0\0\0\0\0\0\0";
    const MPI_Aint offsets[] = {0, offsetof(struct record, id), offsetof(struct record, value)};
    struct record actual[2] = {{0}};
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, offsets,
                           (MPI_Datatype[]){MPI_CHAR, MPI_INT, MPI_DOUBLE}, &type);
    type = make_resized(commit_type(type), 0, sizeof(struct record));
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, job.rank * (MPI_Offset)(sizeof external - 1), MPI_BYTE, MPI_BYTE, "external32");
    OK(MPI_File_write_at(file, 0, records, 2, type, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 0, actual, 2, type, MPI_STATUS_IGNORE));
    close_file(file);
    expect_copies("f", external, sizeof external - 1);
    expect_equal("id read back", -2, actual[1].id);
    expect_equal("twice the value read back", -1, (long long)(2 * actual[1].value));
}

/* A long takes 4 bytes, and the holes of a portable filetype shrink to match. */
static void check_scaled_filetype(void)
{
    long values[] = {job.rank % 100, -1}, actual[2] = {0};
    unsigned char *expected = scratch_alloc((size_t)job.ranks * 8);
    for (size_t rank = 0; rank < (size_t)job.ranks; rank++)
        expected[4 * rank + 3] = (unsigned char)(rank % 100);
    memset(expected + (size_t)job.ranks * 4, 0xff, (size_t)job.ranks * 4);
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_LONG, make_slot_type(MPI_LONG, 1, job.rank, job.ranks), "external32");
    OK(MPI_File_write_all(file, values, 2, MPI_LONG, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, 2, MPI_LONG, MPI_STATUS_IGNORE));
    expect_equal("byte offset of etype 1", 4LL * (job.ranks + job.rank), get_byte_offset(file, 1));
    expect_bytes("read back", values, actual, sizeof values);
    close_file(file);
    expect_file("f", expected, (size_t)job.ranks * 8);
}

static void check_extents(void)
{
    MPI_Datatype twelve_longs = make_vector(3, 2, 5, MPI_LONG), by_bytes;
    MPI_Type_create_hvector(2, 1, 40, MPI_LONG, &by_bytes);
    MPI_File file = open_file("f", NEW_FILE);
    expect_equal("native vector of 12 longs", 12 * sizeof(long),
                 get_file_extent(file, twelve_longs));
    set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32");
    expect_equal("MPI_LONG", 4, get_file_extent(file, MPI_LONG));
    expect_equal("MPI_WCHAR", 2, get_file_extent(file, MPI_WCHAR));
    expect_equal("MPI_LONG_DOUBLE", 16, get_file_extent(file, MPI_LONG_DOUBLE));
    expect_equal("vector of 12 longs", 48, get_file_extent(file, twelve_longs));
    expect_equal("two longs 40 bytes apart", 44, get_file_extent(file, commit_type(by_bytes)));
    close_file(file);
}

static void check_external_every_form(void)
{
    test_every_form((struct test_config){.external32 = true});
}

static void check_value_too_wide(void)
{
    skip_unless(sizeof(long) > 4, "a long has only 4 bytes here");
    const long value = (long)(5 * GIB);
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_LONG, MPI_LONG, "external32");
    expect_class("a long of 33 bits", MPI_ERR_CONVERSION,
                 MPI_File_write_at(file, job.rank, &value, 1, MPI_LONG, MPI_STATUS_IGNORE));
    close_file(file);
}

/* The format is the library's own, so only the library can read it back. */
static void check_internal(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_INT, make_slot_type(MPI_INT, 2, job.rank, job.ranks), "internal");
    OK(MPI_File_write_all(file, get_local_indices(6, 2), 6, MPI_INT, MPI_STATUS_IGNORE));
    MPI_Aint extent = get_file_extent(file, MPI_INT);
    close_file(file);
    expect_file_size("f", 6 * job.ranks * extent);
    file = open_file("f", MPI_MODE_RDONLY);
    set_view(file, 0, MPI_INT, MPI_INT, "internal");
    expect_ints("data", make_ints(6 * job.ranks, 0, 1), read_ints(file, 0, 6 * job.ranks),
                6 * job.ranks);
    close_file(file);
}

/* A representation of ints as decimal digits. Its state is the digit count. */
enum { DIGITS = 9 };
static int digit_count = DIGITS, native_size = sizeof(int);

static int get_extent_from_state(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = *(int *)state;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int encode_digits(void *user, MPI_Datatype type, int count, void *file, MPI_Offset first,
                         void *state)
{
    const int *values = (int *)user + first;
    char digits[16];
    for (size_t i = 0; i < (size_t)count; i++) {
        if (values[i] < 0)
            return MPI_ERR_ARG;
        snprintf(digits, sizeof digits, "%0*d", DIGITS, values[i]);
        memcpy((char *)file + i * DIGITS, digits, DIGITS);
    }
    return type == MPI_INT && state == &digit_count ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int decode_digits(void *user, MPI_Datatype type, int count, void *file, MPI_Offset first,
                         void *state)
{
    int *values = (int *)user + first;
    const char *digit = file;
    for (int i = 0; i < count; i++) {
        unsigned value = 0;
        for (int digit_index = 0; digit_index < DIGITS; digit_index++)
            value = 10 * value + (unsigned)(*digit++ - '0');
        values[i] = (int)value;
    }
    return type == MPI_INT && state == &digit_count ? MPI_SUCCESS : MPI_ERR_ARG;
}

/* A name cannot be unregistered, so each check has its own. */
static MPI_File open_digits_file(const char *datarep, int block)
{
    OK(MPI_Register_datarep(datarep, decode_digits, encode_digits, get_extent_from_state,
                            &digit_count));
    require_no_failure();
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_INT, make_slot_type(MPI_INT, block, job.rank, job.ranks), datarep);
    return file;
}

/* Long enough to be converted in several calls, each of which must receive its start position. */
static void check_user_defined(void)
{
    const int block = 500, count = block * (job.ranks < 300 ? 300 / job.ranks : 1);
    const int total = count * job.ranks;
    int *values = get_local_indices(count, block), *actual = make_ints(count + 5, -1, 0);
    char *expected = scratch_alloc((size_t)total * DIGITS);
    MPI_Status status = {0};
    MPI_File file = open_digits_file("digits", block);
    expect_equal("extent of MPI_INT", DIGITS, get_file_extent(file, MPI_INT));
    expect_equal("extent of a vector of 7", 7LL * DIGITS,
                 get_file_extent(file, make_vector(3, 1, 3, MPI_INT)));
    OK(MPI_File_write(file, values, 3, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_all(file, values + 3, count - 3, MPI_INT, MPI_STATUS_IGNORE));
    expect_equal("pointer", count, get_position(file));
    sync_barrier_sync(file);
    OK(MPI_File_read_at(file, 0, actual, count + 5, MPI_INT, &status));
    expect_equal("count across the end", count, get_count(&status, MPI_INT));
    expect_ints("read back", values, actual, count);
    close_file(file);
    encode_digits(make_ints(total, 0, 1), MPI_INT, total, expected, 0, &digit_count);
    expect_file("f", expected, (size_t)total * DIGITS);
}

static void check_failing_conversion(void)
{
    MPI_File file = open_digits_file("digits-failing", 1);
    expect_class("a callback's error", MPI_ERR_CONVERSION,
                 MPI_File_write(file, make_ints(1, -1, 0), 1, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
}

static int register_unconverted(const char *datarep)
{
    return MPI_Register_datarep(datarep, MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                                get_extent_from_state, &native_size);
}

static void check_no_conversion(void)
{
    OK(register_unconverted("as-is"));
    require_no_failure();
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, MPI_INT, make_slot_type(MPI_INT, 2, job.rank, job.ranks), "as-is");
    OK(MPI_File_write_all(file, get_local_indices(6, 2), 6, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("read back", get_local_indices(6, 2), read_ints(file, 0, 6), 6);
    close_file(file);
    expect_file_ints("f", make_ints(6 * job.ranks, 0, 1), 6 * job.ranks);
}

static void check_duplicate_name(void)
{
    OK(register_unconverted("twice"));
    expect_class("registering again", MPI_ERR_DUP_DATAREP, register_unconverted("twice"));
}

static const struct check checks[] = {
    CHECK("datarep.internal", "14.5", check_internal, "\"internal\" reads back what it wrote"),
    CHECK("datarep.extents", "14.5.1", check_extents, "extents are those of the representation"),
    CHECK("datarep.scaled-filetype", "14.5.1", check_scaled_filetype,
          "a portable filetype is scaled"),
    CHECK("datarep.integers", "14.5.2", check_external_integers,
          "external32 integers are big-endian"),
    CHECK("datarep.reals", "14.5.2", check_external_reals, "external32 reals are big-endian IEEE"),
    CHECK("datarep.long-and-wchar", "14.5.2", check_external_narrow,
          "long has 4 bytes and wchar_t 2"),
    CHECK("datarep.long-double", "14.5.2", check_external_long_double, "long double is binary128"),
    CHECK("datarep.struct", "14.5.2", check_external_struct, "a struct's padding stays in memory"),
    CHECK("datarep.every-routine", "14.5.2", check_external_every_form, "every routine converts"),
    CHECK("datarep.user", "14.5.3", check_user_defined, "registered callbacks convert all data"),
    CHECK("datarep.user-error", "14.5.3", check_failing_conversion,
          "a callback's error is reported"),
    CHECK("datarep.no-conversion", "14.5.3", check_no_conversion, "MPI_CONVERSION_FN_NULL copies"),
    CHECK("datarep.duplicate", "14.5.3", check_duplicate_name,
          "a name can be registered only once"),
    CHECK("datarep.too-wide", BRIO_GUARANTEE, check_value_too_wide,
          "a value that does not fit is rejected"),
    {0},
};

const struct suite datarep_suite = {"data representations other than \"native\"", checks};
