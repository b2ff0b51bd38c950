/*
 * kernels.h - the inner loops of copying, in the widest instructions that the processor has.
 *
 * No kernel loads or stores a byte outside its extents. Source and target do not overlap.
 */
#ifndef ADIO_LAYOUT_KERNELS_H
#define ADIO_LAYOUT_KERNELS_H

#include "adio/layout/layout.h"

enum {
    LINE = 64,                      /* bytes in a cache line */
    MIN_STREAMED_EXTENT_BYTES = 512 /* a shorter one has too few whole cache lines */
};

/* Whether extents gain from streaming stores when they are stored contiguously from `to` on. */
static inline bool can_stream_contiguously(const char *to, int64_t length)
{
    return length >= LINE && ((uintptr_t)to | (uintptr_t)length) % 16 == 0;
}

/* `count` extents of `length` bytes, evenly spaced on both sides. */
struct strided_copy {
    char *to;
    const char *from;
    int64_t to_stride, from_stride;
    int64_t length, count;
};

/* Extent i is at address base + offsets[i], and has starts[i + 1] - starts[i] bytes. */
struct extent_list {
    uintptr_t base;
    const int64_t *offsets, *starts;
    size_t count;
};

struct kernels {
    void (*copy)(const struct strided_copy *copy);
    /* Whole cache lines bypass the cache. kernels_fence must follow. */
    void (*stream)(const struct strided_copy *copy);
    void (*gather)(const struct extent_list *list, char *packed);
    void (*scatter)(const struct extent_list *list, const char *packed);
    /* Gathers or scatters runs whose offset x is at address base + x. Returns their bytes. */
    int64_t (*copy_runs)(const struct run *runs, size_t count, uintptr_t base, char *packed,
                         bool gathering);
    /* Reverses each `width` bytes (2, 4, 8 or 16). kernels_fence must follow COPY_STREAMING. */
    void (*swap)(char *to, const char *from, int64_t size, int width, enum copy_mode mode);
};

/* The best set for this processor. It is a variable so that tests can run the portable one too. */
extern const struct kernels *kernels;
extern const struct kernels portable_kernels;

/* Orders streaming stores before any later store that signals their completion. */
void kernels_fence(void);

/* Addresses are computed as integers until they are used: see struct copy_endpoint. */
static inline char *compute_address(uintptr_t base, int64_t offset)
{
    return (char *)(base + (uintptr_t)offset);
}

#endif
