/*
 * file_domains.h - how a collective transfer cuts the file up, and the order in which it goes.
 *
 * That order is the schedule, and a schedule offset counts bytes along it. The schedule is cut into
 * file domains, which are indexed in that order and assigned cyclically. A domain is cut into
 * chunks, and each chunk with data in it is one step through a node's staging area.
 *
 * Usually the schedule is the file's own order from `origin` on. Two things can change that.
 *
 * Stripes may have fixed aggregators and yet be shorter or longer than a domain should be. Then the
 * file is cut into blocks, and each table of blocks is visited column by column. For two
 * aggregators:
 *
 *     short stripes, three to a domain     0 1 | 2 3 | 4 5    ->  (0 2 4) (1 3 5)
 *     long stripes, of three domains       0 1 2 | 3 4 5      ->  (0) (3) (1) (4) (2) (5)
 *
 * Data without gaps is assigned like long stripes too, wherever the filesystem leaves the choice.
 *
 * And if each node has data in only a part of the file, the nodes would be serialized. So the
 * schedule may be rotated: each aggregator starts in another row of domains (see occupancy.h) and
 * wraps around, and rows without data are left out. No domain changes its aggregator by that:
 *
 *     domain          0 1 | 2 3 | 4 5 | 6 7
 *     its index       0 5 | 2 1 | - - | 4 3
 */
#ifndef ADIO_FILE_DOMAINS_H
#define ADIO_FILE_DOMAINS_H

#include "adio/collective/occupancy.h"

struct file_domains {
    int64_t origin;        /* the offset at schedule offset 0 */
    int64_t end;           /* no data lies at this schedule offset or later */
    int64_t domain, chunk; /* their sizes */
    int64_t stripe;        /* the file is assigned to the aggregators in runs of this size */
    unsigned shift;        /* all edges of extents, blocks and chunks are multiples of 2^shift */

    int64_t block; /* bytes that are adjacent in the file as in the schedule; divides a domain */
    int64_t table_rows, table_columns; /* 0 if blocks keep their order */

    const struct occupancy *occupancy; /* NULL unless the schedule is rotated */
    int64_t rows;                      /* that it visits, if it is */
};

/* Gives each aggregator `stripes` stripes in a domain, or each stripe `parts` domains. One is 1. */
void schedule_assign_stripes(struct file_domains *domains, int64_t stripes, int64_t parts,
                             int aggregators);

/* The occupancy map must cover all ranks, and last as long as the schedule. */
void schedule_rotate(struct file_domains *domains, const struct occupancy *occupancy);

int64_t schedule_get_file_offset(const struct file_domains *domains, int64_t schedule_offset);

/* The edges of the chunk that contains a schedule offset, and the end of its block. */
int64_t get_chunk_start(const struct file_domains *domains, int64_t schedule_offset);
int64_t get_chunk_end(const struct file_domains *domains, int64_t schedule_offset);
int64_t get_block_end(const struct file_domains *domains, int64_t schedule_offset);

/* One of a rank's bytes. */
struct next_byte {
    int64_t schedule_offset; /* INT64_MAX if there is none */
    int64_t offset;
    int64_t from; /* how many of the rank's bytes lie before it in the file */
};

/* The first byte from `schedule_offset` on, of an ordered range of a view that has data. */
struct next_byte schedule_find_next_byte(const struct file_domains *domains,
                                         const struct tiling *view, int64_t position,
                                         const struct layout_shape *shape, int64_t schedule_offset);

#endif
