/*
 * segment.c - a node's shared memory, as a System V segment.
 *
 * Linux lets processes attach a segment that is already marked for removal. So it is marked at
 * once, and a job that is killed leaves nothing behind. It needs no descriptor, none of MPI's
 * scarce contexts and no space in /dev/shm, where a shortage would arrive as SIGBUS.
 */
#include "adio/comm/segment.h"
#include "adio/base/unique.h"
#include <sys/shm.h>
#include <unistd.h>

enum { PAGE = 4096 }; /* only aligns the parts, for direct I/O; larger pages do no harm */

struct segment {
    uint64_t secret;
    int members;
};

static size_t round_to_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

size_t staging_area_get_size(int members)
{
    return round_to_pages(sizeof(struct staging_area) +
                          (size_t)members * sizeof(struct staging_member));
}

static size_t get_area_offset(int members, int index)
{
    return PAGE + (size_t)index * staging_area_get_size(members);
}

static size_t get_file_comm_offset(int members, int index)
{
    size_t size =
        sizeof(struct file_comm_memory) + (size_t)members * sizeof(struct file_comm_member);
    return get_area_offset(members, STAGING_AREAS) + (size_t)index * round_to_pages(size);
}

static struct segment *map(int id)
{
    void *address = shmat(id, NULL, 0);
    return (intptr_t)address == -1 ? NULL : address;
}

static struct segment *create(size_t size, int members, struct segment_name *name)
{
    int id = shmget(IPC_PRIVATE, size, 0600 | SHM_NORESERVE);
    *name = (struct segment_name){.id = -1};
    if (id < 0)
        return NULL;
    struct segment *segment = map(id);
    (void)shmctl(id, IPC_RMID, NULL);
    if (segment) {
        *name = (struct segment_name){id, generate_unique_id()};
        *segment = (struct segment){name->secret, members};
    }
    return segment;
}

struct segment *segment_create(int members, struct segment_name *name)
{
    return create(get_file_comm_offset(members, FILE_COMMS), members, name);
}

struct segment *segment_create_overflow(int members, struct segment_name *name)
{
    return create(get_area_offset(members, 1), members, name);
}

struct segment *segment_attach(const struct segment_name *name)
{
    /* In another container the same id may name another segment. */
    struct segment *segment = name->id < 0 ? NULL : map((int)name->id);
    if (segment && segment->secret == name->secret)
        return segment;
    segment_detach(segment);
    return NULL;
}

void segment_detach(struct segment *segment)
{
    if (segment)
        (void)shmdt(segment);
}

struct staging_area *segment_get_staging_area(struct segment *segment, int index)
{
    return (struct staging_area *)((char *)segment + get_area_offset(segment->members, index));
}

struct file_comm_memory *segment_get_file_comm(struct segment *segment, int index)
{
    return (struct file_comm_memory *)((char *)segment +
                                       get_file_comm_offset(segment->members, index));
}
