/* bind.c - resolve each exported name of the selector to its implementation. */
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* These two need no MPI, so they must work without a build. */
const char *brio_version(void)
{
    return PACKAGE_VERSION;
}

static _Atomic(void *) build;

const char *brio_last_error(void)
{
    const char *(*get_last_error)(void) = build ? dlsym(build, "brio_last_error") : NULL;
    return get_last_error ? get_last_error() : "";
}

/*
 * Takes no lock, since another thread may call MPI from a constructor while it holds the loader's.
 * Concurrent threads load the same build. No build is chosen until an MPI library is loaded.
 */
static void choose_build(void)
{
    static atomic_bool chosen;
    struct mpi_library mpi;
    if (!chosen && find_mpi_library(&mpi)) {
        hide_unimplemented_names(&mpi);
        build = load_build(&mpi);
        chosen = true;
    }
}

static bool initializes_mpi(const char *name)
{
    return strstr(name, "MPI_Init") || strstr(name, "MPI_Session_init");
}

/* A build for an older MPI lacks the newer calls, by which ranks may order their accesses. */
static void report_unintercepted_call(void)
{
    void (*report)(void) = dlsym(build, "brio_record_unintercepted_call");
    if (report)
        report();
}

static void *bind_to_mpi_library(const char *name)
{
    void *next = brio_next_definition(name);
    if (!next)
        (void)dprintf(STDERR_FILENO, "brio: the MPI library does not define %s\n", name);
    else if (build && !initializes_mpi(name))
        report_unintercepted_call();
    else if (strcasestr(name, "_File_open")) /* an application without MPI-IO loses nothing */
        warn_no_matching_build();
    return next;
}

static void *bind_while_enabled(const char *name)
{
    choose_build();
    void *target = build ? dlsym(build, name) : NULL;
    return target ? target : bind_to_mpi_library(name);
}

/* Loads no build, so that a broken or missing one does not matter. */
static void *bind_while_disabled(const char *name)
{
    struct mpi_library mpi;
    if (find_mpi_library(&mpi))
        hide_unimplemented_names(&mpi);
    void *next = brio_next_definition(name);
    if (!next && strncmp(name, "brio_", strlen("brio_")) != 0)
        (void)dprintf(STDERR_FILENO,
                      "brio: BRIO_DISABLE is set, and the MPI library does not define %s\n", name);
    return next;
}

bool selector_uses_build(void)
{
    return build && !selector_is_disabled();
}

void *selector_bind(const char *name)
{
    int saved_errno = errno;
    void *target = selector_is_disabled() ? bind_while_disabled(name) : bind_while_enabled(name);
    (void)dlerror(); /* hides Brio's failed lookups from the application */
    errno = saved_errno;
    return target;
}
