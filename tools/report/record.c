/* record.c - parse a line's JSON into a record, and validate each value. */
#include "tools/report/record.h"
#include "tools/report/arena.h"
#include <math.h>
#include <signal.h>
#include <string.h>

/* The first key of the current record whose value is invalid. */
static const char *first_invalid_key;

json_t *arena_retain_json(json_t *json)
{
    return *(json_t **)arena_alloc(1, sizeof json) = json_incref(json);
}

static void mark_invalid(const char *key)
{
    first_invalid_key = first_invalid_key ? first_invalid_key : key;
}

/* An absent key is valid: older releases wrote fewer. */
static const json_t *get_member(const json_t *object, const char *key, json_type type)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_typeof(value) == type)
        return value;
    mark_invalid(key);
    return NULL;
}

static double validate_number(const json_t *value, const char *key, double maximum)
{
    double number = json_real_value(value);
    if (!value ||
        (json_is_real(value) && number >= 0 && number <= maximum && number == floor(number)))
        return number;
    mark_invalid(key);
    return 0;
}

static double get_number(const json_t *object, const char *key)
{
    return validate_number(json_object_get(object, key), key, 0x1p64);
}

static double get_seconds(const json_t *object, const char *key)
{
    return get_number(object, key) / 1e9;
}

static int get_rank(const json_t *object, const char *key)
{
    return (int)validate_number(json_object_get(object, key), key, MAX_RANKS);
}

static const char *get_string(const json_t *object, const char *key)
{
    const json_t *value = get_member(object, key, JSON_STRING);
    return value ? arena_strdup(json_string_value(value)) : "";
}

static void read_bins(const json_t *object, const char *key, float *bins, size_t count, double unit)
{
    const json_t *array = get_member(object, key, JSON_ARRAY);
    for (size_t i = 0; i < count; i++)
        bins[i] = (float)(validate_number(json_array_get(array, i), key, 0x1p64) * unit);
}

static void read_access(const json_t *json, struct access *access)
{
    const json_t *sizes = get_member(json, "sizes", JSON_ARRAY);
    access->calls = get_number(json, "calls");
    access->bytes = get_number(json, "bytes");
    access->seconds = get_seconds(json, "nanoseconds");
    for (size_t size = 0; size < BRIO_SIZE_CLASSES; size++)
        access->sizes[size] = validate_number(json_array_get(sizes, size), "sizes", 0x1p64);
}

static void read_direction(const json_t *json, struct record *record, int index)
{
    const char *name = activity_names[index];
    struct direction *direction = &record->totals.direction[index];
    const json_t *counts = get_member(json, name, JSON_OBJECT);
    const json_t *pattern =
        get_member(get_member(json, "patterns", JSON_OBJECT), name, JSON_OBJECT);
    if (!counts)
        mark_invalid(name);
    record->interleaved[index] = json_is_true(json_object_get(counts, "interleaved"));
    for (int kind = 0; kind < BRIO_KINDS; kind++) {
        struct access *access = &direction->kind[kind];
        read_access(get_member(counts, kind_names[kind], JSON_OBJECT), access);
        access->extent_count =
            fmax(access->calls,
                 get_number(get_member(pattern, "pieces", JSON_OBJECT), kind_names[kind]));
        record->totals.seconds += access->seconds;
    }
    direction->extent = get_number(pattern, "extent");
    direction->rank_extents = get_number(pattern, "rank_extents");
    direction->distinct = fmin(get_direction_bytes(direction), direction->extent);
    direction->max_rank_bytes = get_number(pattern, "most_bytes");
    direction->mean_rank_bytes = get_direction_bytes(direction) / fmax(1, record->ranks);
    record->max_bytes_rank[index] = get_rank(pattern, "most_bytes_rank");
    record->end[index] = get_number(pattern, "end");
    direction->backward = get_number(pattern, "backward");
    direction->same_size = get_number(pattern, "same_size");
    direction->unaligned = get_number(pattern, "unaligned");
}

static void read_operations(const json_t *json, struct totals *totals)
{
    for (int i = 0; i < OPERATIONS; i++) {
        const json_t *operation = get_member(json, operation_names[i], JSON_OBJECT);
        totals->operation[i].calls = get_number(operation, "calls");
        totals->operation[i].seconds = get_seconds(operation, "nanoseconds");
    }
}

static struct rank read_rank(const json_t *json)
{
    return (struct rank){get_rank(json, "rank"), get_seconds(json, "nanoseconds"),
                         get_seconds(json, "wait_nanoseconds"), get_number(json, "bytes")};
}

/* A rank that arrives late spends less time in collective calls than those that wait for it. */
static void read_extremes(const json_t *json, struct record *record)
{
    struct totals *totals = &record->totals;
    struct rank longest = read_rank(get_member(json, "longest", JSON_OBJECT));
    struct rank shortest = read_rank(get_member(json, "shortest", JSON_OBJECT));
    totals->seconds = longest.seconds;
    totals->late_seconds = fmax(0, fmin(longest.wait_seconds, longest.seconds - shortest.seconds));
    record->latest_rank = shortest.number;
}

/* Without sums, as in release 1.0, each rank is assumed to equal the slowest. */
static void read_parts(const json_t *json, struct record *record)
{
    struct totals *totals = &record->totals;
    const json_t *sums = get_member(json, "sums", JSON_OBJECT), *source = sums ? sums : json;
    double *parts = totals->rank_seconds, scale = sums ? 1 : record->ranks;
    parts[PART_FILESYSTEM] = scale * get_seconds(source, "filesystem_nanoseconds");
    parts[PART_WAITING] = scale * get_seconds(source, "wait_nanoseconds");
    parts[PART_METADATA] = get_seconds(sums, "metadata_nanoseconds");
    double attributed_seconds = parts[PART_FILESYSTEM] + parts[PART_WAITING] + parts[PART_METADATA];
    parts[PART_EXCHANGE] = sums ? fmax(0, get_seconds(sums, "nanoseconds") - attributed_seconds)
                                : scale * totals->copy_seconds;
    if (!sums)
        totals->seconds = fmax(totals->seconds, totals->wait_seconds);
}

static void read_band(const json_t *json, const struct record *record, struct band *band)
{
    const json_t *times = get_member(json, "microseconds", JSON_OBJECT);
    const json_t *offsets = get_member(json, "offsets", JSON_OBJECT);
    band->first = get_rank(json, "first");
    band->last = get_rank(json, "last");
    band->ranks = get_rank(json, "ranks");
    band->sum = read_rank(json);
    band->busiest = read_rank(get_member(json, "busiest", JSON_OBJECT));
    if (!band->ranks || band->first > band->busiest.number || band->busiest.number > band->last ||
        band->last >= record->process.ranks || !record->time_bin || !record->offset_bin)
        mark_invalid("bands");
    for (int i = 0; i < ACTIVITIES; i++)
        read_bins(times, activity_names[i], band->seconds[i], TIME_BINS, 1e-6);
    for (int i = 0; i < BRIO_DIRECTIONS; i++)
        read_bins(offsets, activity_names[i], band->bytes[i], OFFSET_BINS, 1);
}

static void read_bands(const json_t *json, struct record *record)
{
    const json_t *bands = get_member(json, "bands", JSON_ARRAY);
    record->time_bin = get_seconds(json, "time_bin_nanoseconds");
    record->offset_bin = get_number(json, "offset_bin_bytes");
    record->band_count = json_array_size(bands);
    record->bands = arena_alloc(record->band_count, sizeof *record->bands);
    for (size_t i = 0; i < record->band_count; i++)
        read_band(json_array_get(bands, i), record, &record->bands[i]);
}

static void read_process(const json_t *json, struct process *process)
{
    *process = (struct process){.job_id = get_string(json, "id"),
                                .program = get_string(json, "program"),
                                .rank = get_rank(json, "rank"),
                                .ranks = get_rank(json, "ranks"),
                                .started = get_number(json, "started") / 1e6,
                                .ended = get_number(json, "ended") / 1e6};
}

static void read_identity(const json_t *json, struct record *record)
{
    const json_t *features = get_member(json, "features", JSON_OBJECT);
    record->file = get_string(json, "file");
    record->driver = get_string(json, "driver");
    record->library = get_string(json, "library");
    record->ignored_hints = get_string(json, "ignored_hints");
    record->hints = arena_retain_json((json_t *)get_member(json, "hints", JSON_OBJECT));
    record->ranks = get_rank(json, "ranks");
    record->nodes = get_rank(json, "nodes");
    record->opened = get_number(json, "opened") / 1e6;
    record->closed = get_number(json, "closed") / 1e6;
    if (!json_object_get(json, "file"))
        mark_invalid("file");
    if (!record->ranks)
        mark_invalid("ranks");
    for (int i = 0; i < FEATURES; i++)
        if (json_is_true(json_object_get(features, feature_names[i])))
            record->features |= 1U << i;
}

/* Such a record has exactly one band, of its writer. */
static void read_unclosed(const json_t *json, struct record *record)
{
    record->unclosed.id = get_string(json, "id");
    record->unclosed.signal_number =
        (int)validate_number(json_object_get(json, "signal"), "signal", NSIG);
    record->unclosed.rank_count = 1;
    if (json && record->band_count != 1)
        mark_invalid("bands");
    else if (json)
        record->bands->index =
            (int)validate_number(json_object_get(json, "band"), "band", MAX_BANDS - 1);
}

static void read_filesystem_calls(const json_t *json, struct totals *totals)
{
    double calls = totals->filesystem_calls = get_number(json, "filesystem_calls");
    double reads = fmin(calls, get_number(json, "filesystem_reads"));
    bool has_reads = json_object_get(json, "filesystem_reads");
    totals->direction[BRIO_READ].filesystem_calls = has_reads ? reads : calls;
    totals->direction[BRIO_WRITE].filesystem_calls = calls - reads;
}

struct record *record_from_json(const json_t *json, const char **invalid_key)
{
    struct record *record = arena_alloc(1, sizeof *record);
    struct totals *totals = &record->totals;
    first_invalid_key = NULL;
    read_identity(json, record);
    read_process(get_member(json, "job", JSON_OBJECT), &record->process);
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        read_direction(json, record, direction);
    read_operations(get_member(json, "operations", JSON_OBJECT), totals);
    totals->copy_seconds = get_seconds(json, "copy_nanoseconds");
    totals->wait_seconds = get_seconds(json, "wait_nanoseconds");
    totals->filesystem_seconds = get_seconds(json, "filesystem_nanoseconds");
    read_filesystem_calls(json, totals);
    const json_t *extremes = get_member(json, "extremes", JSON_OBJECT);
    if (extremes)
        read_extremes(extremes, record);
    read_parts(json, record);
    read_bands(json, record);
    read_unclosed(get_member(json, "unclosed", JSON_OBJECT), record);
    *invalid_key = first_invalid_key;
    return first_invalid_key ? NULL : record;
}

const char *record_get_hint(const struct record *record, const char *key)
{
    const char *value = json_string_value(json_object_get(record->hints, key));
    return value ? value : "";
}

void rank_add_share(struct rank *sum, const struct rank *part, double share)
{
    sum->seconds += part->seconds * share;
    sum->wait_seconds += part->wait_seconds * share;
    sum->bytes += part->bytes * share;
}

void totals_add(struct totals *sum, const struct totals *part)
{
    double accumulator[sizeof *sum / sizeof(double)], operand[LENGTH(accumulator)];
    memcpy(accumulator, sum, sizeof accumulator);
    memcpy(operand, part, sizeof operand);
    for (size_t i = 0; i < LENGTH(accumulator); i++)
        accumulator[i] += operand[i];
    memcpy(sum, accumulator, sizeof accumulator);
}

double count_direction_calls(const struct direction *direction)
{
    return direction->kind[BRIO_INDEPENDENT].calls + direction->kind[BRIO_COLLECTIVE].calls;
}

double get_direction_bytes(const struct direction *direction)
{
    return direction->kind[BRIO_INDEPENDENT].bytes + direction->kind[BRIO_COLLECTIVE].bytes;
}

double get_total_bytes(const struct totals *totals)
{
    return get_direction_bytes(&totals->direction[BRIO_READ]) +
           get_direction_bytes(&totals->direction[BRIO_WRITE]);
}
