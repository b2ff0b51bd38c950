/* scratch.c - memory and other resources that last until the running check ends. */
#include "tools/conform/scratch.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct block {
    struct block *previous;
    void (*release)(void *memory);
    max_align_t memory[];
};

static struct block *last_block;

void *scratch_alloc_with_cleanup(size_t size, void (*release)(void *memory))
{
    struct block *block = calloc(1, sizeof *block + size);
    if (!block) {
        fputs("brio-conform: out of memory\n", stderr);
        abort();
    }
    block->previous = last_block;
    block->release = release;
    last_block = block;
    return block->memory;
}

void *scratch_alloc(size_t size)
{
    return scratch_alloc_with_cleanup(size, NULL);
}

char *scratch_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *result = scratch_alloc(size);
    va_start(arguments, format);
    vsnprintf(result, size, format, arguments);
    va_end(arguments);
    return result;
}

int *make_ints(int count, int first, int step)
{
    int *values = scratch_alloc((size_t)count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = first + i * step;
    return values;
}

void scratch_release(void)
{
    while (last_block) {
        struct block *block = last_block;
        last_block = block->previous;
        if (block->release)
            block->release(block->memory);
        free(block);
    }
}
