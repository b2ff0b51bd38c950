/* measure_write.c - write a process's measurement, in the format of adio/base/measurement.h. */
#include "adio/base/clock.h"
#include "mpi-io/mpi_library/selector/measure.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Process ids repeat between nodes and between containers, so the name includes a timestamp. */
static const char *get_output_path(const char *directory, uint64_t rank)
{
    static char path[PATH_MAX];
    if (!*path)
        (void)snprintf(path, sizeof path, "%s/%" PRIu64 ".%d.%" PRIu64, directory, rank,
                       (int)getpid(), clock_nanoseconds());
    return path;
}

void measure_write(const char *directory, struct process_measurement process,
                   const struct measured_file *files)
{
    const char *path = get_output_path(directory, process.rank);
    FILE *out = fopen(path, "we");
    for (const struct measured_file *file = files; file; file = file->next)
        process.file_count++;
    bool is_written = out && fwrite(&process, sizeof process, 1, out) == 1;
    for (const struct measured_file *file = files; is_written && file; file = file->next)
        is_written =
            fwrite(&file->totals, sizeof file->totals, 1, out) == 1 && fputs(file->path, out) >= 0;
    if ((out && fclose(out) != 0) || !is_written)
        (void)dprintf(STDERR_FILENO,
                      "brio: warning: cannot write %s (%m), so rank %" PRIu64 " is not measured; "
                      "start the job in a directory that all nodes share\n",
                      path, process.rank);
}
