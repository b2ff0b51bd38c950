/* random.h - a seeded generator (SplitMix64) that gives the same numbers on every rank. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

static inline int64_t random_below(struct random *random, int64_t limit)
{
    return limit > 1 ? (int64_t)(random_next(random) % (uint64_t)limit) : 0;
}

/* Both ends are included. */
static inline int random_between(struct random *random, int low, int high)
{
    return low + (int)random_below(random, (int64_t)high - low + 1);
}

static inline bool one_in(struct random *random, int chances)
{
    return random_below(random, chances) == 0;
}

/* From 1 to `limit`, with every order of magnitude about as likely as any other. */
static inline int random_size(struct random *random, int64_t limit)
{
    if (limit <= 1)
        return 1;
    int bits = random_between(random, 1, 64 - __builtin_clzll((unsigned long long)limit));
    int64_t ceiling = (int64_t)1 << bits;
    return 1 + (int)random_below(random, ceiling < limit ? ceiling : limit);
}

static inline void random_fill(struct random *random, unsigned char *bytes, int64_t size)
{
    for (int64_t at = 0; at < size; at += 8) {
        uint64_t word = random_next(random);
        if (size - at >= 8)
            memcpy(bytes + at, &word, 8);
        else
            memcpy(bytes + at, &word, (size_t)(size - at));
    }
}

#endif
