#include "test/faults/inject.h"
#include "test/faults/redirect.h"
#include "test/mpi/harness.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>
#ifdef HAVE_LIBAIO
#include <libaio.h>
#endif
#ifdef HAVE_LIBURING
#include <liburing.h>
#endif

enum point {
    ALLOCATION,
    FILE_CALL,
    TRANSFER, /* can also be short */
    RELEASE,  /* releases a descriptor, a lock or a name */
    THREAD,
    RESOURCE /* asks the kernel for something other than a file's service */
};

enum { SHORT = -1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *file_name;
static const struct fault *fault;
static int call_index, calls;
static bool enabled;
static struct injection injection;
static _Atomic int64_t resource_count;

static bool can_inject(enum point point)
{
    if (!enabled || !fault)
        return false;
    if (fault->effect == FAIL_ALLOCATION)
        return point == ALLOCATION;
    if (fault->effect >= FAIL_THREAD)
        return point == THREAD && fault->effect == FAIL_THREAD;
    if (fault->effect == SHORTEN)
        return point == TRANSFER;
    return point != ALLOCATION && !(fault->is_persistent && point == RELEASE);
}

static int apply_fault(const char *function)
{
    if (injection.count++ == 0)
        injection.function = function;
    if (fault->effect == TRUNCATE_FILE)
        CHECK(truncate(file_name, 0) == 0 || errno == ENOENT);
    if (fault->effect == REMOVE_FILE)
        CHECK(unlink(file_name) == 0 || errno == ENOENT);
    return fault->effect == SHORTEN ? SHORT : fault->errnum;
}

/* Returns 0, SHORT or an errno value, which it also leaves in errno. */
static int inject_at(enum point point, const char *function)
{
    int errnum = 0;
    pthread_mutex_lock(&lock);
    if (can_inject(point)) {
        int call = calls++;
        if (call == call_index || (call > call_index && fault->is_persistent))
            errnum = apply_fault(function + strlen("faulty_"));
    }
    pthread_mutex_unlock(&lock);
    if (errnum > 0)
        errno = errnum;
    return errnum;
}

bool inject_should_fail(enum effect effect, const char *function, bool may_persist)
{
    bool should_fail = false;
    pthread_mutex_lock(&lock);
    if (enabled && fault && fault->effect == effect && (may_persist || !fault->is_persistent))
        should_fail = calls++ == call_index ||
                      (fault->is_persistent && strcmp(function, injection.function) == 0);
    if (should_fail)
        apply_fault(function);
    pthread_mutex_unlock(&lock);
    return should_fail;
}

#define INJECT_AT(point) inject_at(point, __func__)

static size_t shorten_size(size_t size)
{
    return size - size * 2 / 3;
}

/* ---- Memory ---- */

static void *count_allocation(void *memory)
{
    resource_count += memory != NULL;
    return memory;
}

static void *faulty_malloc(size_t size)
{
    return INJECT_AT(ALLOCATION) ? NULL : count_allocation(malloc(size));
}

static void *faulty_calloc(size_t count, size_t size)
{
    return INJECT_AT(ALLOCATION) ? NULL : count_allocation(calloc(count, size));
}

static void *faulty_aligned_alloc(size_t alignment, size_t size)
{
    return INJECT_AT(ALLOCATION) ? NULL : count_allocation(aligned_alloc(alignment, size));
}

static int faulty_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int errnum = INJECT_AT(ALLOCATION) ? ENOMEM : posix_memalign(memory, alignment, size);
    resource_count += errnum == 0;
    return errnum;
}

static void *faulty_realloc(void *memory, size_t size)
{
    if (INJECT_AT(ALLOCATION))
        return NULL;
    return memory ? realloc(memory, size) : count_allocation(malloc(size));
}

static void *faulty_reallocarray(void *memory, size_t count, size_t size)
{
    return faulty_realloc(memory, count * size);
}

static char *faulty_strdup(const char *text)
{
    return INJECT_AT(ALLOCATION) ? NULL : count_allocation(strdup(text));
}

static char *faulty_strndup(const char *text, size_t size)
{
    return INJECT_AT(ALLOCATION) ? NULL : count_allocation(strndup(text, size));
}

static void faulty_free(void *memory)
{
    resource_count -= memory != NULL;
    free(memory);
}

static void *faulty_mmap(void *address, size_t size, int protection, int flags, int fd,
                         off_t offset)
{
    if (INJECT_AT(flags & MAP_ANONYMOUS ? ALLOCATION : RESOURCE))
        return MAP_FAILED;
    void *mapping = mmap(address, size, protection, flags, fd, offset);
    resource_count += mapping != MAP_FAILED && !(flags & MAP_FIXED);
    return mapping;
}

static int faulty_munmap(void *address, size_t size)
{
    resource_count--;
    return munmap(address, size);
}

static void *faulty_shmat(int id, const void *address, int flags)
{
    void *segment = INJECT_AT(RESOURCE) ? MAP_FAILED : shmat(id, address, flags);
    resource_count += segment != MAP_FAILED;
    return segment;
}

static int faulty_shmdt(const void *address)
{
    resource_count--;
    return shmdt(address);
}

/* ---- Calls that fail and do nothing ---- */

#define SIMPLE_CALLS(X)                                                                     \
    X(FILE_CALL, fstat, (int fd, struct stat *status), (fd, status))                        \
    X(FILE_CALL, statfs, (const char *path, struct statfs *status), (path, status))         \
    X(FILE_CALL, fstatfs, (int fd, struct statfs *status), (fd, status))                    \
    X(FILE_CALL, statx,                                                                     \
      (int at, const char *path, int flags, unsigned mask, struct statx *status),           \
      (at, path, flags, mask, status))                                                      \
    X(FILE_CALL, ftruncate, (int fd, off_t size), (fd, size))                               \
    X(FILE_CALL, fallocate, (int fd, int mode, off_t offset, off_t size),                   \
      (fd, mode, offset, size))                                                             \
    X(FILE_CALL, fchmod, (int fd, mode_t mode), (fd, mode))                                 \
    X(RESOURCE, sync_file_range, (int fd, off_t offset, off_t size, unsigned flags),        \
      (fd, offset, size, flags))                                                            \
    X(RESOURCE, madvise, (void *address, size_t size, int advice), (address, size, advice)) \
    X(RESOURCE, shmget, (key_t key, size_t size, int flags), (key, size, flags))

#define DEFINE_SIMPLE(point, name, parameters, arguments) \
    static int faulty_##name parameters                   \
    {                                                     \
        return INJECT_AT(point) ? -1 : name arguments;    \
    }
SIMPLE_CALLS(DEFINE_SIMPLE)

static ssize_t faulty_readlinkat(int at, const char *path, char *target, size_t size)
{
    return INJECT_AT(FILE_CALL) ? -1 : readlinkat(at, path, target, size);
}

static ssize_t faulty_readlink(const char *path, char *target, size_t size)
{
    return faulty_readlinkat(AT_FDCWD, path, target, size);
}

static char *faulty_getcwd(char *path, size_t size)
{
    return INJECT_AT(FILE_CALL) ? NULL : getcwd(path, size);
}

static int faulty_posix_fadvise(int fd, off_t offset, off_t size, int advice)
{
    int errnum = INJECT_AT(RESOURCE);
    return errnum && errnum != EINTR ? errnum : posix_fadvise(fd, offset, size, advice);
}

static int faulty_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                 void *(*run)(void *), void *argument)
{
    return INJECT_AT(THREAD) ? EAGAIN : pthread_create(thread, attributes, run, argument);
}

/* The mode is read even if the caller gave none, which is harmless in every Linux ABI. */
static int faulty_openat(int at, const char *path, int flags, mode_t mode)
{
    return INJECT_AT(FILE_CALL) ? -1 : openat(at, path, flags, mode);
}

static int faulty_open(const char *path, int flags, mode_t mode)
{
    return INJECT_AT(FILE_CALL) ? -1 : open(path, flags, mode);
}

static int faulty_fcntl(int fd, int command, void *argument)
{
    bool unlocks = command == F_OFD_SETLK && ((struct flock *)argument)->l_type == F_UNLCK;
    return INJECT_AT(unlocks ? RELEASE : FILE_CALL) ? -1 : fcntl(fd, command, argument);
}

static int faulty_unlinkat(int at, const char *path, int flags)
{
    int errnum = INJECT_AT(RELEASE);
    if (errnum && errnum != EINTR)
        injection.removal_failed = true;
    return errnum ? -1 : unlinkat(at, path, flags);
}

static int faulty_unlink(const char *path)
{
    return faulty_unlinkat(AT_FDCWD, path, 0);
}

/* ---- Calls whose failure may be the only sign that data was lost ---- */

static void record_data_risk(int fd, int errnum)
{
    struct stat opened;
    struct stat named;
    if (errnum && errnum != EINTR && fstat(fd, &opened) == 0 && stat(file_name, &named) == 0 &&
        opened.st_ino == named.st_ino)
        injection.data_at_risk = true;
    errno = errnum;
}

/* A real one would only make the test slow. */
static int faulty_fsync(int fd)
{
    int errnum = INJECT_AT(FILE_CALL);
    record_data_risk(fd, errnum);
    return errnum ? -1 : 0;
}

/* Linux frees the descriptor whatever close returns. */
static int faulty_close(int fd)
{
    int errnum = INJECT_AT(RELEASE);
    record_data_risk(fd, errnum);
    EQUAL(0, close(fd));
    errno = errnum;
    return errnum ? -1 : 0;
}

/* ---- Transfers ---- */

static ssize_t faulty_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    int errnum = INJECT_AT(TRANSFER);
    return errnum > 0 ? -1 : pwrite(fd, data, errnum ? shorten_size(size) : size, offset);
}

static ssize_t faulty_pread(int fd, void *data, size_t size, off_t offset)
{
    int errnum = INJECT_AT(TRANSFER);
    return errnum > 0 ? -1 : pread(fd, data, errnum ? shorten_size(size) : size, offset);
}

static ssize_t faulty_read(int fd, void *data, size_t size)
{
    int errnum = INJECT_AT(TRANSFER);
    return errnum > 0 ? -1 : read(fd, data, errnum ? shorten_size(size) : size);
}

static ssize_t faulty_process_vm_readv(pid_t process, const struct iovec *local,
                                       unsigned long locals, const struct iovec *remote,
                                       unsigned long remotes, unsigned long flags)
{
    int errnum = INJECT_AT(TRANSFER);
    return errnum > 0 ? -1
                      : process_vm_readv(process, local, errnum ? shorten_size(locals) : locals,
                                         remote, remotes, flags);
}

#ifdef HAVE_LIBURING
static int faulty_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                             struct io_uring_params *parameters)
{
    int errnum = INJECT_AT(RESOURCE);
    return errnum ? -errnum : io_uring_queue_init_params(entries, ring, parameters);
}

/* An entry that must fail instead posts a completion with the error, which needs Linux 5.18. */
static int faulty_io_uring_submit(struct io_uring *ring)
{
    int errnum = INJECT_AT(RESOURCE);
    if (errnum)
        return -errnum;
    struct io_uring_sqe *entry = &ring->sq.sqes[(ring->sq.sqe_tail - 1) & *ring->sq.kring_mask];
    if (ring->sq.sqe_head != ring->sq.sqe_tail && entry->opcode != IORING_OP_NOP)
        errnum = INJECT_AT(TRANSFER);
    if (errnum == SHORT)
        entry->len = (unsigned)shorten_size(entry->len);
    if (errnum > 0)
        *entry = (struct io_uring_sqe){.opcode = IORING_OP_MSG_RING,
                                       .fd = ring->ring_fd,
                                       .len = (unsigned)-errnum,
                                       .off = entry->user_data};
    return io_uring_submit(ring);
}
#endif

#ifdef HAVE_LIBAIO
static _Atomic int aio_errnum;

static int faulty_io_setup(int entries, io_context_t *context)
{
    int errnum = INJECT_AT(RESOURCE);
    return errnum ? -errnum : io_setup(entries, context);
}

/* A block that is to fail moves nothing, and the low bit of its tag marks it. */
static int faulty_io_submit(io_context_t context, long count, struct iocb **blocks)
{
    int errnum = INJECT_AT(RESOURCE);
    if (errnum)
        return -errnum;
    errnum = INJECT_AT(TRANSFER);
    if (errnum)
        blocks[0]->u.c.nbytes = errnum == SHORT ? shorten_size(blocks[0]->u.c.nbytes) : 0;
    if (errnum > 0) {
        blocks[0]->data = (char *)blocks[0]->data + 1;
        aio_errnum = errnum;
    }
    return io_submit(context, count, blocks);
}

static int faulty_io_getevents(io_context_t context, long min_count, long max_count,
                               struct io_event *events, struct timespec *timeout)
{
    int count = io_getevents(context, min_count, max_count, events, timeout);
    for (int i = 0; i < count; i++) {
        if ((uintptr_t)events[i].data % 2) {
            events[i].data = (char *)events[i].data - 1;
            events[i].res = (unsigned long)-(long)aio_errnum;
        }
    }
    return count;
}
#endif

// clang-format off
#define REDIRECT(name) {#name, (void (*)(void))faulty_##name}
#define REDIRECT_SIMPLE(point, name, parameters, arguments) REDIRECT(name),

static const struct redirection redirections[] = {
    SIMPLE_CALLS(REDIRECT_SIMPLE)
    REDIRECT(malloc), REDIRECT(calloc), REDIRECT(aligned_alloc), REDIRECT(posix_memalign),
    REDIRECT(realloc), REDIRECT(reallocarray), REDIRECT(strdup), REDIRECT(strndup), REDIRECT(free),
    REDIRECT(mmap), REDIRECT(munmap), REDIRECT(shmat), REDIRECT(shmdt), REDIRECT(pthread_create),
    REDIRECT(readlink), REDIRECT(unlink),
    REDIRECT(readlinkat), REDIRECT(getcwd), REDIRECT(posix_fadvise), REDIRECT(openat),
    REDIRECT(open), REDIRECT(fcntl), REDIRECT(unlinkat), REDIRECT(fsync), REDIRECT(close),
    REDIRECT(pwrite), REDIRECT(pread), REDIRECT(read), REDIRECT(process_vm_readv),
#ifdef HAVE_LIBURING
    REDIRECT(io_uring_queue_init_params), REDIRECT(io_uring_submit),
#endif
#ifdef HAVE_LIBAIO
    REDIRECT(io_setup), REDIRECT(io_submit), REDIRECT(io_getevents),
#endif
};
// clang-format on

void inject_install(const char *name)
{
    file_name = name;
    CHECK(redirect_imports(redirections, LENGTH(redirections)) > LENGTH(redirections) / 2);
    inject_install_mpi();
}

void inject_prepare(const struct fault *new_fault, int new_call_index)
{
    pthread_mutex_lock(&lock);
    fault = new_fault;
    call_index = new_call_index;
    calls = 0;
    injection = (struct injection){.function = "no call"};
    pthread_mutex_unlock(&lock);
}

void inject_enable(bool on)
{
    pthread_mutex_lock(&lock);
    enabled = on;
    pthread_mutex_unlock(&lock);
}

struct injection inject_get_result(void)
{
    pthread_mutex_lock(&lock);
    struct injection result = injection;
    pthread_mutex_unlock(&lock);
    return result;
}

int64_t inject_count_resources(void)
{
    return resource_count;
}
