/* hash.h - the 64-bit FNV-1a hash. */
#ifndef ADIO_HASH_H
#define ADIO_HASH_H

#include <stdint.h>
#include <string.h>

#define HASH_START 0xCBF29CE484222325U

/* Continues `hash`, which is HASH_START at first, over `length` bytes. */
static inline uint64_t hash_bytes(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3U;
    return hash;
}

static inline uint64_t hash_string(const char *text)
{
    return hash_bytes(HASH_START, text, strlen(text));
}

#endif
