/*
 * handle.h - the front end's state of an open file, and the MPI_File values that refer to it.
 *
 * A handle encodes a table index and a generation, never an address. So a stale or invalid handle
 * is detected without being dereferenced.
 */
#ifndef MPIIO_HANDLE_H
#define MPIIO_HANDLE_H

#include "adio/file/file.h"
#include "mpi-io/view.h"

struct pending;

struct file {
    struct adio_file adio;
    MPI_File handle;
    atomic_bool is_usable; /* from the end of the open to the start of the close */
    MPI_Errhandler errhandler;
    struct view view;
    _Atomic int64_t position; /* the individual pointer, in etypes */
    struct pending *split;    /* the active split collective */
    bool is_closed;           /* and not yet freed, since its failed close runs the error handler */
};

/* Sets file->handle. Returns false if out of memory or if the table is full. */
bool handle_create(struct file *file);
void handle_destroy(const struct file *file);

/* Returns NULL if `handle` does not refer to an open file. */
struct file *handle_find(MPI_File handle);

/* The same, but also finds a file with is_closed set. */
struct file *handle_find_including_closed(MPI_File handle);

/* Returns the first file, even a closed one, at or after *index, or NULL. Advances *index. */
struct file *handle_find_next_file(int *index);

/* Calls `visit` for each file whose open has returned. No file is freed meanwhile. */
void handle_visit_open_files(void (*visit)(struct adio_file *file));

/* Excludes `file` from handle_visit_open_files, and waits for a visit in another thread. */
void handle_begin_close(struct file *file);

/* The prologue of every call on a file. Clears *error, and sets it if it returns NULL. */
struct file *handle_enter(MPI_File handle, struct error *error);

/* The same for a query that needs no storage, which the handler of a failed close may make. */
struct file *handle_enter_query(MPI_File handle, struct error *error);

/* Safe beside a close in another thread. */
void handle_leave_error(MPI_File handle, const struct error *error);

#endif
