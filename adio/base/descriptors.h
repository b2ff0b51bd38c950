/*
 * descriptors.h - which files the application itself has open or mapped in this process.
 *
 * Brio sees no access through such a descriptor, so it must not buffer that file, and closing a
 * descriptor of its own would release the application's record locks.
 */
#ifndef ADIO_DESCRIPTORS_H
#define ADIO_DESCRIPTORS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Increases whenever the application may have opened a file. It stays 0 if the C library's
 * functions are not intercepted, and the application then counts as having every file open.
 */
extern _Atomic uint64_t descriptor_generation;

/* Marks `fd`, which may be -1, and its duplicates as Brio's. */
void descriptor_mark_internal(int fd);

/*
 * Whether the application has a descriptor or a shared mapping of the file that `fd` refers to.
 * Returns true if unknown. A result of false is valid until descriptor_generation changes.
 */
bool application_has_file_open(int fd);

#endif
