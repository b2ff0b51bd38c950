/* builds.c - load the installed build that best matches the application's MPI library. */
#include "adio/base/launcher_rank.h"
#include "mpi-io/mpi_library/selector/selector.h"
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_VERSION_BYTES = 8192, /* the largest MPI_MAX_LIBRARY_VERSION_STRING of the ABIs */
    MAX_CAUSE_BYTES = 1024
};

/* Uses the directory that the loader recorded, before the application could call chdir. */
static bool find_adjacent_builds(void *selector, char *directory)
{
    char origin[PATH_MAX], path[PATH_MAX];
    if (dlinfo(selector, RTLD_DI_ORIGIN, origin) != 0 ||
        snprintf(path, PATH_MAX, "%s/%s", origin, basename(get_object_path(entry_names))) >=
            PATH_MAX ||
        !realpath(path, origin))
        return false;
    *strrchr(origin, '/') = '\0';
    return snprintf(directory, PATH_MAX, "%s/brio", origin) < PATH_MAX;
}

/* The build tree may be deleted and its path reused by another user, whose code must not run. */
static bool is_owned_by_user(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

/* A copy of libbrio.so.1 with no adjacent builds uses the directory configured at build time. */
static const char *find_builds_directory(char *adjacent)
{
    void *selector = dlopen(get_object_path(entry_names), RTLD_LAZY | RTLD_NOLOAD);
    if (selector && find_adjacent_builds(selector, adjacent) && access(adjacent, F_OK) == 0)
        return adjacent;
    return is_owned_by_user(uninstalled_builds) ? uninstalled_builds : installed_builds;
}

/* Formats the name of a build for exactly this MPI library, such as mpich-4.0.2. */
static void format_build_name(const struct mpi_library *mpi, char *name, size_t size)
{
    char text[MAX_VERSION_BYTES] = "";
    int length;
    int (*get_version)(char *, int *) = dlsym(mpi->handle, "PMPI_Get_library_version");
    if (!get_version || get_version(text, &length) != 0)
        *text = '\0';
    const char *version = text + strcspn(text, "0123456789");
    (void)snprintf(name, size, "%s-%.*s", mpi->abi, (int)strspn(version, "0123456789."), version);
}

/* A call missing from the build would pass one of Brio's file handles to the MPI library. */
static const char *find_missing_file_call(void *build, const struct mpi_library *mpi)
{
    for (const char *const *name = entry_names; *name; name++)
        if (is_file_call(*name) && !dlsym(build, *name) && dlsym(mpi->handle, *name))
            return *name;
    return NULL;
}

/* RTLD_NOW rejects a build that needs symbols which `mpi` lacks, before the first call. */
static void *try_build(const char *directory, const char *name, const struct mpi_library *mpi,
                       char *cause)
{
    char path[PATH_MAX];
    size_t abi_length = strlen(mpi->abi);
    if (strncmp(name, mpi->abi, abi_length) != 0 || name[abi_length] != '-' ||
        snprintf(path, sizeof path, "%s/%s/libbrio-core.so", directory, name) >= PATH_MAX)
        return NULL;

    /* A build finds Brio's names and then MPI's in the global scope, where they may not be yet. */
    void *build = NULL;
    if (dlopen(get_object_path(entry_names), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) &&
        dlopen(mpi->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL))
        build = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!build) {
        (void)snprintf(cause, MAX_CAUSE_BYTES, "%s", dlerror());
        return NULL;
    }
    const char *missing = find_missing_file_call(build, mpi);
    if (!missing)
        return build;
    (void)snprintf(cause, MAX_CAUSE_BYTES, "the build %s lacks %s", name, missing);
    (void)dlclose(build);
    return NULL;
}

/* ABIs are backward compatible, so older builds are tried first, and the nearest version first. */
static void *load_nearest_build(const char *directory, const struct mpi_library *mpi, char *cause)
{
    char exact_name[NAME_MAX];
    struct dirent **builds;
    void *build = NULL;
    int count = scandir(directory, &builds, NULL, versionsort), older = 0;
    if (count < 0) {
        (void)snprintf(cause, MAX_CAUSE_BYTES, "%.900s: %m", directory);
        return NULL;
    }
    format_build_name(mpi, exact_name, sizeof exact_name);
    while (older < count && strverscmp(builds[older]->d_name, exact_name) <= 0)
        older++;
    for (int i = 0; i < count; i++) {
        struct dirent *next = builds[i < older ? older - 1 - i : i];
        if (!build)
            build = try_build(directory, next->d_name, mpi, cause);
        free(next);
    }
    free(builds);
    return build;
}

/* Why no build was loaded. The first thread that fails fills it. */
static struct {
    atomic_bool is_claimed;
    _Atomic(const char *) pending_warning;
    char text[2 * MAX_CAUSE_BYTES];
} failure;

void *load_build(const struct mpi_library *mpi)
{
    char directory[PATH_MAX], cause[MAX_CAUSE_BYTES] = "";
    void *build =
        mpi->abi ? load_nearest_build(find_builds_directory(directory), mpi, cause) : NULL;
    if (build || atomic_exchange(&failure.is_claimed, true))
        return build;
    (void)snprintf(failure.text, sizeof failure.text,
                   "%s has no build for %s (%s), so the program runs on its own MPI-IO; %s",
                   get_object_path(entry_names), mpi->title, mpi->path,
                   *cause     ? cause
                   : mpi->abi ? "configure Brio with that MPI's MPICC and the same prefix"
                              : "Brio knows only the ABIs of MPICH, Open MPI and the standard");
    failure.pending_warning = failure.text;
    return NULL;
}

void warn_no_matching_build(void)
{
    const char *warning = atomic_exchange(&failure.pending_warning, NULL);
    if (warning && launcher_get_rank() <= 0)
        (void)dprintf(STDERR_FILENO, "brio: warning: %s\n", warning);
}
