/* open_root.c - the step of a collective open in which the root rank opens or creates the file. */
#include "adio/base/unique.h"
#include "adio/file/opening.h"
#include "adio/storage/deferred_open.h"
#include "adio/storage/striping.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct open_result {
    int rank; /* -1 if no rank found the file */
    bool created;
    uint64_t unique;
    uint64_t
        mounts; /* identity_get_mount_namespace, if ranks will open a local file late; else 0 */
    struct file_status status;
    struct adio_striping striping;

    /* The inode number that the name resolved to on the ranks that opened it; 0 for no file. */
    struct observed_inodes {
        bool any, differ;
        uint64_t inode;
    } observed_inodes;
};

static void combine_results(void *lower, const void *higher)
{
    struct open_result *accumulator = lower;
    const struct open_result *operand = higher;
    struct observed_inodes both =
        accumulator->observed_inodes.any ? accumulator->observed_inodes : operand->observed_inodes;
    both.differ |= operand->observed_inodes.differ ||
                   (operand->observed_inodes.any && operand->observed_inodes.inode != both.inode);
    if (accumulator->rank < 0)
        *accumulator = *operand;
    accumulator->observed_inodes = both;
}

static bool needs_name_later(const struct adio_file *file)
{
    return file->two_phase.deferred || (file->amode & MPI_MODE_DELETE_ON_CLOSE) ||
           !file_comm_is_one_node(&file->comm);
}

/* Returns an errno value. If the absolute path is too long, the directory is kept open instead. */
static int store_name(struct adio_file *file, const char *path)
{
    char directory[PATH_MAX];
    directory[0] = '\0';
    if (path[0] && path[0] != '/' && needs_name_later(file) &&
        (!getcwd(directory, sizeof directory) ||
         strlen(directory) + strlen(path) + 64 > PATH_MAX)) {
        int fd = open(".", O_PATH | O_CLOEXEC);
        if (fd < 0)
            return errno;
        file->storage.name.directory = fd;
        directory[0] = '\0';
    }
    char *both = file->storage.user_filename = malloc(strlen(directory) + 2 * strlen(path) + 3);
    if (!both)
        return ENOMEM;
    file->storage.name.path = both = stpcpy(both, path) + 1;
    if (directory[0])
        both = stpcpy(stpcpy(both, directory), "/");
    (void)stpcpy(both, path);
    return 0;
}

static mode_t get_creation_permissions(const struct adio_file *file)
{
    int64_t requested = file->hints.value[HINT_FILE_PERM];
    return requested < 0 ? 0666
                         : (mode_t)requested | 0600; /* the other ranks have yet to open it */
}

/* Finds out whether it made the file, so that a failed open removes only what it created. */
static int open_or_create(struct opening *opening, bool disputed)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    struct adio_open_request request = {.disputed = disputed};
    mode_t permissions = get_creation_permissions(file);
    bool creates = file->amode & MPI_MODE_CREATE,
         exclusive = creates && file->amode & MPI_MODE_EXCL;
    bool is_new = exclusive || (creates && !opening->local_filesystem.has_file);
    int errnum = is_new ? ENOENT : storage_open_as(storage, request, &opening->found);
    if (errnum != ENOENT || !creates)
        return errnum;
    errnum = storage_create(storage, permissions, &opening->created, &opening->found);

    /* Either another process has just created it, or the name is a dangling link. */
    if (errnum == EEXIST && !exclusive &&
        (errnum = storage_open_as(storage, request, &opening->found)) == ENOENT) {
        errnum = storage_open(storage, O_CREAT, permissions, false, &opening->found);
        opening->created = storage->handle.modified;
    }
    return errnum;
}

/* Describes the file that this rank has just opened, so that it can be the root rank. */
static int describe_root_file(struct opening *opening, struct open_result *result)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    storage->is_open = true;
    if (opening->created)
        storage_record_write(storage);
    result->rank = storage->rank;
    result->created = opening->created;
    result->unique = generate_unique_id();
    if (file->two_phase.deferred && storage_is_local(storage) && storage->access != O_RDONLY)
        result->mounts = identity_get_mount_namespace();
    result->striping = striping_describe(storage);
    result->status = opening->found;
    result->status.identity.traits = opening->local_filesystem.traits;
    if ((file->amode & MPI_MODE_APPEND) &&
        (storage->filesystem.traits &
         (FILESYSTEM_STALE_OPEN | FILESYSTEM_STALE_ATTRIBUTES | FILESYSTEM_SLOW_STAT)))
        return storage->driver->size(&storage->handle, &result->status.size);
    return 0;
}

/* Rank 0 has found no file. If another node has one, the cause is not the name. */
static void search_other_nodes(struct opening *opening, struct open_result *result)
{
    struct adio_file *file = opening->file;
    struct error missing = *opening->error;
    opening->error->class = MPI_SUCCESS;
    storage_abandon(&file->storage);
    if (file->comm.context->local_rank == 0 && file->comm.context->rank != 0 &&
        storage_open_as(&file->storage, (struct adio_open_request){.disputed = true},
                        &opening->found) == 0)
        (void)describe_root_file(opening, result);
    reduce_record(&opening->comm, result, sizeof *result, combine_results, opening->error);
    if (result->rank < 0) {
        *opening->error = missing;
    } else if (!file->hints.value[HINT_NO_INDEP_RW] || file->amode & MPI_MODE_EXCL) {
        if (file->comm.context->rank == 0)
            error_set(opening->error, MPI_ERR_NO_SUCH_FILE,
                      "the directory is not shared between the nodes: host %s cannot see '%s', "
                      "which rank %d can",
                      error_get_host_name(), file->storage.user_filename, result->rank);
        reduce_error(&opening->comm, opening->error);
    }
}

/* Rank 0 opens or creates the file. The others need not wait for one that is already there. */
static void open_and_reduce(struct opening *opening, bool disputed, struct open_result *result)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    bool early = storage->filesystem.has_file && !(file->amode & MPI_MODE_EXCL) &&
                 !file->two_phase.deferred && !is_open_left_to_leader(file) && !disputed;
    *result = (struct open_result){.rank = -1};
    if (opening->error->class == MPI_SUCCESS && storage->rank == 0) {
        int errnum = open_or_create(opening, disputed);
        if (errnum || (errnum = describe_root_file(opening, result)))
            error_from_errno(opening->error, errnum, "cannot open '%s'", opening->path);
    } else if (opening->error->class == MPI_SUCCESS && early) {
        storage->is_open = storage_open(storage, 0, 0, false, &opening->found) == 0;
    }
    result->observed_inodes =
        (struct observed_inodes){.any = early && !storage->has_own_name,
                                 .inode = storage->is_open ? opening->found.identity.inode : 0};
    reduce_record(&opening->comm, result, sizeof *result, combine_results, opening->error);
}

int open_on_root(struct opening *opening)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    struct open_result result;
    int errnum = store_name(file, opening->path);
    if (errnum)
        error_from_errno(opening->error, errnum, "cannot open '%s'", opening->path);
    open_and_reduce(opening, false, &result);

    /* Rank 0's client may have resolved the name to a file that another node renamed or deleted. */
    if (opening->error->class == MPI_SUCCESS && result.observed_inodes.differ && !result.created &&
        (storage->filesystem.traits & FILESYSTEM_STALE_OPEN)) {
        storage_abandon(storage);
        open_and_reduce(opening, true, &result);
    }
    if (opening->error->class == MPI_ERR_NO_SUCH_FILE && result.rank < 0 && spans_nodes(opening))
        search_other_nodes(opening, &result);
    storage->root = result.rank;
    storage->on_root_node = file->comm.context->leader == result.rank;
    storage->identity = result.status.identity;
    storage->block_size = result.status.block_size;
    storage->unique = result.unique;
    opening->size = result.status.size;
    opening->root_mounts = result.mounts;
    if (opening->error->class == MPI_SUCCESS)
        striping_apply(storage, result.striping);
    return opening->error->class;
}
