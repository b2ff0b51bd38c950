/* append.c - append lines to a file that other threads, processes and nodes append to. */
#include "adio/report/append.h"
#include "adio/base/libc_hook.h"
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_TIMEOUT_NS (5 * NS_PER_SECOND)

/* Guards the tails, and the fcntl lock, which all threads share and any close(2) releases. */
static struct mutex append_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

int write_string(int fd, const char *text)
{
    for (ssize_t written; *text; text += written)
        if ((written = TEMP_FAILURE_RETRY(write(fd, text, strlen(text)))) <= 0)
            return written ? errno : EIO;
    return 0;
}

/*
 * Returns a descriptor with append_mutex locked, or -1. O_APPEND is not atomic between the clients
 * of a network filesystem, but a lock makes them flush and revalidate the size. A report must not
 * hang the job, so after LOCK_TIMEOUT_NS this proceeds without the fcntl lock.
 */
static int open_and_lock(const char *path, int flags)
{
    struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct poller poller = {.min_sleep_ns = 50 * NS_PER_MICROSECOND,
                            .max_sleep_ns = NS_PER_SECOND / 4};
    int fd = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY, 0666));
    for (uint64_t waited_ns = 0; fd >= 0; waited_ns = poller_pause(&poller)) {
        mutex_lock(&append_mutex);
        int errnum = fcntl(fd, F_SETLK, &whole_file) == 0 ? 0 : errno;
        if ((errnum != EAGAIN && errnum != EACCES) || waited_ns >= LOCK_TIMEOUT_NS) {
            DEBUG_LOG(DEBUG_LOCK, "report lock: path=%s waited_us=%.0f errno=%d", path,
                      (double)waited_ns / 1e3, errnum);
            break;
        }
        mutex_unlock(&append_mutex);
    }
    return fd;
}

int append_line(const char *path, int flags, const char *line, struct line_tail *tail)
{
    struct stat status;
    ENTER_INTERNAL_SCOPE();
    int fd = open_and_lock(path, O_WRONLY | O_APPEND | flags);
    if (fd < 0)
        return errno;
    int errnum = write_string(fd, line);
    if (!errnum && tail) {
        ASSERT(strlen(line) >= LINE_TAIL_BYTES);
        free(tail->path);
        tail->path = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? strdup(path) : NULL;
        tail->offset = lseek(fd, 0, SEEK_CUR) - LINE_TAIL_BYTES;
        memcpy(tail->bytes, line + strlen(line) - LINE_TAIL_BYTES, LINE_TAIL_BYTES);
    }
    errnum = close(fd) < 0 && !errnum ? errno : errnum;
    mutex_unlock(&append_mutex);
    return errnum;
}

bool append_replace_suffix(struct line_tail *shared_tail, const char *suffix)
{
    char current[LINE_TAIL_BYTES];
    ENTER_INTERNAL_SCOPE();
    if (!mutex_try_lock(&append_mutex))
        return false;
    struct line_tail tail = *shared_tail;
    shared_tail->path = NULL;
    mutex_unlock(&append_mutex);
    int fd = tail.path ? open_and_lock(tail.path, O_RDWR | O_NONBLOCK) : -1;
    free(tail.path);
    if (fd < 0)
        return true;
    if (pread(fd, current, sizeof current, tail.offset) == sizeof current &&
        memcmp(current, tail.bytes, sizeof current) == 0 &&
        lseek(fd, tail.offset + LINE_TAIL_BYTES - (off_t)strlen(suffix), SEEK_SET) >= 0)
        (void)write_string(fd, suffix);
    (void)close(fd);
    mutex_unlock(&append_mutex);
    return true;
}
