/* clock.h - clocks in nanoseconds; by default the monotonic one. */
#ifndef ADIO_CLOCK_H
#define ADIO_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MICROSECOND UINT64_C(1000)
#define NS_PER_MILLISECOND UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_nanoseconds(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_make_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NS_PER_SECOND),
                             (long)(nanoseconds % NS_PER_SECOND)};
}

#endif
