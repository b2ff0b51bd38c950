/* measurement.c - merge the measurements of a job's processes. */
#include "tools/compare/measurement.h"
#include "adio/base/measurement.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <dirent.h>
#include <err.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

struct merge_state {
    struct measurement result;
    void *files_by_path, *totals_by_rank;
};

struct rank_totals {
    double io_seconds, elapsed_seconds;
};

/* A script may start several MPI jobs, whose times add up for each rank. */
static void add_process(struct merge_state *state, const struct process_measurement *process)
{
    struct measurement *result = &state->result;
    void **slot = map_get_slot(&state->totals_by_rank, format_number((double)process->rank));
    result->rank_count += !*slot;
    struct rank_totals *rank = *slot = *slot ? *slot : arena_alloc(1, sizeof *rank);
    rank->io_seconds += (double)process->io_ns / 1e9;
    rank->elapsed_seconds += (double)process->elapsed_ns / 1e9;
    result->io.seconds = fmax(result->io.seconds, rank->io_seconds);
    result->elapsed_seconds = fmax(result->elapsed_seconds, rank->elapsed_seconds);
    if (process->rank_count > result->expected_rank_count)
        result->expected_rank_count = process->rank_count;
    result->process_count++;
    result->brio_process_count += process->is_on_brio != 0;
}

static bool read_file_measurement(struct merge_state *state, FILE *in)
{
    struct file_measurement part;
    char path[2 * PATH_MAX];
    if (fread(&part, sizeof part, 1, in) != 1 || part.path_length >= sizeof path ||
        fread(path, part.path_length, 1, in) != 1)
        return false;
    path[part.path_length] = '\0';
    void **slot = map_get_slot(&state->files_by_path, path);
    struct file_totals *file = *slot;
    if (!file) {
        *slot = file = arena_alloc(1, sizeof *file);
        *file = (struct file_totals){.next = state->result.files, .path = arena_strdup(path)};
        state->result.files = file;
    }
    file->is_writable |= part.is_writable != 0;
    file->io.seconds = fmax(file->io.seconds, (double)part.io_ns / 1e9);
    for (int direction = 0; direction < 2; direction++) {
        file->io.calls[direction] += (double)part.calls[direction];
        file->io.bytes[direction] += (double)part.bytes[direction];
        state->result.io.calls[direction] += (double)part.calls[direction];
        state->result.io.bytes[direction] += (double)part.bytes[direction];
    }
    return true;
}

static void read_process_file(struct merge_state *state, const char *path)
{
    struct process_measurement process;
    FILE *in = fopen(path, "re");
    bool is_valid =
        in && fread(&process, sizeof process, 1, in) == 1 && process.magic == MEASUREMENT_MAGIC;
    if (is_valid)
        add_process(state, &process);
    for (uint64_t index = 0; is_valid && index < process.file_count; index++)
        is_valid = read_file_measurement(state, in);
    state->result.is_truncated |= !is_valid;
    if (!is_valid)
        warnx("the measurement %s is unreadable or truncated", path);
    if (in)
        (void)fclose(in);
}

struct measurement consume_measurements(const char *directory)
{
    struct merge_state state = {0};
    DIR *stream = opendir(directory);
    if (!stream) {
        warn("cannot read the measurements in %s", directory);
        return state.result;
    }
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *path = arena_printf("%s/%s", directory, entry->d_name);
        read_process_file(&state, path);
        (void)unlink(path);
    }
    (void)closedir(stream);
    if (rmdir(directory) != 0)
        warn("cannot remove %s", directory);
    return state.result;
}

const char *format_transfers(const struct measurement *measurement)
{
    const struct io_totals *io = &measurement->io;
    return arena_printf("%s wrote %s in %s and read %s in %s",
                        format_count((double)measurement->rank_count, "rank"),
                        format_bytes(io->bytes[1]), format_count(io->calls[1], "call"),
                        format_bytes(io->bytes[0]), format_count(io->calls[0], "call"));
}
