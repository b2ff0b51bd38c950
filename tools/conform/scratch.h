/* scratch.h - memory and other resources that are released when the running check ends. */
#ifndef CONFORM_SCRATCH_H
#define CONFORM_SCRATCH_H

#include <stddef.h>

/* Zeroed memory. `release`, if not NULL, is called with it when the check ends. */
void *scratch_alloc_with_cleanup(size_t size, void (*release)(void *memory));
void *scratch_alloc(size_t size);

__attribute__((format(printf, 1, 2))) char *scratch_printf(const char *format, ...);

/* first, first + step, ... */
int *make_ints(int count, int first, int step);

/* Releases everything, the newest first. Collective, since it closes files. */
void scratch_release(void);

#endif
