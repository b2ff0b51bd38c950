/*
 * occupancy.h - which parts of a collective transfer's range hold any rank's data.
 *
 * The range is seen as a table of file domains, in which a row has one domain for each aggregator.
 * One bit stands for a cell, which is one row unless there are too many.
 */
#ifndef ADIO_OCCUPANCY_H
#define ADIO_OCCUPANCY_H

#include "adio/layout/layout.h"

enum { OCCUPANCY_CELLS = 8192 };

/* Trivially copyable, so that a reduction can combine it. */
struct occupancy {
    int64_t origin, domain, columns, rows, cell_rows; /* the same on all ranks */
    int64_t visits; /* the cells that a rank has data in, summed over the ranks */
    uint64_t occupied[OCCUPANCY_CELLS / 64];
};

/* Starts an empty occupancy map of the offsets [low, high). Returns false if they make no table. */
bool occupancy_start(struct occupancy *occupancy, int64_t low, int64_t high, int64_t domain,
                     int columns);

/* Adds an ordered range of a view that has data. */
void occupancy_add(struct occupancy *occupancy, const struct tiling *view, int64_t position,
                   const struct layout_shape *shape);

size_t occupancy_get_size(const struct occupancy *occupancy); /* of the part that is in use */
void occupancy_combine(void *lower, const void *higher);

/* From a row of an occupied cell to its number among all such rows, and back. */
int64_t occupancy_get_row_index(const struct occupancy *occupancy, int64_t row);
int64_t occupancy_get_row(const struct occupancy *occupancy, int64_t row_index);

int64_t occupancy_count_occupied_rows(const struct occupancy *occupancy);

#endif
