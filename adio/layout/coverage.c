/* coverage.c - which bytes of a buffer hold data. */
#include "adio/layout/coverage.h"
#include "adio/layout/node.h"
#include "adio/layout/runs.h"
#include "adio/layout/walk.h"
#include <string.h>

enum {
    WORD_BITS = 64,
    MAX_PERIOD_WORDS = 256, /* maximum period, in words, of a pattern applied as a mask */
    MIN_MASK_WORDS = 32,    /* short periods are replicated to this, for long loops */
    MAX_MASK_STRIDE = 512   /* bits per extent, above which single updates are faster */
};

static const uint64_t all_bits = ~(uint64_t)0;

static int64_t get_bit_index(const struct coverage *coverage, int64_t offset)
{
    return (offset - coverage->origin) >> coverage->shift;
}

static uint64_t mask_from(int64_t bit)
{
    return all_bits << (bit & (WORD_BITS - 1));
}

static uint64_t mask_through(int64_t bit)
{
    return all_bits >> (~bit & (WORD_BITS - 1));
}

static size_t get_word_index(int64_t bit)
{
    return (size_t)bit / WORD_BITS;
}

static inline void set_bits(uint64_t *words, int64_t first, int64_t count)
{
    int64_t last = first + count - 1;
    size_t low = get_word_index(first);
    size_t high = get_word_index(last);
    /* Branchless, since whether a short extent crosses a word is unpredictable. */
    uint64_t crossing = -(uint64_t)(low != high);

    words[low] |= mask_from(first) & (mask_through(last) | crossing);
    words[high] |= mask_through(last) & crossing;
    if (high - low > 1)
        memset(words + low + 1, 0xff, (high - low - 1) * sizeof *words);
}

static void set_repeats(uint64_t *words, unsigned shift, const struct pattern *source,
                        int64_t first, int64_t repeats)
{
    const struct pattern pattern = *source; /* a copy, which the stores cannot alias */
    for (int64_t r = 0; r < repeats; r++) {
        int64_t start = first + r * (pattern.stride >> shift);
        for (size_t i = 0; i < pattern.count; i++)
            set_bits(words, start + (pattern_get_offset(&pattern, i) >> shift),
                     pattern_get_length(&pattern, i) >> shift);
    }
}

/* The bytes from the start of a repeat to its end, or 0 if extents or repeats are out of order. */
static int64_t get_ordered_span(const struct pattern *pattern)
{
    int64_t end = 0;
    for (size_t i = 0; i < pattern->count; i++) {
        if (pattern_get_offset(pattern, i) < end)
            return 0;
        end = pattern_get_offset(pattern, i) + pattern_get_length(pattern, i);
    }
    return end <= pattern->stride ? end : 0;
}

static void or_words(uint64_t *restrict words, const uint64_t *restrict mask, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) /* in fours, for the vectoriser */
        for (size_t k = 0; k < 4; k++)
            words[i + k] |= mask[i + k];
    for (; i < count; i++)
        words[i] |= mask[i];
}

/*
 * Marks a long regular pattern by building a mask for one period and ORing it into the words.
 * Returns false if the pattern is unsuitable.
 */
static bool mark_with_mask(const struct coverage *coverage, const struct pattern *pattern)
{
    int64_t stride = pattern->stride >> coverage->shift;
    if (pattern->repeats < WORD_BITS || stride <= 0 ||
        stride > MAX_MASK_STRIDE * (int64_t)pattern->count)
        return false;

    size_t period = (size_t)(stride >> __builtin_ctzll((uint64_t)stride | WORD_BITS));
    int64_t mask_repeats = (int64_t)(period + 1) * WORD_BITS / stride + 1;
    int64_t span = get_ordered_span(pattern) >> coverage->shift;
    if (period > MAX_PERIOD_WORDS || 2 * mask_repeats > pattern->repeats || span == 0)
        return false;

    /* Word 0 lacks what would precede the pattern, so the period starts at word 1. */
    uint64_t mask[2 * MAX_PERIOD_WORDS + 3];
    int64_t first = get_bit_index(coverage, pattern->offset);
    memset(mask, 0, (period + get_word_index(stride) + 3) * sizeof *mask);
    set_repeats(mask, coverage->shift, pattern, first % WORD_BITS, mask_repeats);
    for (; period < MIN_MASK_WORDS; period *= 2)
        memcpy(mask + 1 + period, mask + 1, period * sizeof *mask);

    int64_t last = first + (pattern->repeats - 1) * stride + span - 1;
    uint64_t *words = coverage->words + get_word_index(first);
    size_t remaining = get_word_index(last) - get_word_index(first) - 1;
    *words++ |= mask[0];
    for (; remaining >= period; remaining -= period, words += period)
        or_words(words, mask + 1, period);
    or_words(words, mask + 1, remaining);
    words[remaining] |= mask[1 + remaining] & mask_through(last);
    return true;
}

struct marker {
    struct visitor visitor;
    const struct coverage *coverage;
};

static bool mark_pattern(struct visitor *visitor, const struct pattern *pattern)
{
    const struct coverage *coverage = ((struct marker *)visitor)->coverage;
    if (!mark_with_mask(coverage, pattern))
        set_repeats(coverage->words, coverage->shift, pattern,
                    get_bit_index(coverage, pattern->offset), pattern->repeats);
    return true;
}

void coverage_mark_runs(const struct coverage *coverage, const struct run *runs, size_t count)
{
    struct marker marker = {{mark_pattern}, coverage};
    for (const struct run *run = runs; run < runs + count; run++)
        if (run->length > 0 && run->count == 1)
            set_bits(coverage->words, get_bit_index(coverage, run->offset),
                     run->length >> coverage->shift);
        else if (run->length > 0)
            visit_run(&marker.visitor, run);
}

void coverage_mark_tiling(const struct coverage *coverage, const struct tiling *tiling,
                          int64_t position, int64_t size)
{
    struct marker marker = {{mark_pattern}, coverage};
    tiling_walk(tiling, position, size, &marker.visitor);
}

/* The first bit of [bit, end) that differs from those of `skipped`, or else `end`. */
static int64_t skip_bits(const uint64_t *words, int64_t bit, int64_t end, uint64_t skipped)
{
    if (bit >= end)
        return end;

    size_t word = get_word_index(bit);
    size_t last = get_word_index(end - 1);
    uint64_t found = (words[word] ^ skipped) & mask_from(bit);
    while (!found && word < last)
        found = words[++word] ^ skipped;
    return found ? min64(end, (int64_t)word * WORD_BITS + __builtin_ctzll(found)) : end;
}

bool coverage_is_full(const struct coverage *coverage, int64_t low, int64_t high)
{
    int64_t end = get_bit_index(coverage, high);
    return skip_bits(coverage->words, get_bit_index(coverage, low), end, all_bits) == end;
}

size_t coverage_get_runs(const struct coverage *coverage, int64_t *from, int64_t high,
                         struct run *runs, size_t capacity)
{
    struct run_array list = {runs, 0, capacity};
    int64_t end = get_bit_index(coverage, high);
    int64_t bit = get_bit_index(coverage, *from);

    while ((bit = skip_bits(coverage->words, bit, end, 0)) < end) {
        int64_t gap = skip_bits(coverage->words, bit, end, all_bits);
        *from = coverage->origin + (bit << coverage->shift);
        if (!run_array_add(&list, (struct run){*from, (gap - bit) << coverage->shift, 0, 1}))
            return list.count;
        bit = gap;
    }
    *from = high;
    return list.count;
}

void coverage_clear(const struct coverage *coverage, int64_t low, int64_t high)
{
    if (low >= high)
        return;
    size_t first = get_word_index(get_bit_index(coverage, low));
    size_t last = get_word_index(get_bit_index(coverage, high - 1));
    memset(coverage->words + first, 0, (last - first + 1) * sizeof *coverage->words);
}
