/* load_hints.h - the hints that a file gets from outside the application. Calls no MPI. */
#ifndef ADIO_FILE_LOAD_HINTS_H
#define ADIO_FILE_LOAD_HINTS_H

#include "adio/drivers/filesystem.h"
#include "adio/hints/hints.h"

struct hint_target {
    const char *name, *path; /* with and without a driver's prefix */
    const struct filesystem *filesystem;
    int *site_line_numbers; /* NULL, or receives for each hint the line of brio.conf that set it */
};

/* Adds the hints of the environment, the hints file and brio.conf. Returns an MPI class. */
int load_external_hints(struct hints *hints, const struct hint_target *target, struct error *error);

/* Whether a section of brio.conf with this lowercase name can match a filesystem. */
bool is_filesystem_section_name(const char *name);

#endif
