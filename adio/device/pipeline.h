/*
 * pipeline.h - access a buffer in device memory through a ring of pinned host buffers.
 *
 * While the caller fills or empties one slot, the GPU copies the others, so the copies overlap the
 * I/O without a thread. Positions count the buffer's packed bytes. A pipeline has one direction,
 * and one caller at a time. Errors are ENOMEM and EFAULT; after one, every call fails.
 */
#ifndef ADIO_DEVICE_PIPELINE_H
#define ADIO_DEVICE_PIPELINE_H

#include "adio/layout/layout.h"

struct pipeline;

/* For `size` bytes of a tiling whose offset x is at address base + x. NULL if out of memory. */
struct pipeline *pipeline_create(const struct tiling *memory, uintptr_t base, int64_t size);
void pipeline_free(struct pipeline *pipeline);

/*
 * Must precede the other calls. If `is_blocking`, it waits for the work on the default stream of
 * each device that holds part of the buffer. Otherwise the pipeline avoids waiting for kernels.
 */
int pipeline_start(struct pipeline *pipeline, bool is_blocking);

/*
 * Names memory that stays mapped until device_unpin(address). Long loads and stores whose host side
 * lies in it pin it, and then bypass the slots.
 */
void pipeline_allow_pinning(struct pipeline *pipeline, void *address, size_t size);

int pipeline_load(struct pipeline *pipeline, int64_t position, int64_t size,
                  struct copy_endpoint target);

/* Each byte is stored once. All are on the device after the last, or after pipeline_flush. */
int pipeline_store(struct pipeline *pipeline, int64_t position, int64_t size,
                   struct copy_endpoint source);

/*
 * Returns the slot memory for a prefix of the range, and sets *size to the prefix's length. It is
 * valid until the next call. For a load it holds the data. For a store the caller fills it and
 * passes it to pipeline_store, which then copies nothing on the host. Returns NULL if the pipeline
 * has no slot to lend, or has failed; pipeline_load and pipeline_store then work, or report that.
 */
char *pipeline_borrow_slot(struct pipeline *pipeline, bool to_device, int64_t position,
                           int64_t *size);

/* Waits for all copies, and returns the slots to the pool. Loads or stores may follow. */
int pipeline_flush(struct pipeline *pipeline);

/* After EFAULT: the cause, such as the runtime and its error code. */
const char *pipeline_get_failure(const struct pipeline *pipeline);

#endif
