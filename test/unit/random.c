/* random.c - repeatable random numbers. */
#include "test/unit/random.h"
#include <stdlib.h>
#include <string.h>

static uint64_t state;

void seed_random(uint64_t seed)
{
    state = seed * 0x2545f4914f6cdd1d;
}

uint64_t random_bits(void)
{
    uint64_t x = state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

int64_t random_in(int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits() % (uint64_t)(high - low + 1));
}

void *zeroed_bytes(size_t size)
{
    void *bytes = calloc(size ? size : 1, 1);
    if (!bytes)
        abort();
    return bytes;
}

void *random_bytes(size_t size)
{
    char *bytes = zeroed_bytes(size);
    for (size_t i = 0; i < size; i += 8) {
        uint64_t bits = random_bits();
        memcpy(bytes + i, &bits, size - i < 8 ? size - i : 8);
    }
    return bytes;
}

void *copied_bytes(const void *bytes, size_t size)
{
    return memcpy(zeroed_bytes(size), bytes, size);
}
