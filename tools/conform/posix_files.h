/*
 * posix_files.h - prepare and inspect files with POSIX calls only, so that a fault in MPI-IO's
 * writing cannot hide the same fault in its reading. Names are relative to the running check's
 * directory.
 */
#ifndef CONFORM_POSIX_FILES_H
#define CONFORM_POSIX_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Collective: creates the file with these bytes, or with the ints first, first + step, ... */
void create_file_with_bytes(const char *name, const void *bytes, size_t size);
void create_file_with_ints(const char *name, int count, int first, int step);

/* Collective. The file must be closed or synced. Only the highest rank's arguments count. */
void expect_file(const char *name, const void *bytes, size_t size);
void expect_file_ints(const char *name, const int *values, int count);
void expect_file_part(const char *name, off_t offset, const void *bytes, size_t size);
void expect_file_size(const char *name, off_t size);
void expect_no_file(const char *name);

/* Local: how the file differs from these bytes, or NULL if it does not. */
const char *find_file_difference(const char *name, const void *bytes, size_t size);

/* Collective: the file's content, on every rank, once it has this size. */
void *read_file_bytes(const char *name, size_t size);

/* Collective: skips the check if offsets past 4 GiB would take that much space. */
void require_sparse_files(void);

/* Until the check ends, permission bits apply to this thread even if it runs as root. */
void drop_permission_override(void);

#endif
