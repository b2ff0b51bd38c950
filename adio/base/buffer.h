/* buffer.h - page-aligned scratch buffers, pooled so that they stay in the CPU cache. */
#ifndef ADIO_BUFFER_H
#define ADIO_BUFFER_H

#include <stdint.h>

char *buffer_acquire(int64_t size);              /* NULL if out of memory */
void buffer_release(char *buffer, int64_t size); /* accepts NULL */

enum { BUFFER_DEFAULT_SIZE = 256 * 1024, BUFFER_LARGE_SIZE = 1024 * 1024 };

#endif
