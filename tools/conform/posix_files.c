/* posix_files.c - prepare and inspect files with POSIX calls only. */
#include "tools/conform/posix_files.h"
#include "tools/conform/check.h"
#include "tools/conform/expect.h"
#include "tools/conform/job.h"
#include "tools/conform/scratch.h"
#include "tools/conform/workdir.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY_SIZE = -1, ABSENT = -2 };

struct expectation {
    const char *name;
    off_t file_size; /* or ANY_SIZE or ABSENT */
    off_t offset;
    const unsigned char *bytes; /* NULL accepts any */
    size_t size;
    unsigned char *actual; /* receives the bytes */
};

void create_file_with_bytes(const char *name, const void *bytes, size_t size)
{
    if (job.rank == 0) {
        int fd = open(get_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (POSIX(fd >= 0)) {
            POSIX(write(fd, bytes, size) == (ssize_t)size);
            POSIX(close(fd) == 0);
        }
    }
    require_no_failure();
}

void create_file_with_ints(const char *name, int count, int first, int step)
{
    create_file_with_bytes(name, make_ints(count, first, step), (size_t)count * sizeof(int));
}

static const char *compare_open_file(int fd, const struct expectation *expected)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) != 0)
        return scratch_printf("expected statx to return the file's size, got: %s", strerror(errno));
    if (expected->file_size != ANY_SIZE && (off_t)status.stx_size != expected->file_size)
        return scratch_printf("size of the file: expected %lld, got %llu",
                              (long long)expected->file_size, status.stx_size);
    if (job.nodes > 1)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    ssize_t size = pread(fd, expected->actual, expected->size, expected->offset);
    if (size != (ssize_t)expected->size)
        return scratch_printf("bytes in the file from %lld: expected %zu, got %zd",
                              (long long)expected->offset, expected->size, size);
    size_t index = expected->size;
    if (expected->bytes)
        index = find_first_difference(expected->bytes, expected->actual, expected->size);
    if (index == expected->size)
        return NULL;
    return scratch_printf("byte %lld of the file: expected 0x%02x, got 0x%02x",
                          (long long)expected->offset + (long long)index, expected->bytes[index],
                          expected->actual[index]);
}

static const char *compare_file(const struct expectation *expected)
{
    workdir_refresh();
    int fd = open(get_path(expected->name), O_RDONLY);
    if (fd < 0 && expected->file_size == ABSENT && errno == ENOENT)
        return NULL;
    if (fd < 0)
        return scratch_printf("expected to open '%s', got: %s", expected->name, strerror(errno));
    const char *difference =
        expected->file_size == ABSENT
            ? scratch_printf("'%s': expected no such file, got one", expected->name)
            : compare_open_file(fd, expected);
    close(fd);
    return difference;
}

/*
 * This checks what the filesystem has stored, so it retries while the node's caches expire. A
 * lookup can refresh one cache from another, so the last delay exceeds the sum of both timeouts.
 */
static const char *compare_with_retries(struct expectation expected)
{
    static const useconds_t delays_us[] = {600000, 600000, 2500000};
    if (!expected.actual)
        expected.actual = scratch_alloc(expected.size);
    const char *difference = compare_file(&expected);
    for (size_t i = 0; difference && job.nodes > 1 && i < sizeof delays_us / sizeof *delays_us;
         i++) {
        usleep(delays_us[i]);
        difference = compare_file(&expected);
    }
    return difference;
}

/* The highest rank checks the file: rank 0 wrote most of it, and could be reading its own cache. */
static void verify_file(struct expectation expected)
{
    barrier();
    const char *difference = job.rank == job.last ? compare_with_retries(expected) : NULL;
    if (difference)
        fail("%s", difference);
    barrier();
}

const char *find_file_difference(const char *name, const void *bytes, size_t size)
{
    return compare_with_retries(
        (struct expectation){name, (off_t)size, .bytes = bytes, .size = size});
}

void expect_file(const char *name, const void *bytes, size_t size)
{
    verify_file((struct expectation){name, (off_t)size, .bytes = bytes, .size = size});
}

void expect_file_ints(const char *name, const int *values, int count)
{
    expect_file(name, values, (size_t)count * sizeof *values);
}

void expect_file_part(const char *name, off_t offset, const void *bytes, size_t size)
{
    verify_file((struct expectation){name, ANY_SIZE, offset, bytes, .size = size});
}

void expect_file_size(const char *name, off_t size)
{
    verify_file((struct expectation){name, .file_size = size});
}

void expect_no_file(const char *name)
{
    verify_file((struct expectation){name, .file_size = ABSENT});
}

void *read_file_bytes(const char *name, size_t size)
{
    unsigned char *actual = scratch_alloc(size);
    verify_file((struct expectation){name, (off_t)size, .size = size, .actual = actual});
    job_broadcast(actual, (int)size, job.last);
    return actual;
}

static bool files_are_sparse(void)
{
    enum { HOLE = 16 << 20, BLOCK = 512 };
    struct stat status = {0};
    int fd = open(get_path("sparse"), O_WRONLY | O_CREAT, 0600);
    if (!POSIX(fd >= 0))
        return false;
    POSIX(pwrite(fd, "x", 1, HOLE) == 1 && fsync(fd) == 0 && fstat(fd, &status) == 0);
    close(fd);
    return status.st_blocks * BLOCK < HOLE / 2;
}

void require_sparse_files(void)
{
    skip_unless(job.rank != 0 || files_are_sparse(), "holes take up space on this filesystem");
}

struct capabilities {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct sets[2];
};

static void set_capabilities(void *memory)
{
    struct capabilities *capabilities = memory;
    syscall(SYS_capset, &capabilities->header, capabilities->sets);
}

void drop_permission_override(void)
{
    struct capabilities current = {.header.version = _LINUX_CAPABILITY_VERSION_3};
    if (syscall(SYS_capget, &current.header, current.sets) != 0)
        return;
    *(struct capabilities *)scratch_alloc_with_cleanup(sizeof current, set_capabilities) = current;
    current.sets[0].effective &= ~(1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
    set_capabilities(&current);
}
