/* unique.c - identifiers for names that must not collide. */
#include "adio/base/unique.h"
#include "adio/base/clock.h"
#include <stdatomic.h>
#include <unistd.h>

uint64_t generate_unique_id(void)
{
    static _Atomic uint64_t sequence_number, process_id;
    if (!process_id)
        process_id = (uint64_t)getpid();
    return (clock_read(CLOCK_REALTIME) ^ process_id << 40) * 0x9E3779B97F4A7C15U +
           atomic_fetch_add(&sequence_number, 1);
}
