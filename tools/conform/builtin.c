/*
 * builtin.c - reach the MPI library's own MPI-IO from a program that is linked with Brio.
 *
 * A table of the library's functions is insufficient: it calls its own MPI_File_ names, and Brio
 * also intercepts the Wait and Test calls. So the program re-executes itself with the MPI library
 * preloaded, which puts it ahead of Brio for every name and every caller.
 */
#include "tools/conform/builtin.h"
#include "tools/conform/options.h"
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char restart_variable[] = "BRIO_CONFORM_RESTARTED";

static const char *find_defining_library(const char *symbol)
{
    Dl_info found;
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address && dladdr(address, &found) ? found.dli_fname : "";
}

static void prepend_preload(const char *library)
{
    const char *others = getenv("LD_PRELOAD");
    char *list;
    /* LD_PRELOAD cannot quote its separators, but finds a bare name as the loader did before. */
    if (strpbrk(library, " :"))
        library = basename(library);
    if (asprintf(&list, "%s:%s", library, others ? others : "") < 0)
        usage_error("out of memory");
    setenv("LD_PRELOAD", list, 1);
    free(list);
}

void use_builtin_io(char **argv)
{
    const char *mpi = find_defining_library("PMPI_Comm_rank");
    char self[PATH_MAX] = "";
    if (*mpi && strcmp(find_defining_library("PMPI_File_open"), mpi) == 0)
        return;
    if (!*mpi || getenv(restart_variable))
        usage_error("--builtin needs Brio as a shared library, and an MPI library with MPI-IO");
    prepend_preload(mpi);
    setenv(restart_variable, "1", 1);
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0)
        execv(self, argv);
    usage_error("--builtin cannot restart the program: %s", strerror(errno));
}
