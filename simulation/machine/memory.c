/*
 * memory.c - a node's shared memory, the atomic operations that wake its threads, and heap usage.
 *
 * With -fno-inline-atomics the compiler calls libatomic's functions, which this file defines.
 */
#include "simulation/machine/machine.h"
#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

/* A poll reads a cache line of each rank of the node, and sees all the stores of that time. */
enum { MAX_ATTACHED_SEGMENTS = 16, POLL_NS_PER_RANK = 25 };

int64_t heap_bytes;
static struct shared_segment *attached[MAX_ATTACHED_SEGMENTS];
static int attached_count;

/* Each segment is mapped once, so that the process stays below vm.max_map_count. */
WRAP(int, shmget, key_t key, size_t size, int flags)
{
    (void)key, (void)flags;
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED || machine->segment_count == MAX_SEGMENTS)
        fail_simulation("cannot map segment %d of %zu bytes", machine->segment_count, size);
    (void)madvise(address, size, MADV_NOHUGEPAGE); /* so that only touched pages are resident */
    machine->segments[machine->segment_count] = (struct shared_segment){address, size, 0};
    return machine->segment_count++;
}

WRAP(void *, shmat, int id, const void *address, int flags)
{
    (void)address, (void)flags;
    if (attached_count == MAX_ATTACHED_SEGMENTS)
        fail_simulation("more than MAX_ATTACHED_SEGMENTS = %d segments", MAX_ATTACHED_SEGMENTS);
    attached[attached_count++] = &machine->segments[id];
    machine->segments[id].attach_count++;
    return machine->segments[id].address;
}

WRAP(int, shmdt, const void *address)
{
    for (int index = 0; index < attached_count; index++) {
        struct shared_segment *segment = attached[index];
        if (segment->address != address)
            continue;
        attached[index] = attached[--attached_count];
        return --segment->attach_count ? 0 : munmap(segment->address, segment->size);
    }
    errno = EINVAL;
    return -1;
}

WRAP(int, shmctl, int id, int command, struct shmid_ds *status)
{
    (void)id, (void)status;
    if (command != IPC_RMID)
        fail_simulation("shmctl has command %d, not IPC_RMID", command);
    return 0;
}

int64_t get_resident_shared_bytes(void)
{
    int64_t page_size = getpagesize(), resident_bytes = 0;
    for (int index = 0; index < attached_count; index++) {
        size_t page_count = attached[index]->size / (size_t)page_size;
        unsigned char *is_resident = measure_allocate(page_count + 1);
        if (mincore(attached[index]->address, attached[index]->size, is_resident) != 0)
            fail_simulation("mincore failed: errno %d", errno);
        for (size_t page = 0; page < page_count; page++)
            resident_bytes += (is_resident[page] & 1) * page_size;
        measure_free(is_resident);
    }
    return resident_bytes;
}

static bool is_shared(const void *address)
{
    for (int index = 0; index < attached_count; index++)
        if ((uintptr_t)address - (uintptr_t)attached[index]->address < attached[index]->size)
            return true;
    return false;
}

static unsigned hash_address(const void *address)
{
    const char *base = attached[0]->address; /* so that the hash is the same in every run */
    return (unsigned)(((uintptr_t)address - (uintptr_t)base) * 0x9E3779B97F4A7C15U >> 32) %
           WATCH_BITS;
}

static void watch_address(const void *address)
{
    if (!is_shared(address))
        return;
    unsigned bit = hash_address(address);
    own_thread->watched[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void wake_watchers(const void *address)
{
    if (!is_shared(address))
        return;
    unsigned bit = hash_address(address);
    struct rank *first = &machine->ranks[own_rank->node * machine->ranks_per_node];
    int64_t wake_ns = get_time_ns() + POLL_NS_PER_RANK * machine->ranks_per_node;
    record_progress();
    for (struct rank *rank = first; rank < first + machine->ranks_per_node; rank++)
        for (struct thread *thread = &rank->main_thread; thread; thread = thread->next)
            if (thread->watched[bit / 64] >> bit % 64 & 1)
                wake_thread(thread, wake_ns);
}

/* An update that changes nothing is a failed attempt, as at a spinlock, and counts as a read. */
#define DEFINE_UPDATE(type, size, name, new_value, result)                                \
    type name##_##size(type *address, type operand) __asm__("__atomic_" #name "_" #size); \
    type name##_##size(type *address, type operand)                                       \
    {                                                                                     \
        type old = *address, new = (type)(new_value);                                     \
        *address = new;                                                                   \
        (old == new ? watch_address : wake_watchers)(address);                            \
        return result;                                                                    \
    }

#define DEFINE_ATOMICS(type, size)                                                          \
    DEFINE_UPDATE(type, size, store, operand, old)                                          \
    DEFINE_UPDATE(type, size, exchange, operand, old)                                       \
    DEFINE_UPDATE(type, size, fetch_add, old + operand, old)                                \
    DEFINE_UPDATE(type, size, fetch_sub, old - operand, old)                                \
    DEFINE_UPDATE(type, size, fetch_or, old | operand, old)                                 \
    DEFINE_UPDATE(type, size, fetch_xor, old ^ operand, old)                                \
    DEFINE_UPDATE(type, size, fetch_and, (old & operand), old)                              \
    type load_##size(const type *address) __asm__("__atomic_load_" #size);                  \
    type load_##size(const type *address)                                                   \
    {                                                                                       \
        watch_address(address);                                                             \
        return *address;                                                                    \
    }                                                                                       \
    bool compare_exchange_##size(type *address, type *expected,                             \
                                 type desired) __asm__("__atomic_compare_exchange_" #size); \
    bool compare_exchange_##size(type *address, type *expected, type desired)               \
    {                                                                                       \
        bool is_equal = *address == *expected;                                              \
        *expected = is_equal ? exchange_##size(address, desired) : load_##size(address);    \
        return is_equal;                                                                    \
    }

DEFINE_ATOMICS(uint8_t, 1)
DEFINE_ATOMICS(uint16_t, 2)
DEFINE_ATOMICS(uint32_t, 4)
DEFINE_ATOMICS(uint64_t, 8)

static void *count_allocation(void *address)
{
    heap_bytes += (int64_t)malloc_usable_size(address);
    if (own_rank && heap_bytes > own_rank->counts.heap_bytes)
        own_rank->counts.heap_bytes = heap_bytes;
    return address;
}

WRAP(void *, malloc, size_t size)
{
    return count_allocation(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return count_allocation(__real_calloc(count, size));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return count_allocation(__real_aligned_alloc(alignment, size));
}

WRAP(void *, realloc, void *address, size_t size)
{
    heap_bytes -= (int64_t)malloc_usable_size(address);
    return count_allocation(__real_realloc(address, size));
}

WRAP(void *, reallocarray, void *address, size_t count, size_t size)
{
    heap_bytes -= (int64_t)malloc_usable_size(address);
    return count_allocation(__real_reallocarray(address, count, size));
}

WRAP(int, posix_memalign, void **address, size_t alignment, size_t size)
{
    int errnum = __real_posix_memalign(address, alignment, size);
    if (!errnum)
        count_allocation(*address);
    return errnum;
}

WRAP(void, free, void *address)
{
    heap_bytes -= (int64_t)malloc_usable_size(address);
    __real_free(address);
}

void *measure_allocate(size_t size)
{
    void *address = __real_calloc(1, size);
    if (!address)
        fail_simulation("cannot allocate %zu bytes", size);
    return address;
}

void measure_free(void *address)
{
    __real_free(address);
}
