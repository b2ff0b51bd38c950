/* choose.h - the driver for a prefix, a hint or a filesystem's type. Calls no MPI. */
#ifndef ADIO_CHOOSE_H
#define ADIO_CHOOSE_H

#include "adio/base/error.h"
#include "adio/drivers/filesystem.h"

enum { DRIVER_NAME_SIZE = 32 };

/* The requested names, by decreasing priority; "" if unset. Trivially copyable. */
struct driver_names {
    char prefix[DRIVER_NAME_SIZE]; /* of the file's name, without its colon */
    char hint[DRIVER_NAME_SIZE];
    char forced[DRIVER_NAME_SIZE]; /* the prefix in ROMIO_FSTYPE_FORCE */
};

/*
 * Sets *names from `name` and the environment. Returns `name` without its prefix, which is one of
 * ROMIO's or the name of a filesystem's or an installed driver.
 */
const char *strip_prefix(const char *name, struct driver_names *names);

bool driver_is_built_in(const char *name);

struct choice {
    const struct adio_driver *driver;
    const char *reason;
    const char *variant; /* of a built-in driver with several tables, or NULL */
    bool overridden;     /* by the user, so the filesystem's type played no part */
    bool loaded;         /* from BRIO_DRIVER_PATH, or would have been */
    char romio_type[64]; /* for romio_filesystem_type */
};

/* Only loading a driver can fail, and the choice then holds the generic one. */
struct choice choose_driver(const struct driver_names *names, const struct filesystem *filesystem,
                            bool several_nodes, struct error *error);

#endif
