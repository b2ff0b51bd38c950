/*
 * uring.c - the io_uring back end. It uses nothing newer than liburing 0.7.
 *
 * The ring is never destroyed, which would interrupt the thread that created it.
 */
#include "adio/queue/backend.h"

#ifdef HAVE_LIBURING
#include "adio/base/mutex.h"
#include <liburing.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct io_uring ring;
static struct mutex completion_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

/* A container may allow creating a ring and reject its use, and old kernels lack IORING_OP_WRITE.
 */
static bool uring_create(void)
{
    struct io_uring_params kernel = {0};
    if (io_uring_queue_init_params(QUEUE_DEPTH, &ring, &kernel) < 0)
        return false;
    if ((kernel.features & IORING_FEAT_RW_CUR_POS) &&
        syscall(__NR_io_uring_enter, ring.ring_fd, 0, 0, 0, NULL, 0) == 0)
        return true;
    io_uring_queue_exit(&ring);
    return false;
}

static bool uring_submit(struct queue_entry *entry, bool writing, const struct io_part *part)
{
    struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);
    if (!sqe)
        return false;
    *sqe = (struct io_uring_sqe){.opcode = writing ? IORING_OP_WRITE : IORING_OP_READ,
                                 .fd = part->fd,
                                 .off = (uint64_t)part->offset,
                                 .addr = (uintptr_t)part->buffer,
                                 .len = (unsigned)part->size,
                                 .user_data = (uintptr_t)entry};
    if (io_uring_submit(&ring) > 0 && *ring.sq.khead == *ring.sq.ktail)
        return true;

    /* The sqe cannot be withdrawn, and must not run later, when its buffer may be freed. */
    *sqe = (struct io_uring_sqe){.opcode = IORING_OP_NOP};
    return false;
}

static void uring_reap(bool wait)
{
    struct io_uring_cqe *cqe;
    if (wait) /* an interruption only ends the sleep early */
        (void)poll(&(struct pollfd){ring.ring_fd, POLLIN, 0}, 1, MAX_WAIT_MILLISECONDS);
    if (!mutex_try_lock(&completion_mutex))
        return;
    for (; io_uring_peek_cqe(&ring, &cqe) == 0; io_uring_cqe_seen(&ring, cqe))
        if (cqe->user_data)
            queue_complete(io_uring_cqe_get_data(cqe), cqe->res);
    mutex_unlock(&completion_mutex);
}

const struct queue_backend uring_backend = {
    .create = uring_create, .submit = uring_submit, .reap = uring_reap};
#else
const struct queue_backend uring_backend = {0};
#endif
