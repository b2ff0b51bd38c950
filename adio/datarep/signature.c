/* signature.c - the order of a datatype's basic items. */
#include "adio/datarep/signature.h"
#include "adio/base/arithmetic.h"
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

struct entry {
    struct series series;
    struct item_totals before;
};

/* Either one element, or a sequence of two or more entries. */
struct signature {
    atomic_size_t references;
    struct item_totals totals;
    struct signature_traits traits;
    struct element element;
    size_t count;
    struct entry entries[];
};

int signature_create_for_element(const struct element *element, struct signature **result)
{
    struct item_totals totals = {1, element->parts * element->memory_size,
                                 element->parts * element->file_size};
    *result = malloc(sizeof **result);
    if (!*result)
        return ENOMEM;
    **result = (struct signature){
        .references = 1,
        .totals = totals,
        .traits = {totals.file, totals.file == totals.memory, element_is_unchanged(element)},
        .element = *element};
    return 0;
}

struct signature *signature_retain(struct signature *signature)
{
    if (signature)
        atomic_fetch_add_explicit(&signature->references, 1, memory_order_relaxed);
    return signature;
}

void signature_release(struct signature *signature)
{
    if (!signature ||
        atomic_fetch_sub_explicit(&signature->references, 1, memory_order_acq_rel) != 1)
        return;
    for (size_t i = 0; i < signature->count; i++)
        signature_release(signature->entries[i].series.signature);
    free(signature);
}

const struct item_totals *signature_get_totals(const struct signature *signature)
{
    return &signature->totals;
}

const struct signature_traits *signature_get_traits(const struct signature *signature)
{
    return &signature->traits;
}

/* Elements with the same conversion, such as an int and a float, are equivalent. */
static bool are_equivalent(const struct signature *a, const struct signature *b)
{
    return a == b ||
           (a->count == 0 && b->count == 0 && a->element.encoding == b->element.encoding &&
            a->element.parts == b->element.parts && a->totals.memory == b->totals.memory &&
            a->totals.file == b->totals.file);
}

static bool add_product(int64_t *sum, int64_t count, int64_t each)
{
    int64_t product;
    return !__builtin_mul_overflow(count, each, &product) &&
           !__builtin_add_overflow(*sum, product, sum);
}

static bool add_totals(struct item_totals *sum, int64_t count, const struct item_totals *each)
{
    return add_product(&sum->items, count, each->items) &&
           add_product(&sum->memory, count, each->memory) &&
           add_product(&sum->file, count, each->file);
}

static bool reserve_entry(struct series_builder *builder)
{
    struct signature *old = builder->sequence;
    if (old && old->count < builder->capacity)
        return true;

    size_t capacity = old ? 2 * builder->capacity : 4;
    bool first = !old;
    struct signature *sequence = realloc(old, sizeof *old + capacity * sizeof *old->entries);
    if (!sequence)
        return false;
    if (first)
        *sequence = (struct signature){.references = 1, .traits = {0, true, true}};
    builder->sequence = sequence;
    builder->capacity = capacity;
    return true;
}

/* Moves the last series, with its reference, into the sequence. */
static int append_last_series(struct series_builder *builder)
{
    if (!reserve_entry(builder))
        return ENOMEM;

    struct signature *sequence = builder->sequence;
    struct series last = builder->last;
    const struct signature_traits *traits = &last.signature->traits;
    sequence->entries[sequence->count++] = (struct entry){last, sequence->totals};
    builder->last = (struct series){0};
    sequence->traits.max_item_size = max64(sequence->traits.max_item_size, traits->max_item_size);
    sequence->traits.same_sizes &= traits->same_sizes;
    sequence->traits.unchanged &= traits->unchanged;
    return add_totals(&sequence->totals, last.count, &last.signature->totals) ? 0 : EOVERFLOW;
}

void series_add(struct series_builder *builder, struct series series, int64_t times)
{
    if (builder->errnum || !series.signature || times <= 0)
        return;
    if (builder->last.signature && !are_equivalent(builder->last.signature, series.signature))
        builder->errnum = append_last_series(builder);
    if (builder->errnum)
        return;
    if (!builder->last.signature)
        builder->last.signature = signature_retain(series.signature);
    if (!add_product(&builder->last.count, series.count, times))
        builder->errnum = EOVERFLOW;
}

int series_finish(struct series_builder *builder, struct series *result)
{
    int errnum = builder->errnum;
    if (!errnum && builder->sequence)
        errnum = append_last_series(builder);
    if (errnum) {
        signature_release(builder->last.signature);
        signature_release(builder->sequence);
        *result = (struct series){0};
    } else {
        *result = builder->sequence ? (struct series){builder->sequence, 1} : builder->last;
    }
    return errnum;
}

static const struct entry *find_entry(const struct signature *sequence, int64_t file)
{
    const struct entry *entry = sequence->entries;
    for (size_t count = sequence->count; count > 1; count -= count / 2)
        if (entry[count / 2].before.file <= file)
            entry += count / 2;
    return entry;
}

/* Sets *floor to the last boundary up to `file`. Returns the item that `file` splits, or NULL. */
static const struct signature *find_item(const struct signature *signature, int64_t file,
                                         struct item_totals *floor)
{
    *floor = (struct item_totals){0};
    for (;;) {
        add_totals(floor, (file - floor->file) / signature->totals.file, &signature->totals);
        if (floor->file == file)
            return NULL;
        if (signature->count == 0)
            return signature;

        const struct entry *entry = find_entry(signature, file - floor->file);
        add_totals(floor, 1, &entry->before);
        signature = entry->series.signature;
    }
}

struct item_totals signature_round_down(const struct signature *signature, int64_t file)
{
    struct item_totals floor;
    find_item(signature, file, &floor);
    return floor;
}

struct item_totals signature_round_up(const struct signature *signature, int64_t file)
{
    struct item_totals boundary;
    const struct signature *item = find_item(signature, file, &boundary);
    if (item)
        add_totals(&boundary, 1, &item->totals);
    return boundary;
}

struct conversion {
    enum conversion_direction direction;
    enum copy_mode mode;
    char *memory, *file; /* addresses of the next item */
};

static int convert_repeats(const struct signature *signature, const struct conversion *conversion,
                           struct items repeats);

/* Converts one entry of a sequence in many repeats. The longer loop is the inner one, for speed. */
static int convert_entry(const struct entry *entry, const struct conversion *conversion,
                         struct items outer)
{
    const struct signature *child = entry->series.signature;
    struct items inner = {outer.memory + entry->before.memory, outer.file + entry->before.file,
                          child->totals.memory, child->totals.file, entry->series.count};
    int errnum = 0;

    if (inner.count < outer.count) {
        struct items longer = {inner.memory, inner.file, outer.memory_stride, outer.file_stride,
                               outer.count};
        outer = inner;
        inner = longer;
    }
    for (int64_t i = 0; i < outer.count && !errnum; i++) {
        errnum = convert_repeats(child, conversion, inner);
        inner.memory += outer.memory_stride;
        inner.file += outer.file_stride;
    }
    return errnum;
}

static int convert_repeats(const struct signature *signature, const struct conversion *conversion,
                           struct items repeats)
{
    int errnum = 0;
    if (signature->count == 0)
        return element_convert(&signature->element, conversion->direction, repeats,
                               conversion->mode);
    for (size_t i = 0; i < signature->count && !errnum; i++)
        errnum = convert_entry(&signature->entries[i], conversion, repeats);
    return errnum;
}

static int convert_range(const struct signature *signature, struct conversion *conversion,
                         int64_t start, int64_t size);

/* Converts a part of one repeat of a sequence. */
static int convert_part(const struct signature *sequence, struct conversion *conversion,
                        int64_t start, int64_t size)
{
    int errnum = 0;
    for (const struct entry *entry = find_entry(sequence, start); size > 0 && !errnum; entry++) {
        const struct signature *child = entry->series.signature;
        int64_t skip = start - entry->before.file;
        int64_t part = min64(size, entry->series.count * child->totals.file - skip);
        errnum = convert_range(child, conversion, skip, part);
        start += part;
        size -= part;
    }
    return errnum;
}

static int convert_range(const struct signature *signature, struct conversion *conversion,
                         int64_t start, int64_t size)
{
    const struct item_totals *each = &signature->totals;
    int errnum = 0;

    for (start %= each->file; size > 0 && !errnum; start = 0) {
        int64_t part = min64(size, each->file - start);
        if (part < each->file) {
            errnum = convert_part(signature, conversion, start, part);
        } else {
            int64_t count = size / each->file;
            errnum = convert_repeats(signature, conversion,
                                     (struct items){conversion->memory, conversion->file,
                                                    each->memory, each->file, count});
            part = count * each->file;
            conversion->memory += count * each->memory;
            conversion->file += part;
        }
        size -= part;
    }
    return errnum;
}

int signature_convert(const struct signature *signature, enum conversion_direction direction,
                      int64_t file_start, int64_t file_end, char *memory, char *file,
                      enum copy_mode mode)
{
    /* Streaming stores must fill whole cache lines, but a sequence is converted field by field. */
    struct conversion conversion = {direction, signature->count ? COPY_CACHED : mode, memory, file};
    return convert_range(signature, &conversion, file_start, file_end - file_start);
}
