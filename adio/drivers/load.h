/* load.h - drivers from outside Brio: NAME.so in a directory of BRIO_DRIVER_PATH. */
#ifndef ADIO_LOAD_H
#define ADIO_LOAD_H

#include "adio.h"
#include "adio/base/error.h"

/* Whether there is such a file. A name is made of letters, digits, '_' and '-'. */
bool driver_is_installed(const char *name);

/* Returns NULL and sets *error if the file is missing or is no driver. It is never unloaded. */
const struct adio_driver *driver_load(const char *name, struct error *error);

#endif
