/* unclosed.c - combine the ranks' records of a file that was open when the job ended. */
#include "tools/report/unclosed.h"
#include "adio/base/stats.h"
#include "tools/report/arena.h"
#include <math.h>
#include <string.h>

/* Independent calls are assumed to span the range of all calls. */
static bool ranks_interleave(const struct record *total, const struct record *rank, int direction)
{
    const struct record *records[] = {total, rank};
    struct stats stats[2] = {0};
    for (int i = 0; i < 2; i++) {
        const struct direction *totals = &records[i]->totals.direction[direction];
        double end = fmin(records[i]->end[direction], 0x1p62);
        stats[i].low[direction] = (int64_t)fmax(0, end - totals->extent);
        stats[i].high[direction] = totals->kind[BRIO_INDEPENDENT].calls ? (int64_t)end : 0;
        stats[i].counters.access[direction][BRIO_INDEPENDENT].bytes =
            (uint64_t)fmin(totals->kind[BRIO_INDEPENDENT].bytes, 0x1p62);
    }
    stats_merge(&stats[0], &stats[1]);
    return stats[0].interleaved[direction];
}

/* Corrects the members of `sum` that are not sums over the ranks. */
static void combine_direction(struct record *total, const struct record *rank, int index,
                              struct direction *sum)
{
    const struct direction *first = &total->totals.direction[index],
                           *second = &rank->totals.direction[index];
    total->interleaved[index] |= ranks_interleave(total, rank, index);
    for (int kind = 0; kind < BRIO_KINDS; kind++)
        sum->kind[kind].seconds = fmax(first->kind[kind].seconds, second->kind[kind].seconds);
    double end = fmax(total->end[index], rank->end[index]);
    if (first->extent && second->extent)
        sum->extent =
            end - fmin(total->end[index] - first->extent, rank->end[index] - second->extent);
    total->end[index] = end;
    sum->distinct = fmin(get_direction_bytes(sum), sum->extent);
    sum->max_rank_bytes = fmax(first->max_rank_bytes, second->max_rank_bytes);
    if (second->max_rank_bytes > first->max_rank_bytes)
        total->max_bytes_rank[index] = rank->max_bytes_rank[index];
}

static void combine_totals(struct record *total, const struct record *rank)
{
    const struct totals *first = &total->totals, *second = &rank->totals;
    struct totals sum = *first;
    totals_add(&sum, second);
    for (int index = 0; index < BRIO_DIRECTIONS; index++)
        combine_direction(total, rank, index, &sum.direction[index]);
    for (int i = 0; i < OPERATIONS; i++)
        sum.operation[i].seconds = fmax(first->operation[i].seconds, second->operation[i].seconds);
    sum.seconds = fmax(first->seconds, second->seconds);
    sum.copy_seconds = fmax(first->copy_seconds, second->copy_seconds);
    sum.wait_seconds = fmax(first->wait_seconds, second->wait_seconds);
    sum.filesystem_seconds = fmax(first->filesystem_seconds, second->filesystem_seconds);
    total->totals = sum;
}

/* Adds bins to others that are `ratio` times as wide. The arrays may be the same. */
static void add_bins(float *sum, const float *bins, int count, double ratio)
{
    for (int i = 0; i < count; i++) {
        float value = bins[i];
        if (sum == bins)
            sum[i] = 0;
        sum[(int)(i / ratio)] += value;
    }
}

static void add_band_bins(struct band *sum, const struct band *band, double time_ratio,
                          double offset_ratio)
{
    for (int i = 0; i < ACTIVITIES; i++)
        add_bins(sum->seconds[i], band->seconds[i], TIME_BINS, time_ratio);
    for (int i = 0; i < BRIO_DIRECTIONS; i++)
        add_bins(sum->bytes[i], band->bytes[i], OFFSET_BINS, offset_ratio);
}

/* Keeps the bands sorted by rank. Returns the one that `band` joins, which may be empty. */
static struct band *find_band(struct record *total, int index)
{
    size_t position = 0;
    while (position < total->band_count && total->bands[position].index < index)
        position++;
    if (position < total->band_count && total->bands[position].index == index)
        return &total->bands[position];
    struct band *bands = arena_alloc(total->band_count + 1, sizeof *bands);
    memcpy(bands, total->bands, position * sizeof *bands);
    memcpy(bands + position + 1, total->bands + position,
           (total->band_count++ - position) * sizeof *bands);
    total->bands = bands;
    bands[position].index = index;
    return &bands[position];
}

static void combine_bands(struct record *total, const struct record *rank)
{
    const struct band *band = rank->bands;
    double time_bin = fmax(total->time_bin, rank->time_bin),
           offset_bin = fmax(total->offset_bin, rank->offset_bin);
    for (size_t i = 0; i < total->band_count; i++)
        add_band_bins(&total->bands[i], &total->bands[i], time_bin / total->time_bin,
                      offset_bin / total->offset_bin);
    total->time_bin = time_bin;
    total->offset_bin = offset_bin;

    struct band *sum = find_band(total, band->index);
    add_band_bins(sum, band, time_bin / rank->time_bin, offset_bin / rank->offset_bin);
    if (!sum->ranks || band->first < sum->first)
        sum->first = band->first;
    if (band->last > sum->last)
        sum->last = band->last;
    if (!sum->ranks++ || get_busy_seconds(&band->busiest) > get_busy_seconds(&sum->busiest))
        sum->busiest = band->busiest;
    rank_add_share(&sum->sum, &band->sum, 1);
}

void unclosed_add_rank(struct record *total, const struct record *rank)
{
    if (total->process.ranks != rank->process.ranks)
        return; /* damaged: its band may lie outside the job */
    combine_totals(total, rank);
    combine_bands(total, rank);
    total->unclosed.rank_count++;
    total->features |= rank->features;
    if (*rank->library)
        total->library = rank->library;
    if (!total->unclosed.signal_number)
        total->unclosed.signal_number = rank->unclosed.signal_number;
    if (rank->process.rank < total->process.rank) {
        total->process = rank->process;
        total->opened = rank->opened;
        total->closed = rank->closed;
    }
}
