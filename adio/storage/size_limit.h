/* size_limit.h - RLIMIT_FSIZE. The kernel raises SIGXFSZ for a write past it. */
#ifndef ADIO_SIZE_LIMIT_H
#define ADIO_SIZE_LIMIT_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a write up to `end` would exceed the limit. */
bool exceeds_size_limit(int64_t end);

/*
 * The limit may have changed. The first call promises that every later setrlimit makes one too;
 * until then the limit is not cached. Async-signal-safe.
 */
void size_limit_invalidate(void);

#endif
