/*
 * example.c - a driver from outside Brio, for any filesystem that keeps POSIX's promises.
 *
 *     cc -shared -fPIC -I PREFIX/include -o example.so example.c
 *     BRIO_DRIVER_PATH=$PWD mpiexec -n 4 brio-conform --driver example DIR
 *
 * It shows each thing that a driver can add: state of its own, a layout (which it only notes in an
 * extended attribute), advice on the next ranges, lists of extents, and finishing later. The slots
 * that it leaves out get the POSIX calls.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <brio_driver.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LAYOUT_ATTRIBUTE "user.example.layout"

enum {
    STEP_BYTES = 1024 * 1024
}; /* the bytes that one call moves if it may leave the rest for later */

struct layout {
    int64_t unit, count;
};

/* Several threads may use a handle at once. */
struct state {
    _Atomic int64_t last_announced;
};

static int example_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    struct state *state = malloc(sizeof *state);
    int error = state ? handle->posix->open(handle, request) : ENOMEM;
    if (error) {
        free(state);
        return error;
    }
    atomic_init(&state->last_announced, -1);
    handle->data = state;
    return 0;
}

static int example_close(struct adio_handle *handle)
{
    free(handle->data);
    return handle->posix->close(handle);
}

static int example_create(const struct adio_handle *handle, const struct adio_open_request *request)
{
    struct layout layout = {handle->hints.unit, handle->hints.count};
    if (layout.unit <= 0 || layout.count <= 0)
        return EOPNOTSUPP;
    int fd = openat(request->name.directory, request->name.path, request->flags | O_CLOEXEC,
                    request->permissions);
    if (fd < 0)
        return errno;

    /* If this is rejected, `describe` finds no layout, and Brio tells the user. */
    (void)fsetxattr(fd, LAYOUT_ATTRIBUTE, &layout, sizeof layout, 0);
    (void)close(fd);
    return 0;
}

static int example_describe(struct adio_handle *handle, struct adio_name name,
                            struct adio_striping *striping)
{
    struct layout layout;
    (void)name;
    if (fgetxattr(handle->fd, LAYOUT_ATTRIBUTE, &layout, sizeof layout) != sizeof layout)
        return ENODATA;
    striping->unit = layout.unit;
    striping->count = (int)layout.count;
    striping->dealing = ADIO_DEAL_CYCLIC;
    return 0;
}

/* Has the kernel start on the first range of a read, unless it was just requested that one. */
static void example_announce(struct adio_handle *handle, const struct adio_ranges *ranges)
{
    struct state *state = handle->data;
    if (!ranges->writing &&
        atomic_exchange(&state->last_announced, ranges->offset) != ranges->offset)
        (void)posix_fadvise(handle->fd, ranges->offset,
                            ranges->length < STEP_BYTES ? ranges->length : STEP_BYTES,
                            POSIX_FADV_WILLNEED);
}

/* Transfers part of an extent, from its byte `skipped` on. Returns the system call's result. */
static ssize_t transfer_part(int fd, const struct adio_request *request,
                             const struct adio_piece *extent, int64_t skipped)
{
    char *buffer = extent->buffer + skipped;
    size_t size =
        extent->size - skipped < STEP_BYTES ? (size_t)(extent->size - skipped) : STEP_BYTES;
    return request->writing ? pwrite(fd, buffer, size, extent->offset + skipped)
                            : pread(fd, buffer, size, extent->offset + skipped);
}

/* Serves as both `start` and `test`, since request->done says where to go on. */
static int example_advance(struct adio_handle *handle, struct adio_request *request)
{
    int64_t pause_offset = request->may_defer ? request->done + STEP_BYTES : INT64_MAX, before = 0;
    for (size_t i = 0; i < request->count; before += request->pieces[i++].size) {
        const struct adio_piece *extent = &request->pieces[i];
        while (request->done < before + extent->size) {
            if (request->done >= pause_offset)
                return EINPROGRESS;
            ssize_t result = transfer_part(handle->fd, request, extent, request->done - before);
            if (result == 0)
                return 0; /* the end of the file */
            if (result < 0 && errno != EINTR)
                return errno;
            request->done += result > 0 ? result : 0;
        }
    }
    return 0;
}

const struct adio_driver brio_driver = {
    .version = BRIO_DRIVER_VERSION,
    .name = "example",
    .open_plan = ADIO_OPEN_GENERIC,
    .capabilities = ADIO_CAP_COHERENT | ADIO_CAP_LOCKS,

    .open = example_open,
    .close = example_close,
    .create = example_create,
    .describe = example_describe,
    .announce = example_announce,
    .start = example_advance,
    .test = example_advance,
};
