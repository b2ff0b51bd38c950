/* debug.h - the log that BRIO_DEBUG enables, and the assertions of a debug build. */
#ifndef ADIO_DEBUG_H
#define ADIO_DEBUG_H

#include "adio/base/clock.h"
#include <inttypes.h>
#include <stdatomic.h>

enum debug_category {
    DEBUG_OPEN = 1,
    DEBUG_PLAN = 2,
    DEBUG_LOCK = 4,
    DEBUG_CACHE = 8,
    DEBUG_IO = 16
};

extern unsigned debug_categories;   /* set when the library is loaded */
extern atomic_int debug_world_rank; /* -1 until the first open */

/* Writes one line to stderr with one system call. Preserves errno. */
__attribute__((cold, format(printf, 2, 3))) void debug_print(enum debug_category category,
                                                             const char *format, ...);

/* Evaluates its other arguments only if `category` is enabled. */
#define DEBUG_LOG(category, ...)                                                             \
    (__builtin_expect(debug_categories & (category), 0) ? debug_print(category, __VA_ARGS__) \
                                                        : (void)0)

/* The clock, if `category` is enabled; else 0. The macros format a duration from it. */
static inline uint64_t debug_get_time(enum debug_category category)
{
    return debug_categories & category ? clock_nanoseconds() : 0;
}
#define DURATION_FORMAT "duration_us=%.1f"
#define DURATION_SINCE(start_ns) ((double)(clock_nanoseconds() - (start_ns)) / 1e3)

/* A wait for other ranks that lasts this long is logged, whichever category is enabled. */
#define DEBUG_LONG_WAIT_NS (60 * NS_PER_SECOND)

/* Prints the condition and aborts. A release build never calls it. */
_Noreturn void debug_fail_assertion(const char *file, int line, const char *condition);

/* config.h defines IS_DEBUG_BUILD. A release build does not evaluate `condition`. */
#define ASSERT(condition)                     \
    (!IS_DEBUG_BUILD || (condition) ? (void)0 \
                                    : debug_fail_assertion(__FILE__, __LINE__, #condition))

#endif
