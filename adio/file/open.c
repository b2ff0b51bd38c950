/*
 * open.c - the collective open: its arguments, its driver, and the order of its steps.
 *
 * Each step ends in a reduction and runs only if the previous one succeeded on all ranks. So no
 * rank waits for one that has returned, and one function undoes the work.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/hash.h"
#include "adio/base/launcher_rank.h"
#include "adio/base/memory_limit.h"
#include "adio/base/unique.h"
#include "adio/drivers/load.h"
#include "adio/file/arrival_markers.h"
#include "adio/file/load_hints.h"
#include "adio/file/opening.h"
#include "adio/lock/manager.h"
#include "adio/progress/background.h"
#include "adio/report/report.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields that combine_arguments does not combine keep the value from rank 0. */
struct common_arguments {
    int comm, rank, amode;
    int other_rank, other_amode; /* of a rank whose amode differs; other_rank is 0 if none does */
    struct driver_names names;
    bool has_hints, report, revoked, job_has_other_nodes, job_has_other_ranks;
    struct name_hashes name_hashes;
    bool names_differ;
    bool lacks_thread, may_stall; /* as in struct file_comm */
    struct filesystem filesystem;
    int64_t rank_memory_bytes; /* the minimum over all ranks */
};

static bool are_same_name(const struct name_hashes *first, const struct name_hashes *second)
{
    return first->path == second->path && first->working_directory == second->working_directory;
}

static void combine_arguments(void *lower, const void *higher)
{
    struct common_arguments *accumulator = lower;
    const struct common_arguments *operand = higher;
    if (!accumulator->other_rank) {
        accumulator->other_rank =
            accumulator->amode != operand->amode ? operand->rank : operand->other_rank;
        accumulator->other_amode =
            accumulator->amode != operand->amode ? operand->amode : operand->other_amode;
    }
    accumulator->names_differ |=
        operand->names_differ || !are_same_name(&accumulator->name_hashes, &operand->name_hashes);
    accumulator->rank_memory_bytes =
        min64(accumulator->rank_memory_bytes, operand->rank_memory_bytes);
    accumulator->has_hints |= operand->has_hints;
    accumulator->revoked |= operand->revoked;
    accumulator->lacks_thread |= operand->lacks_thread;
    accumulator->may_stall |= operand->may_stall;
    accumulator->job_has_other_nodes |= operand->job_has_other_nodes;
    accumulator->job_has_other_ranks |= operand->job_has_other_ranks;
    if (!accumulator->names.prefix[0])
        memcpy(accumulator->names.prefix, operand->names.prefix, DRIVER_NAME_SIZE);
    if (!accumulator->names.forced[0])
        memcpy(accumulator->names.forced, operand->names.forced, DRIVER_NAME_SIZE);
}

static void combine_filesystems(void *lower, const void *higher)
{
    filesystem_merge(lower, higher);
}

/* A working directory without a path gets a unique hash, so that the ranks compare their files. */
struct name_hashes hash_name(const char *path)
{
    struct name_hashes hashes = {.path = hash_string(path)};
    if (path[0] != '/') {
        char directory[PATH_MAX];
        hashes.working_directory =
            getcwd(directory, sizeof directory) ? hash_string(directory) : generate_unique_id();
    }
    return hashes;
}

/* The node may have ranks that the file's communicator lacks, and only the launcher knows. */
static int64_t get_rank_memory(const struct comm_context *context)
{
    return memory_limit_get() / max64(context->local_size, launcher_get_local_size());
}

static int reduce_arguments(struct opening *opening, struct common_arguments *common)
{
    const struct open_arguments *arguments = opening->arguments;
    const struct comm_context *context = opening->comm.context;
    struct error *error = opening->error;
    *common = (struct common_arguments){.rank = context->rank,
                                        .amode = arguments->amode,
                                        .revoked = context->revoked_by,
                                        .job_has_other_nodes = arguments->job_has_other_nodes,
                                        .job_has_other_ranks = arguments->job_has_other_ranks};
    common->rank_memory_bytes = get_rank_memory(context);
    if (context->size > 1) {
        common->lacks_thread = !progress_thread_start();
        common->may_stall = !context->threads_call_mpi && !arguments->progress_hook;
    }
    if (error->class == MPI_SUCCESS) {
        opening->path = strip_prefix(arguments->name, &common->names);
        if (context->size > 1 && (arguments->amode & MPI_MODE_RDONLY))
            common->name_hashes = opening->name_hashes = hash_name(opening->path);
        if (context->rank == 0) {
            common->comm = context_find_free_file_comm(context);
            common->report = report_is_enabled();
            bool several = spans_nodes(opening) || arguments->job_has_other_nodes;
            if (filesystem_probe(opening->path, several, &common->filesystem) == ENOMEM)
                error_no_memory(error);
            struct hint_target target = {arguments->name, opening->path, &common->filesystem, NULL};
            load_external_hints(arguments->hints, &target, error);
        }
        common->has_hints = hints_has_any(arguments->hints);
    }
    if (reduce_record(&opening->comm, common, sizeof *common, combine_arguments, error))
        return error->class;
    if (common->other_rank)
        return error_set(
            error, MPI_ERR_NOT_SAME, "amode differs between ranks: 0x%x on rank 0, 0x%x on rank %d",
            (unsigned)common->amode, (unsigned)common->other_amode, common->other_rank);
    return MPI_SUCCESS;
}

/* Leaves a reference in opening->file_comm.context, unless it could not get a context at all. */
static int acquire_context(struct opening *opening, struct common_arguments *common)
{
    const struct open_arguments *arguments = opening->arguments;
    for (;;) {
        struct error local_error;
        struct comm_context *context;
        local_error.class = MPI_SUCCESS;
        opening->comm.context = NULL;
        int class = context_acquire_with_markers(arguments, &context, &local_error);
        if (class) {
            *opening->error = local_error;
            return class;
        }
        file_comm_init(&opening->comm, context, OPEN_FILE_COMM, true, NULL);
        opening->comm.filename = arguments->name;
        if (reduce_arguments(opening, common) || (common->comm >= 0 && !common->revoked))
            return opening->error->class;
        context_retire(context);
        context_release(context);
    }
}

/* Collective if the hint names a driver that is not built in. If no rank has it, it is ignored. */
static void apply_driver_hint(struct opening *opening, struct driver_names *names)
{
    _Static_assert((int)HINT_NAME_SIZE == (int)DRIVER_NAME_SIZE, "the hint holds a driver's name");
    struct hints *hints = &opening->file->hints;
    if (hints->driver[0] && !driver_is_built_in(hints->driver)) {
        struct reduction installed = {.error = opening->error,
                                      .sum = driver_is_installed(hints->driver)};
        if (reduce(&opening->comm, &installed) || !installed.sum)
            hints_ignore(hints, HINT_DRIVER);
    }
    memcpy(names->hint, hints->driver, DRIVER_NAME_SIZE);
}

/* Collective. The ranks take the same steps only if all have loaded the same kind of driver. */
static int check_loaded_driver(struct opening *opening, const struct adio_driver *driver)
{
    return require_same_value(&opening->comm, (int64_t)driver->capabilities * 8 + driver->open_plan,
                              "the loaded driver's capabilities and open plan", opening->error);
}

static int select_driver(struct opening *opening, const struct common_arguments *common)
{
    struct adio_file *file = opening->file;
    struct driver_names names = common->names;
    bool several = spans_nodes(opening) || common->job_has_other_nodes;
    apply_driver_hint(opening, &names);
    file->storage.filesystem = opening->local_filesystem = common->filesystem;
    file->choice = choose_driver(&names, &file->storage.filesystem, several, opening->error);
    if (file->choice.loaded && check_loaded_driver(opening, file->choice.driver))
        return opening->error->class;
    if (spans_nodes(opening) && file->choice.driver->open_plan != ADIO_OPEN_SCALABLE) {
        if (file->comm.context->local_rank == 0 && file->comm.context->rank != 0)
            filesystem_reprobe(opening->path, &opening->local_filesystem);
        file->storage.filesystem = opening->local_filesystem;
        reduce_record(&opening->comm, &file->storage.filesystem, sizeof file->storage.filesystem,
                      combine_filesystems, opening->error);
        file->choice = choose_driver(&names, &file->storage.filesystem, true, opening->error);
    }
    hints_adjust_buffer_sizes(&file->hints, file->storage.filesystem.traits & ADIO_LOCAL,
                              common->rank_memory_bytes);
    hints_record_driver(&file->hints, file->choice.driver->name);
    file->storage.driver = file->choice.driver;
    enum adio_open_plan plan = file->choice.driver->open_plan;
    bool defers = plan == ADIO_OPEN_SCALABLE ||
                  (plan == ADIO_OPEN_GENERIC && file->hints.value[HINT_NO_INDEP_RW]);
    file->two_phase.deferred = defers && !common->names_differ; /* else all must compare files */
    const struct adio_driver *driver = file->choice.driver;
    /* NFS needs the flushes on one node too, to release its guard lock. */
    file->storage.cached =
        (several || driver == &adio_nfs) && !(driver->capabilities & ADIO_CAP_COHERENT);
    file->multi_node_driver =
        several || file->choice.loaded
            ? driver
            : choose_driver(&names, &file->storage.filesystem, true, opening->error).driver;
    return opening->error->class;
}

static void print_hint(void *unused, const char *key, const char *value, enum hint_source source)
{
    (void)unused, (void)source;
    printf("key = %-25s value = %-10s\n", key, value);
}

static void log_hint(void *filename, const char *key, const char *value, enum hint_source source)
{
    if (source != SOURCE_DEFAULT)
        DEBUG_LOG(DEBUG_OPEN, "file=%s hint %s=%s source=\"%s\"", (char *)filename, key, value,
                  hints_get_source_name(source));
}

static void log_decisions(struct adio_file *file)
{
    const struct storage *storage = &file->storage;
    const struct adio_striping *striping = &storage->handle.striping;
    DEBUG_LOG(DEBUG_OPEN,
              "file=%s amode=0x%x ranks=%d nodes=%d filesystem=%s traits=0x%x driver=%s variant=%s "
              "reason=\"%s\" coherent=%d deferred_open=%d partial_open=%d",
              storage->user_filename, (unsigned)file->amode, file->comm.context->size,
              storage->nodes, filesystem_name(&storage->filesystem), storage->filesystem.traits,
              storage->driver->name, file->choice.variant ? file->choice.variant : "none",
              file->choice.reason, !storage->cached, file->two_phase.deferred,
              file->is_open_partial);
    DEBUG_LOG(DEBUG_OPEN,
              "file=%s stripe_size=%" PRId64
              " stripe_count=%d aggregators=%d queue=%s write_behind=%d ignored_hints=%s",
              storage->user_filename, striping->unit, striping->count,
              file->two_phase.file_aggregators.count,
              queue_get_name(pending_list_get_queue_kind(&file->pending)), storage->write_behind,
              file->hints.ignored);
    file_visit_hints(file, log_hint, storage->user_filename);
}

static void finish_open(const struct opening *opening)
{
    struct adio_file *file = opening->file;
    if (opening->created && file->hints.value[HINT_FILE_PERM] >= 0)
        file->permissions = (int)file->hints.value[HINT_FILE_PERM];
    if (!file->two_phase.deferred)
        file_apply_permissions(file);
    file->comm.filename = file->storage.user_filename;
    file->shared_pointer_base = file->amode & MPI_MODE_APPEND ? opening->size : 0;
    file->initial_position = (file->amode & MPI_MODE_APPEND) && file->storage.is_copy
                                 ? opening->found.size
                                 : file->shared_pointer_base;
    /* A client that last wrote concurrently with another may have a stale cache, even at open. */
    if (!storage_is_local(&file->storage))
        storage_require_refresh(&file->storage);
    if (debug_categories & DEBUG_OPEN)
        log_decisions(file);
    if (file->comm.context->rank == 0 && getenv("ROMIO_PRINT_HINTS")) {
        file_visit_hints(file, print_hint, NULL);
        (void)fflush(stdout);
    }
}

static void link_layers(struct adio_file *file, const struct comm_context *context)
{
    struct storage *storage = &file->storage;
    storage->hints = &file->hints;
    storage->stats = &file->stats;
    storage->access = file->amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (file->amode & MPI_MODE_RDONLY)
        storage->access = O_RDONLY;
    storage->rank = context->rank;
    storage->nodes = context->leaders.count;
    storage->name.directory = AT_FDCWD;
    mutex_init(&storage->open_mutex, MUTEX_STORAGE_OPEN);
    file->cache.storage = file->two_phase.storage = storage;
    file->two_phase.comm = &file->comm;
    file->two_phase.lock = &file->lock;
    pending_list_init(&file->pending, storage, &file->comm);
}

static void init_file(struct adio_file *file, const struct opening *opening,
                      const struct common_arguments *common)
{
    struct comm_context *context = opening->comm.context;
    file->amode = opening->arguments->amode;
    file->hints = *opening->arguments->hints;
    if (file->amode & MPI_MODE_UNIQUE_OPEN)
        file->hints.value[HINT_UNIQUE_OPEN] = true;
    else if (file->hints.value[HINT_UNIQUE_OPEN] && common->job_has_other_ranks)
        hints_ignore(&file->hints, HINT_UNIQUE_OPEN); /* their handles cannot be excluded */
    file->stats.timed = file->hints.value[HINT_TIMING] || common->report;
    file->permissions = -1;
    file->storage.has_all_ranks = !common->job_has_other_ranks;
    file->storage.has_own_path = opening->name_hashes.path != common->name_hashes.path;
    file->storage.has_own_name = !are_same_name(&opening->name_hashes, &common->name_hashes);
    link_layers(file, context);
    context_acquire_file_comm(context, common->comm);
    file_comm_init(&file->comm, context, common->comm, file->hints.value[HINT_SHARED_MEMORY],
                   &file->stats);
    file->comm.lacks_thread = common->lacks_thread;
    file->comm.may_stall = common->may_stall;
    lock_init(&file->lock, &file->storage, &file->comm);
}

/* No rank returns before the file is removed, or it could still find the file. */
static void undo_open(struct opening *opening)
{
    struct adio_file *file = opening->file;
    struct error none = {.class = MPI_SUCCESS};
    char target[PATH_MAX];
    storage_abandon(&file->storage);
    if (opening->created) {
        follow_links(file->storage.name, target);
        (void)file->storage.driver->remove(
            (struct adio_name){file->storage.name.directory, target});
    }
    reduce_error(&opening->comm, &none);
    file_destroy(file);
}

static void run_open(struct opening *opening, struct adio_file *file,
                     const struct open_arguments *arguments, struct error *error)
{
    struct common_arguments common = {0};
    opening->created = false;
    opening->name_hashes = (struct name_hashes){0};
    opening->file = file;
    opening->arguments = arguments;
    opening->error = error;
    if (acquire_context(opening, &common) ||
        (common.has_hints && reconcile_hints(&opening->comm, arguments->hints, error))) {
        if (opening->comm.context)
            context_release(opening->comm.context);
        return;
    }
    init_file(file, opening, &common);
    opening->comm.stats = &file->stats;
    opening->job_has_other_nodes = common.job_has_other_nodes;
    opening->names_differ = common.names_differ;
    if (select_driver(opening, &common) || choose_partial_open(opening) || open_on_root(opening) ||
        open_on_peers(opening))
        undo_open(opening);
    else
        finish_open(opening);
}

/* The rank must still join the first reduction, so that all ranks fail. */
__attribute__((noinline)) static void
fail_open_without_memory(struct adio_file *file, const struct open_arguments *arguments,
                         struct error *error)
{
    struct opening opening;
    error_no_memory(error);
    run_open(&opening, file, arguments, error);
}

/* An application that uses only sessions has no MPI_COMM_WORLD, so `comm` stands for it. */
static void set_debug_rank(MPI_Comm comm)
{
    int rank, has_world = 0;
    if (debug_categories && debug_world_rank < 0 && PMPI_Initialized(&has_world) == MPI_SUCCESS &&
        PMPI_Comm_rank(has_world ? MPI_COMM_WORLD : comm, &rank) == MPI_SUCCESS)
        debug_world_rank = rank;
}

/* The state is on the heap, so that the path buffers of the later steps fit a small stack. */
int file_open(struct adio_file *file, const struct open_arguments *arguments, struct error *error)
{
    uint64_t start_ns = debug_get_time(DEBUG_OPEN);
    set_debug_rank(arguments->comm);
    struct opening *opening = malloc(sizeof *opening);
    if (opening)
        run_open(opening, file, arguments, error);
    else
        fail_open_without_memory(file, arguments, error);
    free(opening);
    DEBUG_LOG(DEBUG_OPEN, "file=%s call=open class=%d " DURATION_FORMAT,
              arguments->name ? arguments->name : "", error->class, DURATION_SINCE(start_ns));
    return error->class;
}
