/*
 * arena.h - memory that is freed when the command exits.
 *
 * Records, jobs and findings point at each other and are all needed to the end, so none is freed
 * individually. Each function exits with a message if allocation fails.
 */
#ifndef TOOLS_REPORT_ARENA_H
#define TOOLS_REPORT_ARENA_H

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Returns `memory`, or exits if it is NULL. */
void *require_allocation(void *memory);

/* Zeroed. */
void *arena_alloc(size_t count, size_t size);
char *arena_strdup(const char *text);
__attribute__((format(printf, 1, 2))) char *arena_printf(const char *format, ...);

/* Returns the address of the value for `key`, which is initially NULL. *map starts as NULL. */
void **map_get_slot(void **map, const char *key);

#endif
