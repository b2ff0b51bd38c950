/* file_domains.c - the schedule of a collective transfer through the file. */
#include "adio/collective/file_domains.h"
#include "adio/base/arithmetic.h"

void schedule_assign_stripes(struct file_domains *domains, int64_t stripes, int64_t parts,
                             int aggregators)
{
    domains->block = domains->stripe / parts;
    domains->domain = domains->block * stripes;
    if (aggregators == 1 || stripes == parts) {
        domains->block = domains->domain;
        return;
    }
    domains->table_rows = stripes > 1 ? stripes : aggregators;
    domains->table_columns = stripes > 1 ? aggregators : parts;
    int64_t table = domains->table_rows * domains->table_columns * domains->block;
    domains->end = round_down(domains->end - 1, table) + table;
}

void schedule_rotate(struct file_domains *domains, const struct occupancy *occupancy)
{
    domains->occupancy = occupancy;
    domains->rows = occupancy_count_occupied_rows(occupancy);
    domains->end = domains->rows * occupancy->columns * domains->domain;
}

/*
 * Neighbouring columns start in different rows, so that a round's domains are spread evenly even
 * within a row. Columns that are too few to start in every row start at equal steps.
 */
static int64_t get_starting_row(const struct file_domains *domains, int64_t column)
{
    int64_t rows = domains->rows;
    int64_t cycle = min64(rows, domains->occupancy->columns - round_down(column, rows));
    return column % rows * rows / cycle;
}

static int64_t get_domain_at(const struct file_domains *domains, int64_t domain_index)
{
    const struct occupancy *occupancy = domains->occupancy;
    int64_t column = domain_index % occupancy->columns;
    int64_t row =
        (domain_index / occupancy->columns + get_starting_row(domains, column)) % domains->rows;
    if (domains->rows < occupancy->rows)
        row = occupancy_get_row(occupancy, row);
    return row * occupancy->columns + column;
}

int64_t schedule_get_file_offset(const struct file_domains *domains, int64_t schedule_offset)
{
    int64_t size = domains->domain, rows = domains->table_rows, columns = domains->table_columns;
    if (domains->occupancy)
        schedule_offset =
            get_domain_at(domains, schedule_offset / size) * size + schedule_offset % size;
    if (rows) {
        int64_t index = schedule_offset / domains->block % (rows * columns);
        schedule_offset += (index % rows * columns + index / rows - index) * domains->block;
    }
    return add_saturating(domains->origin, schedule_offset);
}

int64_t get_chunk_start(const struct file_domains *domains, int64_t schedule_offset)
{
    return schedule_offset - schedule_offset % domains->domain % domains->chunk;
}

int64_t get_chunk_end(const struct file_domains *domains, int64_t schedule_offset)
{
    int64_t start = get_chunk_start(domains, schedule_offset);
    return add_saturating(start, min64(domains->chunk, domains->domain - start % domains->domain));
}

int64_t get_block_end(const struct file_domains *domains, int64_t schedule_offset)
{
    return add_saturating(round_down(schedule_offset, domains->block), domains->block);
}

/* In the file's order one search finds the byte. Any other schedule needs one for each block. */
struct next_byte schedule_find_next_byte(const struct file_domains *domains,
                                         const struct tiling *view, int64_t position,
                                         const struct layout_shape *shape, int64_t schedule_offset)
{
    bool in_order = !domains->occupancy && !domains->table_rows;
    for (int64_t end; schedule_offset < domains->end; schedule_offset = end) {
        end = in_order ? domains->end : get_block_end(domains, schedule_offset);
        int64_t low = schedule_get_file_offset(domains, schedule_offset),
                high = low + (end - schedule_offset);
        if (high <= shape->low || low >= shape->high)
            continue;
        int64_t from = tiling_count_bytes_below(view, position, shape->size, low);
        int64_t offset = tiling_get_offset(view, position + from);
        if (offset < high)
            return (struct next_byte){schedule_offset + (offset - low), offset, from};
    }
    return (struct next_byte){.schedule_offset = INT64_MAX};
}
