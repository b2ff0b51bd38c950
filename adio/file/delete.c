/* delete.c - delete a file by its name. */
#include "adio/drivers/load.h"
#include "adio/file/file.h"
#include "adio/file/load_hints.h"
#include <fcntl.h>
#include <string.h>

int file_delete(const char *name, struct hints *hints, struct error *error)
{
    struct filesystem filesystem = {0};
    struct driver_names names;
    const char *path = strip_prefix(name, &names);
    (void)filesystem_probe(path, false, &filesystem);
    if (load_external_hints(hints, &(struct hint_target){name, path, &filesystem, NULL}, error))
        return error->class;
    if (*hints->driver && (driver_is_built_in(hints->driver) || driver_is_installed(hints->driver)))
        memcpy(names.hint, hints->driver, sizeof names.hint);
    struct choice choice = choose_driver(&names, &filesystem, false, error);
    if (error->class != MPI_SUCCESS)
        return error->class;
    int errnum = choice.driver->remove((struct adio_name){AT_FDCWD, path});
    return errnum ? error_from_errno(error, errnum, "cannot delete '%s'", path) : MPI_SUCCESS;
}
