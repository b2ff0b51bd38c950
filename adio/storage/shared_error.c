/*
 * shared_error.c - a table of the latest write errors, in a file that a user's processes share.
 *
 * A slot is locked for reading from before a flush until its error is published. So a writer that
 * locks it for writing misses no error that the daemon has already given to another process.
 */
#include "adio/storage/shared_error.h"
#include "adio/base/libc_hook.h"
#include "adio/base/poller.h"
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLOT_COUNT = 4093, LOCK_TIMEOUT_MILLISECONDS = 2000 };

struct error_slot {
    uint64_t device, inode;
    uint64_t time; /* of the monotonic clock, which a node's processes share */
    uint64_t handle_id;
    int64_t errnum;
};

static uint64_t get_handle_id(const struct storage *storage)
{
    return storage->unique + (uint64_t)storage->rank;
}

static off_t get_slot_offset(const struct storage *storage)
{
    return (off_t)(storage->local_identity.inode % SLOT_COUNT * sizeof(struct error_slot));
}

static bool lock_slot(int fd, const struct storage *storage, short type)
{
    struct flock lock = {.l_type = type, .l_start = get_slot_offset(storage), .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* Returns a descriptor, or -1. After the timeout it returns one without the lock. */
static int open_table(const struct storage *storage, short lock_type)
{
    char path[48];
    struct stat status;
    (void)snprintf(path, sizeof path, "/dev/shm/brio-write-errors.%u", geteuid());
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_uid != geteuid())) {
        (void)close(fd);
        return -1;
    }
    struct poller poller = {.max_sleep_ns = 100 * NS_PER_MICROSECOND};
    while (fd >= 0 && !lock_slot(fd, storage, lock_type))
        if (poller_pause(&poller) > LOCK_TIMEOUT_MILLISECONDS * NS_PER_MILLISECOND)
            break;
    return fd;
}

/* A child that was forked meanwhile would keep the lock after a mere close. */
static void close_table(int fd, const struct storage *storage)
{
    (void)lock_slot(fd, storage, F_UNLCK);
    (void)close(fd);
}

static bool has_caching_daemon(const struct storage *storage)
{
    return storage->handle.traits & FILESYSTEM_SHARED_ERRORS;
}

static int call_and_publish(struct storage *storage, int (*slot)(struct adio_handle *handle),
                            bool *is_published)
{
    ENTER_INTERNAL_SCOPE();
    int fd = has_caching_daemon(storage) ? open_table(storage, F_RDLCK) : -1;
    int errnum = slot(&storage->handle);
    if (fd < 0)
        return errnum;
    if (errnum) {
        struct error_slot entry = {storage->local_identity.device, storage->local_identity.inode,
                                   clock_nanoseconds(), get_handle_id(storage), errnum};
        *is_published = pwrite(fd, &entry, sizeof entry, get_slot_offset(storage)) == sizeof entry;
    }
    close_table(fd, storage);
    return errnum;
}

int shared_error_call(struct storage *storage, int (*slot)(struct adio_handle *handle))
{
    return call_and_publish(storage, slot, &(bool){false});
}

int shared_error_forward(struct storage *storage, int (*slot)(struct adio_handle *handle))
{
    bool is_published = false;
    int errnum = call_and_publish(storage, slot, &is_published);
    return is_published ? EAGAIN : errnum;
}

void shared_error_subscribe(struct storage *storage)
{
    if (has_caching_daemon(storage) && !storage->errors_collected_at)
        storage->errors_collected_at = clock_nanoseconds();
}

int shared_error_collect(struct storage *storage)
{
    ENTER_INTERNAL_SCOPE();
    struct error_slot entry;
    int fd = storage->errors_collected_at ? open_table(storage, F_WRLCK) : -1;
    if (fd < 0)
        return 0;
    uint64_t since = atomic_exchange(&storage->errors_collected_at, clock_nanoseconds());
    bool is_new = pread(fd, &entry, sizeof entry, get_slot_offset(storage)) == sizeof entry &&
                  entry.device == storage->local_identity.device &&
                  entry.inode == storage->local_identity.inode && entry.time >= since &&
                  entry.handle_id != get_handle_id(storage);
    close_table(fd, storage);
    return is_new ? (int)entry.errnum : 0;
}
