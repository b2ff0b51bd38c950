/* debug.c - the log that BRIO_DEBUG enables, and the assertions of a debug build. */
#include "adio/base/debug.h"
#include "adio/base/arithmetic.h"
#include "adio/base/clock.h"
#include "adio/base/mutex.h"
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const category_names[] = {"open", "plan", "lock", "cache", "io"};
enum { CATEGORY_COUNT = sizeof category_names / sizeof *category_names, MAX_LINE_BYTES = 768 };

unsigned debug_categories;
atomic_int debug_world_rank = -1;
_Thread_local unsigned char mutex_held_counts[MUTEX_RANK_COUNT];
static uint64_t load_time_ns;

static unsigned parse_category(const char *name, size_t length)
{
    unsigned categories = 0;
    bool is_all = length == strlen("all") && strncasecmp(name, "all", length) == 0;
    for (int i = 0; i < CATEGORY_COUNT; i++)
        if (is_all || (length == strlen(category_names[i]) &&
                       strncasecmp(name, category_names[i], length) == 0))
            categories |= 1U << i;
    if (!categories)
        (void)dprintf(STDERR_FILENO,
                      "brio: warning: BRIO_DEBUG has the unknown category '%.*s' (expected open, "
                      "plan, lock, cache, io or all)\n",
                      (int)length, name);
    return categories;
}

__attribute__((constructor)) static void read_categories(void)
{
    static const char separators[] = ",; \t\r\n";
    load_time_ns = clock_nanoseconds();
    for (const char *next = getenv("BRIO_DEBUG"); next && *(next += strspn(next, separators));) {
        size_t length = strcspn(next, separators);
        debug_categories |= parse_category(next, length);
        next += length;
    }
}

void debug_print(enum debug_category category, const char *format, ...)
{
    int errnum = errno;
    char line[MAX_LINE_BYTES];
    uint64_t elapsed_us = (clock_nanoseconds() - load_time_ns) / NS_PER_MICROSECOND;
    int length =
        snprintf(line, sizeof line, "brio: rank %d thread %ld %llu.%06u %s: ", debug_world_rank,
                 syscall(SYS_gettid), (unsigned long long)(elapsed_us / 1000000),
                 (unsigned)(elapsed_us % 1000000), category_names[__builtin_ctz(category)]);
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(line + length, sizeof line - (size_t)length, format, arguments);
    va_end(arguments);
    length = (int)min64(length, MAX_LINE_BYTES - 1);
    line[length++] = '\n';
    (void)!write(STDERR_FILENO, line, (size_t)length);
    errno = errnum;
}

void debug_fail_assertion(const char *file, int line, const char *condition)
{
    (void)dprintf(STDERR_FILENO, "brio: %s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}
