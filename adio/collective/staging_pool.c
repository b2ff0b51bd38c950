/* staging_pool.c - the staging area that a collective transfer has for as long as it lasts. */
#include "adio/collective/staging_pool.h"
#include <sys/mman.h>

enum { OVERFLOW_INDEX = STAGING_AREAS };

bool staging_pool_acquire(struct staging_pool *pool, const struct file_comm *comm)
{
    struct file_comm_memory *memory = comm->memory;
    int index = 0;
    while (index < STAGING_AREAS && atomic_exchange(&comm->context->area_in_use[index], true))
        index++;
    if (memory->area != index) /* a store would take the line from every rank's cache */
        memory->area = index;
    if (index == OVERFLOW_INDEX)
        pool->overflow = segment_create_overflow(comm->members, &memory->overflow);
    return pool->held = index != OVERFLOW_INDEX || pool->overflow;
}

bool staging_pool_attach(struct staging_pool *pool, const struct file_comm *comm)
{
    if (!comm->memory || comm->memory->area != OVERFLOW_INDEX || pool->overflow)
        return true;
    pool->overflow = segment_attach(&comm->memory->overflow);
    return pool->overflow != NULL;
}

struct staging_area *staging_pool_get_shared_area(const struct staging_pool *pool,
                                                  const struct file_comm *comm)
{
    return pool->overflow ? segment_get_staging_area(pool->overflow, 0)
                          : segment_get_staging_area(comm->context->segment, comm->memory->area);
}

struct staging_area *staging_pool_create_private_area(struct staging_pool *pool)
{
    void *area = mmap(NULL, staging_area_get_size(1), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pool->private_area = area == MAP_FAILED ? NULL : area;
}

/* Makes a staging area that all ranks have left ready for its next use. */
static void reset(struct staging_area *area, int members)
{
    for (int buffer = 0; buffer < STAGING_BUFFERS; buffer++)
        if (atomic_load_explicit(&area->buffers[buffer].completed, memory_order_relaxed))
            atomic_store_explicit(&area->buffers[buffer].completed, 0, memory_order_relaxed);
    for (int member = 0; member < members; member++)
        atomic_store_explicit(&area->members[member].contributed, 0, memory_order_relaxed);
}

void staging_pool_reset(struct staging_pool *pool, const struct file_comm *comm)
{
    if (pool->private_area)
        (void)munmap(pool->private_area, staging_area_get_size(1));
    pool->private_area = NULL;
    if (pool->held)
        reset(staging_pool_get_shared_area(pool, comm), comm->members);
}

void staging_pool_release(struct staging_pool *pool, const struct file_comm *comm, bool used)
{
    if (used)
        staging_pool_reset(pool, comm);
    if (pool->overflow)
        segment_detach(pool->overflow);
    else if (pool->held)
        atomic_store_explicit(&comm->context->area_in_use[comm->memory->area], false,
                              memory_order_release);
    *pool = (struct staging_pool){0};
}
