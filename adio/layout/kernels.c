/*
 * kernels.c - the inner loops of copying.
 *
 * Each loop is written once, over generic vectors, and compiled once for each instruction set. An
 * extent of any length is copied by a few overlapping fixed-size loads and stores.
 */
#include "adio/layout/kernels.h"
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum {
    HALF = 16,               /* bytes in a vector that every processor has */
    VECTOR = 32,             /* and in a wide one */
    PREFETCH_DISTANCE = 2048 /* bytes between a prefetch and its use */
};

typedef uint8_t half_vector __attribute__((vector_size(HALF)));
typedef uint8_t vector __attribute__((vector_size(VECTOR)));

/*
 * `width` is a constant of at most a cache line. The compiler would split a wide memcpy in two.
 * Here and below a line is loaded whole before any of it is stored: a load waits for an earlier
 * store at the same offset in another page, which halves the speed for malloc's addresses.
 */
INLINE void copy_fixed(char *to, const char *from, int64_t width, bool wide)
{
#ifdef __aarch64__
    /* A wide vector is two NEON registers, which one instruction loads or stores. */
    if (wide && width >= VECTOR) {
        const uint8_t *source = (const uint8_t *)from;
        uint8x16_t halves[LINE / HALF];
#pragma GCC unroll 4
        for (int i = 0; i < width / HALF; i++)
            halves[i] = vld1q_u8(source + i * HALF);
#pragma GCC unroll 4
        for (int i = 0; i < width / HALF; i++)
            vst1q_u8((uint8_t *)to + i * HALF, halves[i]);
        return;
    }
#endif
    typedef vector unaligned __attribute__((aligned(1), may_alias));
    if (wide && width >= VECTOR) {
        vector first = *(const unaligned *)from;
        vector last = *(const unaligned *)(from + width - VECTOR);
        *(unaligned *)to = first;
        if (width > VECTOR)
            *(unaligned *)(to + VECTOR) = last;
    } else {
        memcpy(to, from, (size_t)width);
    }
}

/* For a length from `width` to four times that, with no branch to mispredict. */
INLINE void copy_four(char *to, const char *from, int64_t length, int64_t width, bool wide)
{
    int64_t last = length - width;
    int64_t second = last < width ? last : width;
    const int64_t offsets[] = {0, second, last - second, last};
    char values[4][VECTOR];

#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        copy_fixed(values[i], from + offsets[i], width, wide);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        copy_fixed(to + offsets[i], values[i], width, wide);
}

/*
 * For a length above two lines. The C library may use `rep movsb`, which on some processors is
 * several times slower when the two sides are aligned differently.
 */
INLINE void copy_long(char *to, const char *from, int64_t length, bool wide)
{
    if (!wide) {
        memcpy(to, from, (size_t)length);
        return;
    }
    copy_fixed(to, from, VECTOR, wide);
    for (int64_t i = VECTOR - (int64_t)((uintptr_t)to % VECTOR); i < length - LINE; i += LINE)
        copy_fixed(to + i, from + i, LINE, wide);
    copy_fixed(to + length - LINE, from + length - LINE, LINE, wide);
}

INLINE void copy_any(char *to, const char *from, int64_t length, bool wide)
{
    if (length > 4 * VECTOR)
        copy_long(to, from, length, wide);
    else if (length >= VECTOR)
        copy_four(to, from, length, VECTOR, wide);
    else if (length >= 8)
        copy_four(to, from, length, 8, wide);
    else if (length >= 2)
        copy_four(to, from, length, 2, wide);
    else if (length == 1)
        *to = *from;
}

/* Extents of `head` bytes and up to `tail` more, both constants. */
INLINE void copy_short(struct strided_copy c, int64_t head, int64_t tail, bool wide)
{
    int64_t rest = c.length - tail;
#pragma GCC unroll 4
    for (int64_t i = 0; i < c.count; i++) {
        char *to = c.to + i * c.to_stride;
        const char *from = c.from + i * c.from_stride;
        copy_fixed(to, from, head, wide);
        copy_fixed(to + rest, from + rest, tail, wide);
    }
}

INLINE void copy_body(struct strided_copy c, bool wide)
{
    /* Each row serves the lengths above the row before it, which are at least its head. */
#define UP_TO(head, tail)                \
    if (c.length <= (head) + (tail)) {   \
        copy_short(c, head, tail, wide); \
        return;                          \
    }
    if (c.length == 0)
        return;
    UP_TO(1, 0)
    UP_TO(2, 0)
    UP_TO(2, 1)
    UP_TO(4, 0)
    if (c.length < 8) {
        UP_TO(4, 4)
    }
    UP_TO(8, 0)
    if (c.length < 16) {
        UP_TO(8, 8)
    }
    UP_TO(16, 0)
    if (c.length < 32) {
        UP_TO(16, 16)
    }
    UP_TO(32, 0)
    UP_TO(32, 8)
    UP_TO(32, 32)
    UP_TO(64, 32)
    UP_TO(64, 64)
#undef UP_TO
    for (int64_t i = 0; i < c.count; i++)
        copy_long(c.to + i * c.to_stride, c.from + i * c.from_stride, c.length, wide);
}

/* A streaming store needs 16-byte alignment, and bypasses the cache if the processor can. */
INLINE void store_half(char *to, half_vector value, bool streaming)
{
#ifdef __x86_64__
    if (streaming) {
        _mm_stream_si128((__m128i *)(void *)to, (__m128i)value);
        return;
    }
#endif
    (void)streaming;
    memcpy(to, &value, HALF);
}

/* Loads half a vector, and may reverse each `width` bytes of it. */
typedef half_vector loader(const char *from, int width);

INLINE half_vector load_half(const char *from, int width)
{
    half_vector value;
    (void)width;
    memcpy(&value, from, HALF);
    return value;
}

INLINE void copy_line(char *to, const char *from, loader *load, int width, bool streaming)
{
    half_vector halves[LINE / HALF];
#pragma GCC unroll 4
    for (int i = 0; i < LINE / HALF; i++)
        halves[i] = load(from + i * HALF, width);
#pragma GCC unroll 4
    for (int i = 0; i < LINE / HALF; i++)
        store_half(to + i * HALF, halves[i], streaming);
}

INLINE int64_t get_line_padding(const char *address)
{
    return (int64_t)(-(uintptr_t)address % LINE);
}

/* A line that is stored only in part must be fetched, so those at the ends go through the cache. */
INLINE void stream_extent(char *to, const char *from, int64_t length, bool wide)
{
    int64_t done = get_line_padding(to);
    copy_any(to, from, done, wide);
    for (; done + LINE <= length; done += LINE)
        copy_line(to + done, from + done, load_half, 1, true);
    copy_any(to + done, from + done, length - done, wide);
}

/* The processor combines adjacent streaming stores, so extents need not be whole lines. */
INLINE void stream_contiguous(struct strided_copy c)
{
    for (int64_t i = 0; i < c.count; i++)
        for (int64_t done = 0; done < c.length; done += HALF)
            store_half(c.to + i * c.length + done, load_half(c.from + i * c.from_stride + done, 1),
                       true);
}

INLINE void stream_extents(struct strided_copy c, bool wide)
{
    int64_t ahead = c.count > 1 ? (PREFETCH_DISTANCE / c.length + 2) * c.to_stride : 0;
    for (int64_t i = 0; i < c.count; i++) {
        char *to = c.to + i * c.to_stride;
        if (ahead && get_line_padding(to + ahead))
            __builtin_prefetch(to + ahead, 1);
        if (ahead && get_line_padding(to + ahead + c.length))
            __builtin_prefetch(to + ahead + c.length, 1);
        stream_extent(to, c.from + i * c.from_stride, c.length, wide);
    }
}

/* Returns false if the extents are better stored through the cache. */
INLINE bool stream_body(struct strided_copy c, bool wide)
{
    if (c.count > 1 && c.to_stride == c.length && can_stream_contiguously(c.to, c.length))
        stream_contiguous(c);
    else if (c.length >= MIN_STREAMED_EXTENT_BYTES)
        stream_extents(c, wide);
    else
        return false;
    return true;
}

INLINE void list_body(struct extent_list list, char *packed, bool gathering, bool wide)
{
    for (size_t i = 0; i < list.count; i++) {
        char *extent = compute_address(list.base, list.offsets[i]);
        __builtin_prefetch(compute_address((uintptr_t)packed, PREFETCH_DISTANCE));
        int64_t length = list.starts[i + 1] - list.starts[i];
        copy_any(gathering ? packed : extent, gathering ? extent : packed, length, wide);
        packed += length;
    }
}

/* Irregular data has an extent or two in each run, too few to pay for the choice of a loop. */
INLINE int64_t runs_body(const struct run *runs, size_t count, uintptr_t base, char *packed,
                         bool gathering, bool wide, void (*copy)(const struct strided_copy *))
{
    enum { MIN_LOOP_COUNT = 4 };
    const char *start = packed;
    for (const struct run *next = runs; next < runs + count; next++) {
        const struct run run = *next; /* a copy, which the stores cannot alias */
        char *first = compute_address(base, run.offset);
        if (run.count >= MIN_LOOP_COUNT) {
            copy(gathering ? &(struct strided_copy){packed, first, run.length, run.stride,
                                                    run.length, run.count}
                           : &(struct strided_copy){first, packed, run.stride, run.length,
                                                    run.length, run.count});
            packed += run.count * run.length;
            continue;
        }
        for (int64_t i = 0; i < run.count; i++, packed += run.length) {
            char *extent = compute_address((uintptr_t)first, i * run.stride);
            copy_any(gathering ? packed : extent, gathering ? extent : packed, run.length, wide);
        }
    }
    return packed - start;
}

/* `width` is a constant. */
INLINE void swap_item(char *to, const char *from, int width)
{
    uint64_t low = 0;
    uint64_t high = 0;
    int part = width < 8 ? width : 8;

    memcpy(&low, from, (size_t)part);
    memcpy(&high, from + width - part, (size_t)part);
    low = __builtin_bswap64(low);
    high = __builtin_bswap64(high);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    low >>= 64 - 8 * part;
    high >>= 64 - 8 * part;
#else
    low <<= 64 - 8 * part;
    high <<= 64 - 8 * part;
#endif
    memcpy(to, &high, (size_t)part);
    memcpy(to + width - part, &low, (size_t)part);
}

INLINE half_vector swap_half(const char *from, int width)
{
    char items[HALF];
#pragma GCC unroll 8
    for (int i = 0; i < HALF; i += width)
        swap_item(items + i, from + i, width);
    return load_half(items, width);
}

INLINE void swap_width(char *to, const char *from, int64_t size, int width, enum copy_mode mode,
                       loader *swap)
{
    bool streaming = mode == COPY_STREAMING && (uintptr_t)to % (unsigned)width == 0;
    int64_t done = 0;

    for (; streaming && done < size && get_line_padding(to + done); done += width)
        swap_item(to + done, from + done, width);
    for (; done + LINE <= size; done += LINE)
        copy_line(to + done, from + done, swap, width, streaming);
    for (; done < size; done += width)
        swap_item(to + done, from + done, width);
}

INLINE void swap_body(char *to, const char *from, int64_t size, int width, enum copy_mode mode,
                      loader *swap)
{
    if (width == 2)
        swap_width(to, from, size, 2, mode, swap);
    else if (width == 4)
        swap_width(to, from, size, 4, mode, swap);
    else if (width == 8)
        swap_width(to, from, size, 8, mode, swap);
    else
        swap_width(to, from, size, 16, mode, swap);
}

#define DEFINE_KERNELS(set, attribute, wide, swapper)                                           \
    __attribute__((attribute)) static void set##_copy(const struct strided_copy *copy)          \
    {                                                                                           \
        copy_body(*copy, wide);                                                                 \
    }                                                                                           \
    __attribute__((attribute)) static void set##_stream(const struct strided_copy *copy)        \
    {                                                                                           \
        if (!stream_body(*copy, wide))                                                          \
            set##_copy(copy);                                                                   \
    }                                                                                           \
    __attribute__((attribute)) static void set##_gather(const struct extent_list *list,         \
                                                        char *packed)                           \
    {                                                                                           \
        list_body(*list, packed, true, wide);                                                   \
    }                                                                                           \
    __attribute__((attribute)) static void set##_scatter(const struct extent_list *list,        \
                                                         const char *packed)                    \
    {                                                                                           \
        list_body(*list, (char *)packed, false, wide);                                          \
    }                                                                                           \
    __attribute__((attribute)) static int64_t set##_copy_runs(                                  \
        const struct run *runs, size_t count, uintptr_t base, char *packed, bool gathering)     \
    {                                                                                           \
        return runs_body(runs, count, base, packed, gathering, wide, set##_copy);               \
    }                                                                                           \
    __attribute__((attribute)) static void set##_swap(char *to, const char *from, int64_t size, \
                                                      int width, enum copy_mode mode)           \
    {                                                                                           \
        swap_body(to, from, size, width, mode, swapper);                                        \
    }                                                                                           \
    const struct kernels set##_kernels = {.copy = set##_copy,                                   \
                                          .stream = set##_stream,                               \
                                          .gather = set##_gather,                               \
                                          .scatter = set##_scatter,                             \
                                          .copy_runs = set##_copy_runs,                         \
                                          .swap = set##_swap}

DEFINE_KERNELS(portable, noinline, false, swap_half);

#ifdef __aarch64__
INLINE half_vector reverse_half(const char *from, int width)
{
    uint8x16_t value = vld1q_u8((const uint8_t *)from);
    if (width == 2)
        return vrev16q_u8(value);
    if (width == 4)
        return vrev32q_u8(value);
    value = vrev64q_u8(value);
    return width == 8 ? value : vextq_u8(value, value, 8);
}

/* Every aarch64 processor has NEON, so there is nothing to choose at run time. */
DEFINE_KERNELS(neon, noinline, true, reverse_half);

const struct kernels *kernels = &neon_kernels;
#else
const struct kernels *kernels = &portable_kernels;
#endif

#ifdef __x86_64__
__attribute__((target("avx2"))) INLINE half_vector shuffle_half(const char *from, int width)
{
    const half_vector order = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (half_vector)_mm_shuffle_epi8((__m128i)load_half(from, width),
                                         (__m128i)(order ^ (uint8_t)(width - 1)));
}

DEFINE_KERNELS(avx2, target("avx2"), true, shuffle_half);

__attribute__((constructor)) static void choose_kernels(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2"))
        kernels = &avx2_kernels;
}
#endif

void kernels_fence(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}
