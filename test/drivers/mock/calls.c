/* calls.c - the C library's calls that the mock replaces. */
#undef _FORTIFY_SOURCE
#include "test/drivers/mock/state.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Reads an argument that the caller may not have given, which is harmless in every Linux ABI. */
#define LAST_ARGUMENT(before, type)        \
    __extension__({                        \
        va_list list_;                     \
        va_start(list_, before);           \
        type value_ = va_arg(list_, type); \
        va_end(list_);                     \
        value_;                            \
    })

struct descriptor {
    int open_flags;
    bool no_expand;       /* Lustre's LU_LADVISE_LOCKNOEXPAND */
    int64_t refused_size; /* Lustre reports the size of a fallocate that the servers rejected */
};

static struct descriptor *get_descriptor(int fd)
{
    static struct descriptor descriptors[1 << 16];
    return &descriptors[(size_t)fd % (sizeof descriptors / sizeof *descriptors)];
}

/* NO_KIND unless the descriptor's filesystem has a client cache in the model. */
static enum kind get_caching_kind(int fd)
{
    enum kind kind = find_mock(fd).kind;
    return mock_filesystems[kind].caches_data ? kind : NO_KIND;
}

static void send_event(int fd, enum client_event event)
{
    enum kind kind = get_caching_kind(fd);
    if (kind)
        (void)client_handle_event(kind, fd, event);
}

static int convert_result(int error)
{
    errno = error ? error : errno;
    return error ? -1 : 0;
}

static void set_magic(enum kind kind, struct statfs *answer)
{
    if (mock_filesystems[kind].magic)
        answer->f_type = mock_filesystems[kind].magic;
}

int statfs(const char *path, struct statfs *answer)
{
    char resolved[PATH_MAX];
    int result = REAL(statfs)(path, answer);
    if (result == 0 && realpath(path, resolved))
        set_magic(find_mock_by_path(resolved).kind, answer);
    return result;
}

int fstatfs(int fd, struct statfs *answer)
{
    enum kind kind = find_mock(fd).kind;
    int result = REAL(fstatfs)(fd, answer);
    if (result == 0)
        set_magic(kind, answer);
    return result;
}

/* Lustre asks every object for its size. */
static void record_glimpse(int fd)
{
    struct state *state = state_acquire(fd);
    state->glimpses += state->count;
    state_release(state);
}

int fstat(int fd, struct stat *status)
{
    enum kind kind = find_mock(fd).kind;
    int result = REAL(fstat)(fd, status);
    if (result < 0 || !kind)
        return result;
    if (mock_filesystems[kind].block_size)
        status->st_blksize = mock_filesystems[kind].block_size;
    if (mock_filesystems[kind].caches_data)
        status->st_size = client_handle_event(kind, fd, CLIENT_STAT);
    if (kind == LUSTRE && S_ISREG(status->st_mode))
        record_glimpse(fd);
    if (kind == LUSTRE && get_descriptor(fd)->refused_size > status->st_size)
        status->st_size = get_descriptor(fd)->refused_size;
    return 0;
}

static bool names_emulated_descriptor(const char *path)
{
    static const char prefix[] = "/proc/self/fd/";
    return strncmp(path, prefix, strlen(prefix)) == 0 &&
           find_mock((int)strtol(path + strlen(prefix), NULL, 10)).kind == USERSPACE;
}

int stat(const char *path, struct stat *status)
{
    return names_emulated_descriptor(path) ? convert_result(ENOENT) : REAL(stat)(path, status);
}

/* Cached attributes have an old ctime, so that they never suggest a recent change. */
int statx(int fd, const char *path, int flags, unsigned mask, struct statx *status)
{
    if (!*path && find_mock(fd).kind == USERSPACE)
        return convert_result(EBADF);
    enum kind kind = *path ? NO_KIND : get_caching_kind(fd);
    enum client_event event = flags & AT_STATX_FORCE_SYNC ? CLIENT_FORCED_STAT : CLIENT_STAT;
    int64_t size = kind ? client_handle_event(kind, fd, event) : 0;
    int result = REAL(statx)(fd, path, flags, mask, status);
    if (result == 0 && kind)
        status->stx_size = (uint64_t)size;
    if (result == 0 && mock_filesystems[kind].caches_attributes)
        status->stx_ctime = (struct statx_timestamp){.tv_sec = 1};
    return result;
}

FILE *setmntent(const char *name, const char *mode)
{
    const char *top = getenv("MOCK");
    FILE *real = REAL(setmntent)(name, mode);
    FILE *table = real && top && strstr(name, "/mounts") ? tmpfile() : NULL;
    if (!table)
        return real;
    for (int c; (c = getc(real)) != EOF;)
        putc(c, table);
    endmntent(real);
    for (enum kind kind = LUSTRE; kind < KIND_COUNT; kind++)
        fprintf(table, "server:/mock %s/%s %s rw,flock 0 0\n", top,
                mock_filesystems[kind].directory, mock_filesystems[kind].mount_type);
    fprintf(table, "mock %s/lustre-old lustre rw,localflock 0 0\n", top);
    fprintf(table, "mock %s/lustre-refusing lustre rw,localflock 0 0\n", top);
    rewind(table);
    return table;
}

/* Lustre's files under /proc are below $MOCK instead. */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *matches)
{
    char redirected[PATH_MAX];
    snprintf(redirected, sizeof redirected, "%s%s",
             strstr(pattern, "/proc/fs/lustre/") == pattern ? getenv("MOCK") : "", pattern);
    return REAL(glob)(redirected, flags, on_error, matches);
}

/* Opening a Lustre file for writing gives it objects, unless O_NOCTTY and O_ASYNC delay that. */
static void record_open(int fd, const char *path, int flags, bool is_new)
{
    char copy[PATH_MAX];
    enum kind kind = find_mock(fd).kind;
    *get_descriptor(fd) = (struct descriptor){.open_flags = flags};
    if (kind && is_new)
        state_remove(fd);
    if (!(flags & O_PATH) && strncmp(path, "/proc/", 6) != 0) /* a reopen looks up no name */
        send_event(fd, CLIENT_OPEN);
    if (kind != LUSTRE || (flags & O_ACCMODE) == O_RDONLY || (flags & 0x2100) == 0x2100)
        return;
    snprintf(copy, sizeof copy, "%s", path);
    int directory = REAL(open)(dirname(copy), O_PATH | O_CLOEXEC);
    lustre_apply_default_layout(fd, directory >= 0 ? directory : fd);
    if (directory >= 0)
        close(directory);
}

int open(const char *path, int flags, ...)
{
    if (names_emulated_descriptor(path))
        return convert_result(ENOENT);
    bool is_new = (flags & O_CREAT) && access(path, F_OK) != 0;
    int fd = REAL(open)(path, flags & ~O_DIRECT, LAST_ARGUMENT(flags, mode_t));
    if (fd < 0)
        return fd;

    /* The model, and not the underlying disk, decides which alignment O_DIRECT needs. */
    enum kind kind = get_caching_kind(fd);
    if ((flags & O_DIRECT) && (kind == AFS || (!kind && find_mock(fd).kind != LUSTRE &&
                                               REAL(fcntl)(fd, F_SETFL, flags) < 0))) {
        close(fd);
        return convert_result(EINVAL);
    }
    record_open(fd, path, flags, is_new);
    return fd;
}

int close(int fd)
{
    int saved_errno = errno;
    if (fd >= 0 && (get_descriptor(fd)->open_flags & O_ACCMODE)) {
        send_event(fd, CLIENT_CLOSE);
        *get_descriptor(fd) = (struct descriptor){0};
    }
    errno = saved_errno;
    return REAL(close)(fd);
}

int fsync(int fd)
{
    send_event(fd, CLIENT_SYNC);
    return REAL(fsync)(fd);
}

/* The model has no disk, so the underlying one need not be waited for. */
int fdatasync(int fd)
{
    send_event(fd, CLIENT_SYNC);
    return get_caching_kind(fd) ? 0 : REAL(fdatasync)(fd);
}

int posix_fadvise(int fd, off_t offset, off_t size, int advice)
{
    if (advice == POSIX_FADV_DONTNEED)
        send_event(fd, CLIENT_DONTNEED);
    return get_caching_kind(fd) ? 0 : REAL(posix_fadvise)(fd, offset, size, advice);
}

int ftruncate(int fd, off_t size)
{
    enum kind kind = get_caching_kind(fd);
    return kind ? client_truncate(kind, fd, size) : REAL(ftruncate)(fd, size);
}

int mkdir(const char *path, mode_t mode)
{
    int result = REAL(mkdir)(path, mode), fd = result ? -1 : REAL(open)(path, O_PATH | O_CLOEXEC);
    if (fd >= 0) {
        record_open(fd, path, O_RDONLY, true);
        close(fd);
    }
    return result;
}

static bool is_directory(int fd)
{
    struct stat status;
    return REAL(fstat)(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A Lustre directory without a layout shows that of the top directory. */
static struct state *acquire_layout_state(int fd)
{
    char path[PATH_MAX];
    struct state *state = state_acquire(fd);
    if (state->layout_size || !is_directory(fd))
        return state;
    state_release(state);
    snprintf(path, sizeof path, "%s/lustre", getenv("MOCK"));
    int top = REAL(open)(path, O_PATH | O_CLOEXEC);
    state = state_acquire(top);
    close(top);
    return state;
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t room)
{
    struct mock mount = find_mock(fd);
    if (mount.kind != LUSTRE || strcmp(name, "lustre.lov") != 0)
        return REAL(fgetxattr)(fd, name, value, room);
    struct state *state = acquire_layout_state(fd);
    size_t size = state->layout_size;
    int error = mount.refusing ? EPERM : !size ? ENODATA : size > room ? ERANGE : 0;
    if (!error)
        memcpy(value, state->layout, size);
    state_release(state);
    return error ? convert_result(error) : (ssize_t)size;
}

/* The log has the request without its first field, which is the name's address. */
static int beegfs_create(int directory, const char *request)
{
    const char *name = (const char *)(uintptr_t)get_field(request, 0, 8);
    uint64_t targets = get_field(request, 12, 4), chunk = get_field(request, 16, 4);
    if (strchr(name, '/') || (chunk && (chunk < 65536 || (chunk & (chunk - 1)))))
        return EINVAL;
    int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, (mode_t)get_field(request, 8, 4));
    if (fd < 0)
        return errno;
    state_remove(fd);
    struct state *state = state_acquire(fd);
    state_log(state, "create", request + 8, 12);
    state->unit = (int64_t)chunk;
    state->count = targets < TARGETS ? (int)targets : TARGETS;
    state_release(state);
    close(fd);
    return 0;
}

static int beegfs_get_pattern(int fd, void *answer)
{
    struct state *state = state_acquire(fd);
    put_field(answer, 0, 4, 1);
    put_field(answer, 4, 4, state->unit ? (uint64_t)state->unit : 512 << 10);
    put_field(answer, 8, 2, state->count ? (uint64_t)state->count : TARGETS);
    state_release(state);
    return 0;
}

static int special_ioctl(struct mock mount, int fd, unsigned long number, void *argument)
{
    if (mount.kind == LUSTRE && number == 0x802066fa)
        return lustre_advise(mount, fd, argument, &get_descriptor(fd)->no_expand);
    if (mount.kind == LUSTRE && number == 0x4008669a)
        return lustre_set_layout(mount, fd, argument);
    if (mount.refusing)
        return ENOTTY;
    if (mount.kind == LUSTRE && number == 0x800866a8 && is_directory(fd) &&
        get_field(argument, 0, 4) == 0) {
        put_field(argument, 0, 4, TARGETS);
        return 0;
    }
    if (mount.kind == BEEGFS && number == 0x4018661b && is_directory(fd))
        return beegfs_create(fd, argument);
    if (mount.kind == BEEGFS && number == 0x800c6619 && !is_directory(fd))
        return beegfs_get_pattern(fd, argument);
    return ENOTTY;
}

int ioctl(int fd, unsigned long number, ...)
{
    void *argument = LAST_ARGUMENT(number, void *);
    struct mock mount = find_mock(fd);
    return mount.kind ? convert_result(special_ioctl(mount, fd, number, argument))
                      : REAL(ioctl)(fd, number, argument);
}

/* IBM warns that a descriptor's lock can make a GPFS node fail. */
static void record_lock(struct mock mount, int fd, bool classic)
{
    if (mount.kind == GPFS && !classic) {
        fputs("mock: F_OFD_SETLK on GPFS\n", stderr);
        abort();
    }
    struct state *state = state_acquire(fd);
    state->fcntl_locks++;
    state_release(state);
}

int fcntl(int fd, int command, ...)
{
    bool classic = command == F_SETLK || command == F_SETLKW;
    if (classic || command == F_OFD_SETLK || command == F_OFD_SETLKW) {
        struct mock mount = find_mock(fd);
        if (mount.kind)
            record_lock(mount, fd, classic);
        if (mount.kind == BEEGFS || (mount.kind == LUSTRE && mount.old))
            return 0; /* these locks reach no other node, which is as bad as excluding nobody */
    }
    return REAL(fcntl)(fd, command, LAST_ARGUMENT(command, void *));
}

int fallocate(int fd, int mode, off_t offset, off_t size)
{
    struct mock mount = find_mock(fd);
    bool servers_refuse = mount.kind == LUSTRE && (mount.old_servers || mount.refusing);
    if (servers_refuse && !(mode & FALLOC_FL_KEEP_SIZE))
        get_descriptor(fd)->refused_size = offset + size;
    return servers_refuse || get_caching_kind(fd) ? convert_result(EOPNOTSUPP)
                                                  : REAL(fallocate)(fd, mode, offset, size);
}

/*
 * Returns an errno value. A descriptor that delayed a Lustre file's objects cannot write. Neither
 * the MDT nor an old OST grants a lock without expansion.
 */
static int record_access(int fd, off_t offset, size_t size, bool writing)
{
    struct mock mount = find_mock(fd);
    enum kind kind = mount.kind;
    if (kind != LUSTRE && kind != GPFS)
        return 0;
    struct state *state = state_acquire(fd);
    int error = kind == LUSTRE && writing && !state->layout_size ? EBADF : 0;
    bool no_expand = get_descriptor(fd)->no_expand;
    if (no_expand && (mount.old_servers || offset < state->mdt_bytes))
        error = EOPNOTSUPP;
    const struct extent_lock *declared = &state->declared[get_node_index()];
    state->undeclared_accesses +=
        declared->end && (offset < declared->start || offset + (int64_t)size > declared->end);
    state->unexpanded_accesses += no_expand;
    bool is_direct = kind == LUSTRE && (get_descriptor(fd)->open_flags & O_DIRECT);
    if (is_direct && mount.old && (offset | (off_t)size) % 4096)
        error = EINVAL;
    if (!error && writing) {
        state->direct_writes += is_direct;
        state->cached_writes += !is_direct;
        state->page_reads +=
            !is_direct && (offset | (off_t)size) % 4096 && offset < lseek(fd, 0, SEEK_END);
    }
    if (!error)
        locks_acquire(state, kind, offset, (int64_t)size, writing,
                      is_direct   ? LOCK_ON_SERVER
                      : no_expand ? LOCK_EXACT
                                  : LOCK_WIDENED);
    state_release(state);
    return convert_result(error);
}

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    enum kind kind = get_caching_kind(fd);
    if (kind)
        return client_read(kind, fd, get_descriptor(fd)->open_flags, buffer, size, offset);
    return record_access(fd, offset, size, false) ? -1 : REAL(pread)(fd, buffer, size, offset);
}

ssize_t pwrite(int fd, const void *buffer, size_t size, off_t offset)
{
    enum kind kind = get_caching_kind(fd);
    if (kind)
        return client_write(kind, fd, get_descriptor(fd)->open_flags, buffer, size, offset);
    return record_access(fd, offset, size, true) ? -1 : REAL(pwrite)(fd, buffer, size, offset);
}

ssize_t pwritev(int fd, const struct iovec *vectors, int count, off_t offset)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += vectors[i].iov_len;
    return record_access(fd, offset, size, true) ? -1 : REAL(pwritev)(fd, vectors, count, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
