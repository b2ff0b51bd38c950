/*
 * domain_assignment.h - cut a collective transfer into file domains, and assign them to the
 * aggregators.
 *
 * This follows from the plan, the hints and the file's striping alone, so all ranks get the same
 * result.
 */
#ifndef ADIO_DOMAIN_ASSIGNMENT_H
#define ADIO_DOMAIN_ASSIGNMENT_H

#include "adio/collective/two_phase.h"

enum { MIN_DOMAIN_BYTES = 64 * KIB }; /* unless a hint or a stripe asks for less */

/* The maximum domain size for a stripe when no hint bounds the buffer. */
enum { MAX_DOMAIN_BYTES = 64 << 20 };

enum adio_dealing get_domain_distribution(const struct two_phase *collective);

/* Its schedule is not reordered yet. */
struct file_domains assign_file_domains(const struct two_phase *collective);

/* Whether an occupancy map could improve the schedule; and given all ranks' map, doing so. */
bool can_reorder_domains(const struct two_phase *collective);
void reorder_domains(struct two_phase *collective);

int64_t get_max_router_bytes(const struct two_phase *collective);

/* In a read, a lower estimate of how many nodes request each byte of the range. At least 1. */
int64_t estimate_reader_count(const struct two_phase *collective);

#endif
