/*
 * mapping.c - write many small extents through a shared mapping of the file.
 *
 * The kernel does the copying, by process_vm_readv on this process itself. If the file shrinks or
 * the disk fills, that call fails where a store would have raised SIGBUS.
 */
#include "adio/drivers/mapping.h"
#include "adio/base/arithmetic.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 * MIB };

static atomic_bool is_copy_unsupported;

static bool is_cached(const struct mapping *mapping, int64_t offset)
{
    unsigned char state = 1;
    (void)mincore(mapping->address + (round_down(offset, getpagesize()) - mapping->low), 1, &state);
    return state & 1;
}

/*
 * The page cache keeps what was read in folios of up to a huge page. A store through a mapping
 * dirties its whole folio, and so allocates the holes in it, where a write call dirties only its
 * own blocks. This says whether a folio at either end of [low, high) may reach into a hole.
 */
static bool would_allocate_holes(const struct mapping *mapping, int fd, int64_t low, int64_t high)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return true;
    if (status.st_blocks * 512 >= status.st_size)
        return false;
    (void)madvise(mapping->address, (size_t)(mapping->high - mapping->low), MADV_RANDOM);
    int64_t first_page = round_down(low, getpagesize()), end = min64(mapping->high, status.st_size);
    int64_t before = lseek(fd, mapping->low, SEEK_HOLE);
    int64_t after = lseek(fd, round_down(high - 1, getpagesize()) + getpagesize(), SEEK_HOLE);
    return (before >= 0 && before < first_page && is_cached(mapping, first_page - 1)) ||
           (after >= 0 && after < end && is_cached(mapping, after));
}

void mapping_begin(struct mapping *mapping, const struct adio_handle *handle, int64_t low,
                   int64_t high)
{
    if (is_copy_unsupported || high > INT64_MAX - HUGE_PAGE)
        return;
    int64_t start = round_down(low, HUGE_PAGE), end = round_down(high - 1, HUGE_PAGE) + HUGE_PAGE;
    size_t size = (size_t)(end - start);
    char *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, handle->fd, start);
    if (address == MAP_FAILED)
        return;
    *mapping = (struct mapping){address, start, end};
    if (!(handle->traits & ADIO_LOCAL)) {
        (void)madvise(address, size, MADV_SEQUENTIAL); /* else each few faults make a request */
        return;
    }
    bool huge = high - low >= HUGE_PAGE;
    if (huge)
        (void)madvise(address, size, MADV_HUGEPAGE);

    /* A mapping cannot grow the file. fallocate can, and unlike ftruncate never shrinks it. */
    if ((!huge && would_allocate_holes(mapping, handle->fd, low, high)) ||
        fallocate(handle->fd, 0, low, high - low) < 0)
        mapping_end(mapping);
}

void mapping_end(struct mapping *mapping)
{
    if (mapping->address)
        (void)munmap(mapping->address, (size_t)(mapping->high - mapping->low));
    mapping->address = NULL;
}

bool mapping_copy(const struct iovec *extents, size_t count, const char *packed, size_t size)
{
    struct iovec source = {(char *)packed, size};
    ssize_t copied = process_vm_readv(getpid(), extents, count, &source, 1, 0);
    if (copied < 0 && (errno == EPERM || errno == ENOSYS))
        is_copy_unsupported = true;
    return copied == (ssize_t)size;
}
