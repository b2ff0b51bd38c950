/* record.c - a file's report as one line of JSON. brio(1) describes the keys. */
#include "adio/report/process.h"
#include "adio/report/report.h"
#include <inttypes.h>

static void print_access(struct json *json, const char *kind,
                         const struct brio_access_stats *access)
{
    double seconds = (double)access->nanoseconds / 1e9;
    json_begin(json, kind, '{');
    json_add_number(json, "calls", access->calls);
    json_add_number(json, "bytes", access->bytes);
    json_add_number(json, "nanoseconds", access->nanoseconds);
    json_add_number(json, "bytes_per_second",
                    seconds > 0 ? (uint64_t)((double)access->bytes / seconds + 0.5) : 0);
    json_begin(json, "sizes", '[');
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++)
        json_add_number(json, NULL, access->sizes[size]);
    json_end(json, ']');
    json_end(json, '}');
}

static void print_counters(struct json *json, const struct stats *total)
{
    const struct brio_stats *counters = &total->counters;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++) {
        json_begin(json, activity_names[direction], '{');
        json_add_boolean(json, "interleaved", total->interleaved[direction]);
        for (int kind = 0; kind < BRIO_KINDS; kind++)
            print_access(json, kind_names[kind], &counters->access[direction][kind]);
        json_end(json, '}');
    }
    json_add_number(json, "copy_nanoseconds", counters->copy_nanoseconds);
    json_add_number(json, "wait_nanoseconds", counters->wait_nanoseconds);
    json_add_number(json, "filesystem_nanoseconds", counters->filesystem_nanoseconds);
    json_add_number(json, "filesystem_calls", counters->filesystem_calls);
    json_add_number(json, "messages", counters->messages);
    json_add_number(json, "message_bytes", counters->message_bytes);
}

static void print_patterns(struct json *json, const struct usage *usage)
{
    json_begin(json, "patterns", '{');
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++) {
        const struct usage_pattern *pattern = &usage->pattern[direction];
        if (!pattern->high)
            continue;
        json_begin(json, activity_names[direction], '{');
        json_add_number(json, "extent", pattern->high - pattern->low);
        json_add_number(json, "end", pattern->high);
        json_add_number(json, "most_bytes", pattern->max_bytes);
        json_add_number(json, "most_bytes_rank", pattern->max_bytes_rank);
        json_add_number(json, "rank_extents", pattern->rank_extents);
        json_add_number(json, "backward", pattern->backward);
        json_add_number(json, "same_size", pattern->same_size);
        json_add_number(json, "unaligned", pattern->unaligned);
        json_begin(json, "pieces", '{');
        for (int kind = 0; kind < BRIO_KINDS; kind++)
            json_add_number(json, kind_names[kind], pattern->extent_counts[kind]);
        json_end(json, '}');
        json_end(json, '}');
    }
    json_end(json, '}');
}

static void print_operations(struct json *json, const struct usage *usage)
{
    json_begin(json, "operations", '{');
    for (int i = 0; i < OPERATIONS; i++) {
        if (!usage->operations[i].calls)
            continue;
        json_begin(json, operation_names[i], '{');
        json_add_number(json, "calls", usage->operations[i].calls);
        json_add_number(json, "nanoseconds", usage->operations[i].nanoseconds);
        json_end(json, '}');
    }
    json_end(json, '}');
}

static void print_sum(struct json *json, const struct rank_usage *sum)
{
    json_add_number(json, "nanoseconds", sum->nanoseconds);
    json_add_number(json, "wait_nanoseconds", sum->wait_nanoseconds);
    json_add_number(json, "bytes", sum->bytes);
}

static void print_rank(struct json *json, const char *key, const struct rank_usage *rank)
{
    json_begin(json, key, '{');
    json_add_number(json, "rank", rank->rank);
    print_sum(json, rank);
    json_end(json, '}');
}

static void print_ranks(struct json *json, const struct usage *usage)
{
    json_begin(json, "sums", '{');
    print_sum(json, &usage->sum);
    json_add_number(json, "filesystem_nanoseconds", usage->filesystem_nanoseconds);
    json_add_number(json, "metadata_nanoseconds", usage->metadata_nanoseconds);
    json_end(json, '}');
    json_begin(json, "extremes", '{');
    print_rank(json, "longest", &usage->longest);
    print_rank(json, "shortest", &usage->shortest);
    json_end(json, '}');
}

/* Rounds up, so that a nonempty bin is not 0. Omits trailing zeros. */
static void print_bins(struct json *json, const char *key, const float *bins, int count,
                       uint64_t unit)
{
    while (count && bins[count - 1] == 0)
        count--;
    if (!count)
        return;
    json_begin(json, key, '[');
    for (int i = 0; i < count; i++)
        json_add_number(json, NULL, ((uint64_t)bins[i] + unit - 1) / unit);
    json_end(json, ']');
}

static void print_band(struct json *json, const struct usage_band *band)
{
    json_begin(json, NULL, '{');
    json_add_number(json, "ranks", band->ranks);
    json_add_number(json, "first", band->first);
    json_add_number(json, "last", band->last);
    print_sum(json, &band->sum);
    print_rank(json, "busiest", &band->busiest);
    json_begin(json, "microseconds", '{');
    for (int i = 0; i < ACTIVITIES; i++)
        print_bins(json, activity_names[i], band->nanoseconds[i], TIME_BINS, 1000);
    json_end(json, '}');
    json_begin(json, "offsets", '{');
    for (int i = 0; i < BRIO_DIRECTIONS; i++)
        print_bins(json, activity_names[i], band->bytes[i], OFFSET_BINS, 1);
    json_end(json, '}');
    json_end(json, '}');
}

/* The id is a string, since JSON readers round large numbers. */
static void print_unclosed(struct json *json, const struct unclosed_file *unclosed)
{
    char id[2 * sizeof unclosed->id + 1];
    (void)snprintf(id, sizeof id, "%" PRIx64, unclosed->id);
    json_begin(json, "unclosed", '{');
    json_add_string(json, "id", id);
    json_add_number(json, "band", (uint64_t)unclosed->band_index);
    json_add_number(json, "signal", (uint64_t)unclosed->signal_number);
    json_end(json, '}');
}

static void print_usage(struct json *json, const struct report_input *input)
{
    const struct usage *usage = input->usage;
    json_add_string(json, "library", input->library);
    json_add_number(json, "opened", process_get_unix_time_us(input->opened));
    json_add_number(json, "closed", process_get_unix_time_us(clock_nanoseconds()));
    json_begin(json, "hints", '{');
    input->print_hints(json, input->file);
    json_end(json, '}');
    json_begin(json, "features", '{');
    for (int i = 0; i < FEATURES; i++)
        if (usage->stats.features & 1U << i)
            json_add_boolean(json, feature_names[i], true);
    json_end(json, '}');
    if (input->unclosed)
        print_unclosed(json, input->unclosed);
    json_add_number(json, "filesystem_reads", usage->stats.filesystem_reads);
    print_patterns(json, usage);
    print_operations(json, usage);
    print_ranks(json, usage);
    json_add_number(json, "time_bin_nanoseconds", (uint64_t)1 << usage->time_shift);
    json_add_number(json, "offset_bin_bytes", (uint64_t)1 << usage->offset_shift);
    json_begin(json, "bands", '[');
    for (int i = 0; i < input->band_count; i++)
        print_band(json, &input->bands[i]);
    json_end(json, ']');
    process_print_job(json);
}

void report_print_json(FILE *out, const struct report_input *input)
{
    struct json json = {.out = out};
    json_begin(&json, NULL, '{');
    json_add_string(&json, "brio_version", BRIO_VERSION);
    json_add_string(&json, "file", input->name);
    json_add_string(&json, "driver", input->driver);
    json_add_number(&json, "ranks", (uint64_t)input->ranks);
    json_add_number(&json, "nodes", (uint64_t)input->nodes);
    json_add_number(&json, "aggregators", (uint64_t)input->aggregators);
    print_counters(&json, &input->usage->stats);
    json_add_string(&json, "ignored_hints", input->ignored_hints);
    fputs(",\"advice\":[]", out); /* a released key; the advice itself comes from brio report */
    print_usage(&json, input);
    fputs("}\n", out);
}
