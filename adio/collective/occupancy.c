/* occupancy.c - which parts of a collective transfer's range hold any rank's data. */
#include "adio/collective/occupancy.h"
#include <string.h>

static size_t get_word_count(const struct occupancy *occupancy)
{
    return (size_t)((occupancy->rows - 1) / occupancy->cell_rows / 64 + 1);
}

bool occupancy_start(struct occupancy *occupancy, int64_t low, int64_t high, int64_t domain,
                     int columns)
{
    occupancy->domain = domain;
    occupancy->origin = low;
    occupancy->columns = columns;
    occupancy->rows = (high - 1 - low) / domain / columns + 1;
    occupancy->cell_rows = (occupancy->rows - 1) / OCCUPANCY_CELLS + 1;
    occupancy->visits = 0;
    memset(occupancy->occupied, 0, get_word_count(occupancy) * sizeof(uint64_t));

    /* The last row and cell may end beyond `high`, which must not overflow. */
    return columns > 1 && occupancy->rows > 1 && high <= INT64_MAX / 4;
}

void occupancy_add(struct occupancy *occupancy, const struct tiling *view, int64_t position,
                   const struct layout_shape *shape)
{
    int64_t origin = occupancy->origin;
    int64_t cell_size = occupancy->cell_rows * occupancy->columns * occupancy->domain;
    for (int64_t from = 0; from < shape->size;) {
        int64_t cell = (tiling_get_offset(view, position + from) - origin) / cell_size;
        from =
            tiling_count_bytes_below(view, position, shape->size, origin + (cell + 1) * cell_size);
        occupancy->occupied[cell / 64] |= (uint64_t)1 << cell % 64;
        occupancy->visits++;
    }
}

size_t occupancy_get_size(const struct occupancy *occupancy)
{
    return offsetof(struct occupancy, occupied) + get_word_count(occupancy) * sizeof(uint64_t);
}

void occupancy_combine(void *lower, const void *higher)
{
    struct occupancy *accumulator = lower;
    const struct occupancy *operand = higher;
    accumulator->visits += operand->visits;
    for (size_t word = 0; word < get_word_count(accumulator); word++)
        accumulator->occupied[word] |= operand->occupied[word];
}

int64_t occupancy_get_row_index(const struct occupancy *occupancy, int64_t row)
{
    int64_t cell = row / occupancy->cell_rows;
    uint64_t lower_bits = ((uint64_t)1 << cell % 64) - 1;
    int64_t before = __builtin_popcountll(occupancy->occupied[cell / 64] & lower_bits);
    for (int64_t word = 0; word < cell / 64; word++)
        before += __builtin_popcountll(occupancy->occupied[word]);
    return before * occupancy->cell_rows + row % occupancy->cell_rows;
}

int64_t occupancy_get_row(const struct occupancy *occupancy, int64_t row_index)
{
    int64_t before = row_index / occupancy->cell_rows, word = 0;
    while (before >= __builtin_popcountll(occupancy->occupied[word]))
        before -= __builtin_popcountll(occupancy->occupied[word++]);
    uint64_t bits = occupancy->occupied[word];
    for (; before > 0; before--)
        bits &= bits - 1;
    return (word * 64 + __builtin_ctzll(bits)) * occupancy->cell_rows +
           row_index % occupancy->cell_rows;
}

int64_t occupancy_count_occupied_rows(const struct occupancy *occupancy)
{
    return occupancy_get_row_index(occupancy, occupancy->rows - 1) + 1;
}
