/*
 * selector.h - libbrio.so.1, which forwards each call to the build for the application's MPI.
 *
 * Handles and constants differ between MPIs, so one prefix holds a build for each, as
 * brio/ABI-VERSION/libbrio-core.so beside this library. Neither this library nor a build depends on
 * an MPI library: the application loads its own, at startup or later. The first call then loads a
 * matching build. With none, or with BRIO_DISABLE, every call is forwarded to the MPI library.
 *
 * Nothing here includes <mpi.h>, since every build installs the same selector.
 */
#ifndef MPIIO_SELECTOR_H
#define MPIIO_SELECTOR_H

#include <stdbool.h>
#include <stddef.h>

/* Every name that some build exports, NULL-terminated. Generated from packaging/symbols.txt. */
extern const char *const entry_names[];
extern const void *const entry_addresses[]; /* of the selector's functions with those names */
extern const size_t entry_count;

/* The directories of the builds in the install prefix and in the build tree. Generated too. */
extern const char installed_builds[], uninstalled_builds[];

/* Returns the implementation of `name`, or NULL if nothing defines it. */
void *selector_bind(const char *name);

/* Whether BRIO_DISABLE sends every call to the MPI library, and whether a build receives them. */
bool selector_is_disabled(void);
bool selector_uses_build(void);

/* The definition that the application would get without Brio, or NULL. The builds use it too. */
void *brio_next_definition(const char *name);

/* The path of the loaded object that holds an address, or NULL. */
const char *get_object_path(const void *address);

struct mpi_library {
    void *handle;
    const char *path;
    const char *abi;   /* as in the names of the builds' directories; NULL if unsupported */
    const char *title; /* for messages */
};

/* Finds the MPI library that the application has loaded, whether or not its names are global. */
bool find_mpi_library(struct mpi_library *mpi);

/* Whether only the library that opened a file can serve this call. */
bool is_file_call(const char *name);

/* Makes dlsym and weak references find no MPI function that `mpi` lacks. */
void hide_unimplemented_names(const struct mpi_library *mpi);

/* Loads the best matching build and returns its handle, or NULL. */
void *load_build(const struct mpi_library *mpi);

/* Warns once per job if load_build has failed. A stub of MPI gets no build and no warning. */
void warn_no_matching_build(void);

#endif
