/* arena.c - memory that is freed when the command exits, and maps from strings in it. */
#include "tools/report/arena.h"
#include <err.h>
#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *require_allocation(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

void *arena_alloc(size_t count, size_t size)
{
    /* A list of all blocks keeps them reachable, so that leak checkers stay useful. */
    static struct block {
        struct block *previous;
        max_align_t data[];
    } * last;
    size_t bytes;
    bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    struct block *block = require_allocation(fits ? calloc(1, sizeof *block + bytes) : NULL);
    block->previous = last;
    last = block;
    return block->data;
}

char *arena_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(arena_alloc(size, 1), text, size);
}

char *arena_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_strdup(require_allocation(length < 0 ? NULL : text));
    free(text);
    return copy;
}

struct mapping {
    const char *key;
    void *value;
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct mapping *)a)->key, ((const struct mapping *)b)->key);
}

void **map_get_slot(void **map, const char *key)
{
    struct mapping **found = tfind(&(struct mapping){.key = key}, map, compare_entries);
    if (!found) {
        struct mapping *entry = arena_alloc(1, sizeof *entry);
        entry->key = arena_strdup(key);
        found = require_allocation(tsearch(entry, map, compare_entries));
    }
    return &(*found)->value;
}
