/* posix.h - the slots and parts that drivers share. */
#ifndef ADIO_POSIX_H
#define ADIO_POSIX_H

#include "adio/base/libc_hook.h"
#include "adio/drivers/request.h"
#include <errno.h>
#include <limits.h>

/* 0, or the errno value of a call that returns a negative number and was not just interrupted. */
#define ERRNO_OF(call)                        \
    __extension__({                           \
        ENTER_INTERNAL_SCOPE();               \
        int errnum_;                          \
        do                                    \
            errnum_ = (call) < 0 ? errno : 0; \
        while (errnum_ == EINTR);             \
        errnum_;                              \
    })

int posix_open(struct adio_handle *handle, const struct adio_open_request *request);
int posix_close(struct adio_handle *handle);
int posix_remove(struct adio_name name);
int posix_start(struct adio_handle *handle, struct adio_request *request);
int posix_test(struct adio_handle *handle, struct adio_request *request);
int posix_size(struct adio_handle *handle, int64_t *size);
int posix_resize(struct adio_handle *handle, int64_t size);
int posix_allocate(struct adio_handle *handle, int64_t size);
int posix_sync(struct adio_handle *handle);
int posix_sync_data(const struct adio_handle *handle); /* does not wait for the times */
int posix_no_op(struct adio_handle *handle);
int posix_lock(struct adio_handle *handle, enum adio_lock how, int64_t offset, int64_t size);

/* The slots of generic.c, which also cope with being forced onto a client that caches. */
int generic_open(struct adio_handle *handle, const struct adio_open_request *request);
int generic_refresh(struct adio_handle *handle);

/* Parts of a table: for all built-in drivers, for most, and for coherent ones. */
#define POSIX_COMMON .version = BRIO_DRIVER_VERSION, .remove = posix_remove, .sync = posix_sync
#define POSIX_BASE POSIX_COMMON, .resize = posix_resize, .allocate = posix_allocate
#define COHERENT_CAPABILITIES (ADIO_CAP_COHERENT | ADIO_CAP_LOCKS | ADIO_CAP_MAPPING)
#define COHERENT_BASE \
    POSIX_BASE, .size = posix_size, .flush = posix_no_op, .refresh = generic_refresh
#define COHERENT_SLOTS                                                             \
    COHERENT_BASE, .capabilities = COHERENT_CAPABILITIES, .open = generic_open,    \
                   .close = posix_close, .start = posix_start, .test = posix_test, \
                   .lock = posix_lock

/* ceph-fuse 16 hangs on a write that ends at INT64_MAX, so a driver fails it with EFBIG. */
bool posix_write_would_hang(const struct adio_handle *handle, const struct adio_request *request);

/* As posix_start, on descriptors of the caller's choice. See struct queue_entry. */
int posix_start_on(struct adio_request *request, int fd, int direct_fd, int direct_alignment);

/* Gives a handle the values that it has before an open. */
void posix_reset(struct adio_handle *handle);

/* As posix_lock, by this command of fcntl. */
int posix_lock_with_command(int command, const struct adio_handle *handle, enum adio_lock how,
                            int64_t offset, int64_t size);

/* Writes the descriptor's name under /proc to `path`, and returns `path`. */
enum { DESCRIPTOR_PATH_SIZE = 32 };
const char *posix_get_descriptor_path(int fd, char path[DESCRIPTOR_PATH_SIZE]);

/* The absolute name of the descriptor's file, after any rename on this node. False if unknown. */
bool posix_get_current_name(int fd, char name[PATH_MAX]);

/* A second descriptor for the open file, with more flags. */
int posix_reopen(const struct adio_handle *handle, int flags, int *fd);

/* Opens handle->direct_fd unless it is open. Returns whether it then is. */
bool posix_open_direct(struct adio_handle *handle);

/* These are optimizations or cleanup, so they ignore failures. */
void posix_advise(const struct adio_handle *handle, int advice);
void posix_reserve(const struct adio_handle *handle, int64_t offset, int64_t size);
void posix_revoke_permissions(const struct adio_handle *handle, mode_t permissions);

int posix_open_name(struct adio_name name, int flags, mode_t permissions, int *fd);
int posix_open_parent(struct adio_name name, int *fd); /* the directory that holds the name */
/* False for a descriptor that a user-space filesystem has made up, or only uses as a name. */
bool posix_is_kernel_file(const struct adio_handle *handle);

bool posix_exists(struct adio_name name);

/* For filesystems whose clients cache names, attributes and data. */
int uncached_open(struct adio_handle *handle, const struct adio_open_request *request,
                  int timeout_milliseconds);

#endif
