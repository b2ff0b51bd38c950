/* overview.c - the sentences and table rows that the summary and the page have in common. */
#include "tools/report/overview.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <string.h>

const char *const part_names[PART_COUNT] = {[PART_FILESYSTEM] = "filesystem",
                                            [PART_EXCHANGE] = "exchange and copying",
                                            [PART_WAITING] = "waiting for other ranks",
                                            [PART_METADATA] = "metadata"};

const struct row file_heading = {{"time", "written", "read", "calls", "opens", "file"}};
const struct row rank_heading = {{"rank", "working", "waiting", "bytes"}};

const char *format_job_title(const struct job *job)
{
    const char *program = basename(job->records->process.program);
    return arena_printf(
        "%s, %s%s%s", *program ? abbreviate(program, 40) : "a job",
        format_count(job->ranks, "rank"),
        job->nodes > 1 ? arena_printf(" on %s", format_count(job->nodes, "node")) : "",
        job->started ? arena_printf(", started %s", format_date(job->started)) : "");
}

static const char *format_unclosed_files(const struct job *job)
{
    if (!job->unclosed_files)
        return "";
    return arena_printf(
        " It %s with %s open%s.",
        job->signal_number ? arena_printf("ended by a signal (%s)", strsignal(job->signal_number))
                           : "exited",
        format_count(job->unclosed_files, "file"),
        job->missing_ranks ? arena_printf("; %s left no record, so the figures are too low",
                                          format_count(job->missing_ranks, "rank"))
                           : "");
}

const char *format_job_time(const struct job *job)
{
    const char *io = format_seconds(job->io_seconds);
    if (!job->seconds)
        return arena_printf("I/O took %s. Records of Brio 1.0 have neither the job's time nor its "
                            "ranks' times.",
                            io);
    return arena_printf("I/O took %s of the job's %s (%s)%s.%s", io, format_seconds(job->seconds),
                        format_percent(job->io_seconds, job->seconds),
                        job->has_exit_time ? ""
                                           : ", up to its last close: its exit is not recorded",
                        format_unclosed_files(job));
}

const char *format_job_data(const struct job *job)
{
    const struct direction *reads = &job->totals.direction[BRIO_READ];
    const struct direction *writes = &job->totals.direction[BRIO_WRITE];
    return arena_printf("It wrote %s in %s and read %s in %s, with %s of %s.",
                        format_bytes(get_direction_bytes(writes)),
                        format_count(count_direction_calls(writes), "call"),
                        format_bytes(get_direction_bytes(reads)),
                        format_count(count_direction_calls(reads), "call"),
                        format_count(job->opens, "open"), format_count(job->files, "file"));
}

struct row make_file_row(const struct group *group, size_t width)
{
    const struct direction *reads = &group->totals.direction[BRIO_READ];
    const struct direction *writes = &group->totals.direction[BRIO_WRITE];
    const char *name = abbreviate(group->name, width);
    return (struct row){
        {format_seconds(group->seconds), format_bytes(get_direction_bytes(writes)),
         format_bytes(get_direction_bytes(reads)),
         format_number(count_direction_calls(reads) + count_direction_calls(writes)),
         format_number(group->opens),
         group->files > 1 ? arena_printf("%s (%s)", name, format_count(group->files, "file"))
                          : name}};
}

struct row make_rank_row(const struct rank *rank)
{
    double work = get_busy_seconds(rank);
    return (struct row){{arena_printf("%d", rank->number), format_seconds(work > 0 ? work : 0),
                         format_seconds(rank->wait_seconds), format_bytes(rank->bytes)}};
}

const char *format_other_files(const struct job *job, size_t shown_count)
{
    struct cost cost = {0};
    double files = 0, bytes = 0;
    for (size_t i = shown_count; i < job->group_count; i++) {
        files += job->groups[i].files;
        cost_add(&cost, &job->groups[i], job->groups[i].seconds);
        bytes += get_total_bytes(&job->groups[i].totals);
    }
    return arena_printf("%s took %s for %s.", format_count(files, "other file"),
                        format_seconds(cost.seconds), format_bytes(bytes));
}

const char *format_advice_location(const struct advice *advice, size_t width)
{
    if (!advice->group)
        return "the whole job";
    const char *name = abbreviate(advice->group->name, width);
    if (!advice->other_files)
        return name;
    return arena_printf("%s (and %s)", name, format_count(advice->other_files, "other file"));
}
