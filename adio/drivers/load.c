/* load.c - find a driver from outside Brio, check its table, and fill in what it leaves out. */
#include "adio/drivers/load.h"
#include "adio/base/mutex.h"
#include "adio/drivers/posix.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct loaded_driver {
    struct adio_driver table; /* first, so that a handle's driver leads here */
    const struct adio_driver *original;
    struct loaded_driver *next;
};

static struct mutex list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct loaded_driver *loaded_drivers;

/* An empty item is skipped, so that no code is loaded from the working directory by accident. */
static bool find_file(const char *name, char path[PATH_MAX])
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const char *list = secure_getenv("BRIO_DRIVER_PATH");
    if (!list || !*name || name[strspn(name, allowed)])
        return false;
    while (*list) {
        int length = (int)strcspn(list, ":");
        if (length && snprintf(path, PATH_MAX, "%.*s/%s.so", length, list, name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
        list += length + (list[length] == ':');
    }
    return false;
}

bool driver_is_installed(const char *name)
{
    char path[PATH_MAX];
    return find_file(name, path);
}

static const char *find_missing_slot(const struct adio_driver *driver)
{
    if (!driver->open != !driver->close)
        return driver->open ? "'close', which goes with 'open'" : "'open', which goes with 'close'";
    if (!driver->start != !driver->test)
        return driver->start ? "'test', which goes with 'start'"
                             : "'start', which goes with 'test'";
    if (driver->capabilities & ADIO_CAP_COHERENT)
        return NULL;
    if (!driver->flush)
        return "'flush', which a driver without ADIO_CAP_COHERENT needs";
    return driver->refresh ? NULL : "'refresh', which a driver without ADIO_CAP_COHERENT needs";
}

/* The version comes first, since in another version the other members may lie elsewhere. */
static bool is_usable(const struct adio_driver *driver, const char *name, const char *path,
                      struct error *error)
{
    if (!driver)
        error_set(error, MPI_ERR_IO, "%s is no driver: it does not define brio_driver", path);
    else if (driver->version != BRIO_DRIVER_VERSION)
        error_set(error, MPI_ERR_IO,
                  "the driver %s has version %u of the table, but this Brio has version %d; "
                  "build it again with this Brio's brio_driver.h",
                  path, driver->version, BRIO_DRIVER_VERSION);
    else if (!driver->name || strcmp(driver->name, name) != 0)
        error_set(error, MPI_ERR_IO, "the driver %s must have the name '%s', not '%s'", path, name,
                  driver->name ? driver->name : "");
    else if (driver->open_plan > ADIO_OPEN_FAILSAFE)
        error_set(error, MPI_ERR_IO, "the driver %s has the invalid open_plan %u", path,
                  (unsigned)driver->open_plan);
    else if (find_missing_slot(driver))
        error_set(error, MPI_ERR_IO, "the driver %s lacks the slot %s", path,
                  find_missing_slot(driver));
    else
        return true;
    return false;
}

/* Keeps the members of the handle that a loaded driver leaves to Brio. */
static int loaded_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    const struct loaded_driver *loaded = (const struct loaded_driver *)handle->driver;
    posix_reset(handle);
    int error = loaded->original->open(handle, request);
    if (error)
        return error;
    handle->readable |= (request->flags & O_ACCMODE) != O_WRONLY;
    handle->writable |= (request->flags & O_ACCMODE) != O_RDONLY;
    handle->modified = request->flags & O_CREAT;
    return 0;
}

static void fill_default_slots(struct adio_driver *table)
{
#define DEFAULT(slot) table->slot = table->slot ? table->slot : adio_generic.slot
    table->open = table->open ? loaded_open : adio_generic.open;
    table->capabilities &= ~(unsigned)(DRIVER_CAP_EXTENT_LISTS | DRIVER_CAP_EXACT_WRITES);
    if (table->start) /* a mapping would bypass the driver */
        table->capabilities =
            (table->capabilities | DRIVER_CAP_EXTENT_LISTS) & ~(unsigned)ADIO_CAP_MAPPING;
    DEFAULT(start);
    DEFAULT(test);
    DEFAULT(close);
    DEFAULT(remove);
    DEFAULT(size);
    DEFAULT(resize);
    DEFAULT(allocate);
    DEFAULT(sync);
    DEFAULT(flush);
    DEFAULT(refresh);
    DEFAULT(lock);
}

static const struct adio_driver *get_completed_table(const struct adio_driver *original)
{
    mutex_lock(&list_mutex);
    struct loaded_driver *loaded = loaded_drivers;
    while (loaded && loaded->original != original)
        loaded = loaded->next;
    if (!loaded && (loaded = malloc(sizeof *loaded))) {
        *loaded = (struct loaded_driver){*original, original, loaded_drivers};
        fill_default_slots(&loaded->table);
        loaded_drivers = loaded;
    }
    mutex_unlock(&list_mutex);
    return loaded ? &loaded->table : NULL;
}

const struct adio_driver *driver_load(const char *name, struct error *error)
{
    char path[PATH_MAX];
    if (!find_file(name, path)) {
        error_set(error, MPI_ERR_IO, "host %s has no driver %s.so in BRIO_DRIVER_PATH",
                  error_get_host_name(), name);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error, MPI_ERR_IO, "cannot load the driver %s", dlerror());
        return NULL;
    }
    const struct adio_driver *driver = dlsym(library, "brio_driver");
    if (!is_usable(driver, name, path, error)) {
        (void)dlclose(library);
        return NULL;
    }
    if (!(driver = get_completed_table(driver)))
        error_no_memory(error);
    return driver;
}
