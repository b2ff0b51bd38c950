/* unique.h - identifiers for names that must not collide. */
#ifndef ADIO_UNIQUE_H
#define ADIO_UNIQUE_H

#include <stdint.h>

/* Returns a value that no other process is likely to generate. */
uint64_t generate_unique_id(void);

#endif
