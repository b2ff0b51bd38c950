/*
 * partial_open.c - in a large job only the first rank of each node opens the file at once.
 *
 * The other ranks open it when they first need it, which a job of collective calls rarely does.
 * They reopen the first rank's descriptor, since the name may have gone by then.
 */
#include "adio/file/opening.h"
#include <unistd.h>

enum { MIN_RANK_COUNT = 256 };

/* The record is a hash and its complement, so a bit that ends up set in both differs. */
static void combine_hashes(void *lower, const void *higher)
{
    for (int index = 0; index < 2; index++)
        ((uint64_t *)lower)[index] |= ((const uint64_t *)higher)[index];
}

/* Ranks whose names differ must compare their files. A copy's size is needed for an append. */
int choose_partial_open(struct opening *opening)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    if (file->comm.context->size < MIN_RANK_COUNT || !spans_nodes(opening) ||
        storage->driver->open_plan != ADIO_OPEN_GENERIC || file->two_phase.deferred ||
        storage->cached || (storage->filesystem.traits & ADIO_LOCAL) ||
        (file->amode & MPI_MODE_APPEND) || file->hints.value[HINT_FILE_PERM] >= 0)
        return MPI_SUCCESS;
    struct name_hashes name = hash_name(opening->path);
    uint64_t hash = name.path + 3 * name.working_directory, bits[] = {hash, ~hash};
    if (reduce_record(&opening->comm, bits, sizeof bits, combine_hashes, opening->error))
        return opening->error->class;
    file->is_open_partial = !(bits[0] & bits[1]);
    return MPI_SUCCESS;
}

bool is_open_left_to_leader(const struct adio_file *file)
{
    return file->is_open_partial && file->comm.member != 0;
}

int share_leader_descriptor(struct opening *opening)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    struct file_comm_memory *memory = file->comm.memory;
    if (!file->is_open_partial)
        return opening->error->class;
    if (memory && file->comm.member == 0)
        memory->leader_file =
            (struct leader_file){storage->local_identity.device, storage->local_identity.inode,
                                 getpid(), storage->handle.fd};
    if (reduce_error(&opening->comm, opening->error) || !memory || file->comm.member == 0)
        return opening->error->class;
    storage->local_identity.device = memory->leader_file.device;
    storage->local_identity.inode = memory->leader_file.inode;
    storage->leader_pid = memory->leader_file.pid;
    storage->leader_fd = memory->leader_file.fd;
    return MPI_SUCCESS;
}
