/* objects.c - search the objects that the application has loaded. */
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

const char *get_object_path(const void *address)
{
    Dl_info found;
    return address && dladdr(address, &found) ? found.dli_fname : NULL;
}

struct nth_object {
    size_t to_skip;
    char path[PATH_MAX];
};

/* Only copies the path: dlopen acquires the loader's locks in the opposite order. */
static int copy_nth_path(struct dl_phdr_info *object, size_t size, void *state)
{
    struct nth_object *search = state;
    (void)size;
    if (search->to_skip-- > 0)
        return 0;
    (void)snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

/*
 * An interpreter loads a module and its MPI with RTLD_LOCAL, which hides them from RTLD_NEXT. A
 * module is listed before its dependencies, so this finds the symbol that the loader would bind.
 */
static void *search_each_object(const char *name, const void *excluded)
{
    for (size_t index = 1;; index++) { /* index 0 is the executable */
        struct nth_object object = {.to_skip = index};
        if (!dl_iterate_phdr(copy_nth_path, &object))
            return NULL;
        void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        void *found = dlsym(handle, name);
        if (found && found != excluded && !dlsym(handle, "brio_version"))
            return found; /* the handle stays open, so that the address stays valid */
        (void)dlclose(handle);
    }
}

/* No library but MPI's defines this name. */
static const char *find_mpi_path(void)
{
    static const char name[] = "PMPI_Get_library_version";
    void *found = dlsym(RTLD_NEXT, name);
    return get_object_path(found ? found : search_each_object(name, NULL));
}

void *brio_next_definition(const char *name)
{
    struct mpi_library mpi;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) /* the global definition may be a profiler's, which would call Brio again */
        found = search_each_object(name, dlsym(RTLD_DEFAULT, name));
    if (!found && find_mpi_library(&mpi)) /* which may come before Brio */
        found = dlsym(mpi.handle, name);
    (void)dlerror();
    return found;
}

static void detect_abi(struct mpi_library *mpi)
{
    if (strstr(basename(mpi->path), "libmpi_abi")) /* the standard prescribes this name */
        mpi->abi = "abi", mpi->title = "the MPI standard ABI";
    else if (dlsym(mpi->handle, "ompi_mpi_comm_world"))
        mpi->abi = "openmpi", mpi->title = "Open MPI";
    else if (dlsym(mpi->handle, "MPIR_Dup_fn"))
        mpi->abi = "mpich", mpi->title = "MPICH's ABI";
    else
        mpi->abi = NULL, mpi->title = "this MPI";
}

bool find_mpi_library(struct mpi_library *mpi)
{
    mpi->path = find_mpi_path();
    mpi->handle = mpi->path ? dlopen(mpi->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (mpi->handle)
        detect_abi(mpi);
    return mpi->handle != NULL;
}

bool is_file_call(const char *name)
{
    return strstr(name, "_File_") || strstr(name, "_Register_datarep");
}
