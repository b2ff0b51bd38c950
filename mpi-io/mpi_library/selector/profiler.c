/*
 * profiler.c - keep a profiler that the application links ahead of Brio.
 *
 * Behind a preloaded Brio, or in "-lbrio -ldarshan", the profiler would see no MPI-IO. Forwarding
 * the calls to it would fail: Darshan forwards with dlsym(RTLD_NEXT), and would reach the MPI
 * library. Only the load order helps, so the process re-executes itself, before main, with the
 * profiler preloaded just ahead of Brio.
 */
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Holds the user's LD_PRELOAD during the restart. */
static const char saved_preload[] = "BRIO_SAVED_PRELOAD";

/* Lists the objects between Brio and the MPI library that define MPI-IO calls, as in PATH. */
static void list_profilers(const struct mpi_library *mpi, char *list, size_t size)
{
    const char *other_brio = get_object_path(dlsym(RTLD_NEXT, "brio_version"));
    for (const char *const *name = entry_names; *name; name++) {
        void *next = is_file_call(*name) ? dlsym(RTLD_NEXT, *name) : NULL;
        const char *path = next != dlsym(mpi->handle, *name) ? get_object_path(next) : NULL;
        if (!path || path == other_brio)
            continue;
        /* LD_PRELOAD cannot quote its separators, but finds a bare name as the loader did. */
        if (strpbrk(path, " :"))
            path = basename(path);
        size_t used = strlen(list);
        if (!strstr(list, path) && used + strlen(path) + 1 < size)
            (void)snprintf(list + used, size - used, "%s:", path);
    }
}

/* Returns the start of Brio's path in `preload`, or the end of `preload` if Brio is linked. */
static const char *find_brio_in_preload(const char *preload)
{
    const char *position = strstr(preload, basename(get_object_path(entry_names)));
    while (position && position > preload && !strchr(" :", position[-1]))
        position--;
    return position ? position : preload + strlen(preload);
}

/* An object from dlopen follows the C library. Its process has begun, and must not restart. */
static bool was_loaded_at_start(void)
{
    Dl_info unused;
    struct link_map *object, *libc;
    if (!dladdr1(entry_names, &unused, (void **)&object, RTLD_DL_LINKMAP) ||
        !dladdr1(gnu_get_libc_version(), &unused, (void **)&libc, RTLD_DL_LINKMAP))
        return false;
    while (object && object != libc)
        object = object->l_next;
    return object != NULL;
}

/* If the loader was run as a command, /proc/self/exe is not the application. A set-user-ID
 * program ignores LD_PRELOAD. */
static void reexecute(char **arguments, const char *preload, const char *position,
                      const char *profilers)
{
    char program[PATH_MAX], *reordered;
    if (!getauxval(AT_BASE) || getauxval(AT_SECURE) || !realpath("/proc/self/exe", program) ||
        asprintf(&reordered, "%.*s:%s%s", (int)(position - preload), preload, profilers, position) <
            0)
        return;
    if (setenv(saved_preload, preload, 1) == 0 && setenv("LD_PRELOAD", reordered, 1) == 0)
        (void)execv(program, arguments);
    free(reordered);
}

static void put_profilers_first(char **arguments)
{
    char profilers[PATH_MAX] = "";
    struct mpi_library mpi;
    /* Most processes have no MPI library, and skip the search. */
    if (dlsym(RTLD_NEXT, "PMPI_Get_library_version") && was_loaded_at_start() &&
        find_mpi_library(&mpi))
        list_profilers(&mpi, profilers, sizeof profilers);
    (void)dlerror();
    if (!*profilers)
        return;
    const char *variable = getenv("LD_PRELOAD"), *preload = variable ? variable : "";
    reexecute(arguments, preload, find_brio_in_preload(preload), profilers);
    (void)dprintf(STDERR_FILENO,
                  "brio: warning: a profiler will see no MPI-IO unless LD_PRELOAD begins with %s\n",
                  profilers);
}

/* The GNU C library gives constructors the arguments of main. */
__attribute__((constructor)) static void reorder_preload(int count, char **arguments)
{
    (void)count;
    if (!getenv(saved_preload))
        put_profilers_first(arguments);

    /* The application's children may not be linked with the profiler. */
    const char *saved = getenv(saved_preload);
    if (saved && (*saved ? setenv("LD_PRELOAD", saved, 1) : unsetenv("LD_PRELOAD")) == 0)
        (void)unsetenv(saved_preload);
}
