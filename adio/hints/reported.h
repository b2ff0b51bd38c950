/*
 * reported.h - distinguish the values that MPI_File_get_info reported from user-set values.
 *
 * Applications pass one file's info to the open of another, as HDF5 does with an access list. A
 * value that Brio chose for the first file, such as its driver, may lose data on the second. So the
 * info has two more keys, which survive MPI_Info_dup and a key-by-key copy.
 */
#ifndef ADIO_HINTS_REPORTED_H
#define ADIO_HINTS_REPORTED_H

#include "adio/hints/hints.h"

#define HINT_REPORTED_KEY "brio_reported"
#define HINT_REQUESTED_KEY "brio_asked"

/* The values of those two keys. Both start empty. */
struct hint_marks {
    char reported[MIN_INFO_VALUE_LENGTH + 1];  /* a digest of each pair that the user did not set */
    char requested[MIN_INFO_VALUE_LENGTH + 1]; /* "key=value;" where another value is in use */
};

/* Records in `marks` a pair that is being reported for a file with `hints`. */
void hints_mark_reported(struct hint_marks *marks, const struct hints *hints, const char *key,
                         const char *value);

/* Sets a pair from an info. For an unmodified reported pair, sets its requested value, if any. */
void hints_set_from_info(struct hints *hints, const struct hint_marks *marks, const char *key,
                         const char *value);

#endif
