/* random.h - repeatable random numbers. Each round of a test seeds them with its number. */
#ifndef TEST_UNIT_RANDOM_H
#define TEST_UNIT_RANDOM_H

#include <stddef.h>
#include <stdint.h>

void seed_random(uint64_t seed);
uint64_t random_bits(void);
int64_t random_in(int64_t low, int64_t high); /* both included */

/* These abort if out of memory. */
void *zeroed_bytes(size_t size);
void *random_bytes(size_t size);
void *copied_bytes(const void *bytes, size_t size);

#endif
