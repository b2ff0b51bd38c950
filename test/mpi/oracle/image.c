#include "test/mpi/oracle/image.h"
#include "test/mpi/harness.h"
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MARGIN = 8192, CACHE_SECONDS = 5 };

void image_write(struct image *image, int64_t offset, const unsigned char *bytes, int64_t size)
{
    int64_t region = offset / REGION_DISTANCE;
    int64_t at = offset % REGION_DISTANCE;
    if (size == 0)
        return;
    CHECK(offset >= 0 && region < REGION_COUNT && at < GIB);
    int64_t old = image->capacity[region];
    if (at + size > old) {
        int64_t capacity = (at + size) * 5 / 4 + MARGIN;
        image->region[region] = reallocate(image->region[region], capacity);
        memset(image->region[region] + old, 0, (size_t)(capacity - old));
        image->capacity[region] = capacity;
    }
    memcpy(image->region[region] + at, bytes, (size_t)size);
    if (offset + size > image->size)
        image->size = offset + size;
}

int64_t image_read(const struct image *image, int64_t offset, unsigned char *bytes, int64_t size)
{
    int64_t count = 0;
    for (; count < size && offset + count < image->size; count++) {
        int64_t region = (offset + count) / REGION_DISTANCE;
        int64_t at = (offset + count) % REGION_DISTANCE;
        bytes[count] = at < image->capacity[region] ? image->region[region][at] : 0;
    }
    return count;
}

struct difference {
    char text[128];
};

static bool range_matches(const struct image *image, int descriptor, int64_t offset, int64_t size,
                          struct difference *difference)
{
    unsigned char *expected = allocate(size);
    unsigned char *found = allocate(size);
    size = image_read(image, offset, expected, size);
    bool same = pread(descriptor, found, (size_t)size, offset) == size;
    if (!same)
        (void)snprintf(difference->text, sizeof difference->text, "a read of it was short");
    for (int64_t i = 0; same && i < size; i++) {
        same = expected[i] == found[i];
        if (!same)
            (void)snprintf(difference->text, sizeof difference->text,
                           "byte %" PRId64 " is 0x%02x, not 0x%02x", offset + i, found[i],
                           expected[i]);
    }
    free(expected);
    free(found);
    return same;
}

static bool file_matches(const struct image *image, const char *name, bool cached,
                         struct difference *difference)
{
    int descriptor = open(name, O_RDONLY | O_CLOEXEC);
    struct statx status;
    CHECK(descriptor >= 0);
    EQUAL(0, statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status));
    if (cached)
        (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    bool same = (int64_t)status.stx_size == image->size;
    (void)snprintf(difference->text, sizeof difference->text,
                   "it has %" PRId64 " bytes, not %" PRId64, (int64_t)status.stx_size, image->size);
    for (int i = 0; same && i < REGION_COUNT; i++) {
        int64_t before = i > 0 ? MARGIN : 0;
        same = range_matches(image, descriptor, i * REGION_DISTANCE - before,
                             before + image->capacity[i] + MARGIN, difference);
    }
    EQUAL(0, close(descriptor));
    return same;
}

void image_check(const struct image *image, const char *name)
{
    struct statfs filesystem;
    EQUAL(0, statfs(name, &filesystem));
    /* These clients may briefly return stale data. Lost data never appears. */
    bool cached = filesystem.f_type == NFS_SUPER_MAGIC || filesystem.f_type == FUSE_SUPER_MAGIC;
    struct difference difference;
    for (int waited = 0; !file_matches(image, name, cached, &difference); waited++) {
        if (!cached || waited == CACHE_SECONDS)
            FAIL("the file is wrong: %s", difference.text);
        (void)sleep(1);
    }
}

void image_free(struct image *image)
{
    for (int i = 0; i < REGION_COUNT; i++)
        free(image->region[i]);
}
