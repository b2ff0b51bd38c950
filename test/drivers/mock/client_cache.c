/*
 * client_cache.c - a model of the caches of a client that is not coherent.
 *
 * A node caches one exact byte range of each file, either clean or dirty, as BeeGFS does. Nothing
 * expires by time, so a driver that omits a flush or a refresh fails every time.
 */
#include "test/drivers/mock/state.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SECTOR_SIZE = 512 };

static int64_t get_server_size(int fd)
{
    struct statx status;
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_SIZE, &status) < 0)
        abort();
    return (int64_t)status.stx_size;
}

/* Reopens the file, since `fd` may be read-only. */
static void write_back(struct client *client, int fd)
{
    char path[32];
    if (!client->dirty)
        return;
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    long writable_fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC);
    if (syscall(SYS_pwrite64, writable_fd, client->buffer, client->length, client->start) !=
        client->length) {
        perror("mock: write-back");
        abort();
    }
    syscall(SYS_close, writable_fd);
    client->dirty = false;
}

static void evict_buffer(struct client *client, int fd)
{
    write_back(client, fd);
    client->length = 0;
}

/* A BeeGFS server passes O_DIRECT to its disk, and keeps it for the node's other descriptors. */
static bool is_misaligned(enum kind kind, struct client *client, int open_flags, size_t size,
                          off_t offset)
{
    client->direct_on_server |= kind == BEEGFS && (open_flags & O_DIRECT);
    return client->direct_on_server && (size % SECTOR_SIZE || offset % SECTOR_SIZE);
}

static ssize_t read_cached(struct client *client, int fd, void *buffer, size_t size, off_t offset)
{
    if (offset < client->start || offset - client->start > client->length - (int64_t)size) {
        evict_buffer(client, fd);
        ssize_t length = syscall(SYS_pread64, fd, client->buffer, sizeof client->buffer, offset);
        if (length < 0)
            return syscall(SYS_pread64, fd, buffer, size, offset);
        client->start = offset;
        client->length = length;
        size = size < (size_t)length ? size : (size_t)length;
    }
    memcpy(buffer, client->buffer + (offset - client->start), size);
    return (ssize_t)size;
}

ssize_t client_read(enum kind kind, int fd, int open_flags, void *buffer, size_t size, off_t offset)
{
    struct state *state = state_acquire(fd);
    struct client *client = &state->clients[get_node_index()];
    ssize_t result = -1;
    if (is_misaligned(kind, client, open_flags, size, offset)) {
        errno = EREMOTEIO;
    } else if ((open_flags & O_DIRECT) || size > sizeof client->buffer) {
        write_back(client, fd);
        result = syscall(SYS_pread64, fd, buffer, size, offset);
    } else {
        result = read_cached(client, fd, buffer, size, offset);
    }
    if (result > 0 && client->assumes_zeros &&
        (offset >= client->written_end || offset + result <= client->written_start))
        memset(buffer, 0, (size_t)result);
    state_release(state);
    return result;
}

static void record_write(struct client *client, int64_t start, int64_t end)
{
    if (!client->written_end || start < client->written_start)
        client->written_start = start;
    if (end > client->written_end)
        client->written_end = end;
    if (end > client->file_size)
        client->file_size = end;
}

ssize_t client_write(enum kind kind, int fd, int open_flags, const void *buffer, size_t size,
                     off_t offset)
{
    enum { MAX_BUFFERED_OFFSET = 1 << 30 }; /* so that a write-back cannot fail with EFBIG */
    struct state *state = state_acquire(fd);
    struct client *client = &state->clients[get_node_index()];
    ssize_t result = (ssize_t)size;
    evict_buffer(client, fd);
    if (is_misaligned(kind, client, open_flags, size, offset)) {
        errno = EINVAL;
        result = -1;
    } else if ((open_flags & (O_DIRECT | O_DSYNC)) || !(open_flags & O_ACCMODE) ||
               size > sizeof client->buffer || offset > MAX_BUFFERED_OFFSET) {
        result = syscall(SYS_pwrite64, fd, buffer, size, offset);
    } else {
        memcpy(client->buffer, buffer, size);
        client->start = offset;
        client->length = result;
        client->dirty = true;
    }
    if (result > 0)
        record_write(client, offset, offset + result);
    state_release(state);
    return result;
}

static bool drops_buffer(enum kind kind, enum client_event event)
{
    if (kind == BEEGFS) /* its buffer is not in the page cache */
        return event == CLIENT_OPEN || event == CLIENT_SYNC || event == CLIENT_FORCED_STAT;
    return event == CLIENT_OPEN || event == CLIENT_DONTNEED;
}

int64_t client_handle_event(enum kind kind, int fd, enum client_event event)
{
    struct state *state = state_acquire(fd);
    struct client *client = &state->clients[get_node_index()];
    state->syncs += event == CLIENT_SYNC;
    if (drops_buffer(kind, event))
        evict_buffer(client, fd);
    else if (event == CLIENT_CLOSE || event == CLIENT_SYNC)
        write_back(client, fd);
    int64_t size = get_server_size(fd);
    if (client->dirty && client->start + client->length > size)
        size = client->start + client->length;
    if (event == CLIENT_OPEN)
        client->file_size = size;
    if (mock_filesystems[kind].caches_attributes)
        size = client->file_size;
    state_release(state);
    return size;
}

int client_truncate(enum kind kind, int fd, off_t size)
{
    struct state *state = state_acquire(fd);
    struct client *client = &state->clients[get_node_index()];
    evict_buffer(client, fd);
    client->assumes_zeros = kind == DFUSE && size > 0 && get_server_size(fd) == 0;
    client->written_start = client->written_end = 0;
    int result = (int)syscall(SYS_ftruncate, fd, size);
    if (result == 0)
        client->file_size = size;
    state_release(state);
    return result;
}
