/* arrival_markers.c - for the debug log: which ranks have not arrived at the start of an open. */
#include "adio/file/arrival_markers.h"
#include "adio/base/libc_hook.h"
#include "adio/comm/wait.h"
#include "adio/report/launcher.h"
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Well before the log line, so that it lists no rank that merely arrived after the first. */
#define MARKER_DELAY_NS (5 * NS_PER_SECOND)

struct markers {
    struct wait_observer observer;
    const struct open_arguments *arguments;
    uint64_t start_ns, next_wait_ns;
    char *directory; /* NULL unless this rank has a marker */
    bool is_creator; /* of `directory` */
    int rank, size;
};

/* Sets the first and last members of `comm` as ranks of MPI_COMM_WORLD, if that exists. */
static void find_world_ranks(MPI_Comm comm, int size, int world_ranks[2])
{
    int has_world = 0, ranks[] = {0, size - 1};
    MPI_Group group, world;
    if (PMPI_Initialized(&has_world) || !has_world || PMPI_Comm_group(comm, &group))
        return;
    if (PMPI_Comm_group(MPI_COMM_WORLD, &world) == MPI_SUCCESS) {
        (void)PMPI_Group_translate_ranks(group, 2, ranks, world, world_ranks);
        (void)PMPI_Group_free(&world);
    }
    (void)PMPI_Group_free(&group);
}

enum marker_operation { MARKER_CREATE, MARKER_FIND, MARKER_REMOVE };

/* A marker is an empty directory, which needs no descriptor. Returns whether the call succeeded. */
static bool access_marker(const struct markers *markers, int rank, enum marker_operation operation)
{
    char path[PATH_MAX + 16];
    (void)snprintf(path, sizeof path, "%s/%d", markers->directory, rank);
    if (operation == MARKER_CREATE)
        return mkdir(path, S_IRWXU) == 0;
    return (operation == MARKER_FIND ? access(path, F_OK) : rmdir(path)) == 0;
}

/* The name identifies the communicator, and the job, since one that is killed leaves its markers.
 */
static bool create_marker_in(struct markers *markers, const char *parent)
{
    char job_id[LAUNCHER_ID_SIZE];
    int world_ranks[2] = {0, 0};
    launcher_get_job_id(job_id);
    find_world_ranks(markers->arguments->comm, markers->size, world_ranks);
    if (asprintf(&markers->directory, "%s/.brio-open-%s-%d-%d-%d", parent, job_id, world_ranks[0],
                 world_ranks[1], markers->size) >= 0) {
        markers->is_creator = mkdir(markers->directory, S_IRWXU) == 0;
        if (access_marker(markers, markers->rank, MARKER_CREATE))
            return true;
        (void)rmdir(markers->directory);
        free(markers->directory);
    }
    markers->directory = NULL;
    return false;
}

/* An input file's directory is often read-only, so the working directory is the alternative. */
static void create_marker(struct markers *markers)
{
    const struct open_arguments *arguments = markers->arguments;
    struct driver_names names;
    if (PMPI_Comm_rank(arguments->comm, &markers->rank) ||
        PMPI_Comm_size(arguments->comm, &markers->size))
        return;
    char *path = arguments->name ? strdup(strip_prefix(arguments->name, &names)) : NULL;
    if (!path || !create_marker_in(markers, dirname(path)))
        (void)create_marker_in(markers, ".");
    free(path);
}

static void log_missing_ranks(const struct markers *markers)
{
    char text[400] = "missing (or without BRIO_DEBUG):";
    size_t length = strlen(text);
    if (!markers->directory)
        (void)snprintf(text, sizeof text, "missing: each rank that does not print this line");
    else if (!markers->is_creator)
        (void)snprintf(text, sizeof text, "the first rank that waited names the missing ones");
    else
        for (int rank = 0; rank < markers->size && length < sizeof text; rank++)
            if (!access_marker(markers, rank, MARKER_FIND))
                length += (size_t)snprintf(text + length, sizeof text - length, " %d", rank);
    debug_print(DEBUG_OPEN, "file=%s: rank %d of %d has waited %" PRIu64 " s in MPI_File_open; %s",
                markers->arguments->name ? markers->arguments->name : "", markers->rank,
                markers->size, markers->next_wait_ns / NS_PER_SECOND, text);
}

static void poll_markers(struct wait_observer *observer)
{
    struct markers *markers = (struct markers *)observer;
    if (clock_nanoseconds() - markers->start_ns < markers->next_wait_ns)
        return;
    ENTER_INTERNAL_SCOPE();
    if (markers->next_wait_ns == MARKER_DELAY_NS) {
        create_marker(markers);
        markers->next_wait_ns = DEBUG_LONG_WAIT_NS;
    } else {
        log_missing_ranks(markers);
        markers->next_wait_ns *= 2;
    }
}

int context_acquire_with_markers(const struct open_arguments *arguments,
                                 struct comm_context **result, struct error *error)
{
    if (!debug_categories)
        return context_acquire(arguments->comm, result, error);
    struct markers markers = {{poll_markers},
                              arguments,
                              .start_ns = clock_nanoseconds(),
                              .next_wait_ns = MARKER_DELAY_NS};
    reduce_bits_observer = &markers.observer;
    int class = context_acquire(arguments->comm, result, error);
    reduce_bits_observer = NULL;
    if (markers.directory) {
        ENTER_INTERNAL_SCOPE();
        (void)access_marker(&markers, markers.rank, MARKER_REMOVE);
        (void)rmdir(markers.directory); /* succeeds on the last rank */
        free(markers.directory);
    }
    return class;
}
