/* format.c - the summary that BRIO_REPORT=1 prints for a file. */
#include "adio/report/report.h"
#include <inttypes.h>

static void print_bytes(FILE *out, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    fprintf(out, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

static void print_time(FILE *out, const char *prefix, uint64_t nanoseconds)
{
    if (nanoseconds < 1000000000)
        fprintf(out, "%s%.2f ms", prefix, (double)nanoseconds / 1e6);
    else
        fprintf(out, "%s%.2f s", prefix, (double)nanoseconds / 1e9);
}

static void print_count(FILE *out, const char *prefix, uint64_t count, const char *unit_name)
{
    fprintf(out, "%s%" PRIu64 " %s%s", prefix, count, unit_name, count == 1 ? "" : "s");
}

static void print_access(FILE *out, const struct brio_stats *counters, int direction, int kind)
{
    static const char *const sizes[BRIO_SIZE_CLASSES] = {"<512 B", "<4 KiB",  "<64 KiB",
                                                         "<1 MiB", "<16 MiB", ">=16 MiB"};
    const struct brio_access_stats *access = &counters->access[direction][kind];
    if (!access->calls)
        return;
    fprintf(out, "brio:   %s %s", kind_names[kind], activity_names[direction]);
    print_count(out, ": ", access->calls, "call");
    fputs(", ", out);
    print_bytes(out, (double)access->bytes);
    if (access->nanoseconds) {
        print_time(out, " in ", access->nanoseconds);
        fputs(", ", out);
        print_bytes(out, (double)access->bytes * 1e9 / (double)access->nanoseconds);
        fputs("/s", out);
    }
    const char *prefix = "\nbrio:     sizes: ";
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++) {
        if (access->sizes[size]) {
            fprintf(out, "%s%" PRIu64 " of %s", prefix, access->sizes[size], sizes[size]);
            prefix = ", ";
        }
    }
    fputc('\n', out);
}

void report_print_summary(FILE *out, const struct report_input *input)
{
    const struct brio_stats *counters = &input->usage->stats.counters;
    fputs("brio: ", out);
    json_print_string(out, input->name);
    fprintf(out, ": driver %s", input->driver);
    print_count(out, ", ", (uint64_t)input->ranks, "rank");
    print_count(out, ", ", (uint64_t)input->nodes, "node");
    print_count(out, ", ", (uint64_t)input->aggregators, "aggregator");
    if (input->unclosed)
        fputs("; never closed, so only its rank 0 is counted", out);
    fputc('\n', out);

    for (int direction = BRIO_WRITE; direction >= BRIO_READ; direction--)
        for (int kind = 0; kind < BRIO_KINDS; kind++)
            print_access(out, counters, direction, kind);

    print_time(out, "brio:   time: copying ", counters->copy_nanoseconds);
    print_time(out, ", waiting for other ranks ", counters->wait_nanoseconds);
    print_time(out, ", filesystem ", counters->filesystem_nanoseconds);
    print_count(out, "\nbrio:   work: ", counters->filesystem_calls, "filesystem call");
    print_count(out, ", ", counters->messages, "message");
    fputs(" (", out);
    print_bytes(out, (double)counters->message_bytes);
    fputs(")\n", out);

    if (input->ignored_hints && *input->ignored_hints)
        fprintf(out, "brio:   ignored hints: %s\n", input->ignored_hints);
}
