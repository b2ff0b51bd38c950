/* deferred_open.h - the local steps of a collective open. */
#ifndef ADIO_DEFERRED_OPEN_H
#define ADIO_DEFERRED_OPEN_H

#include "adio/storage/storage.h"

/* Sets what a driver finds in a handle before it opens a file. */
void storage_fill_handle(const struct storage *storage, struct adio_handle *handle);

/*
 * Creates the file exclusively, with the layout that the hints ask for, and opens it. Returns an
 * errno value. *created says whether there is a new file, even after a failure.
 */
int storage_create(struct storage *storage, mode_t permissions, bool *created,
                   struct file_status *status);

/* As storage_open, for a request that lacks only the name and the access mode. */
int storage_open_as(struct storage *storage, struct adio_open_request request,
                    struct file_status *status);

/*
 * Opens the file that the root rank has, unless this rank has already opened what *found describes
 * and that is the same. Sets *is_ambiguous, and leaves the file open, if it may be the same file
 * through another mount. Returns an MPI class.
 */
int storage_open_same_file(struct storage *storage, struct file_status *found, bool *is_ambiguous,
                           struct error *error);

/* Closes an ambiguous file that has proved to be node-local. Returns an MPI class. */
int storage_reject_copy(struct storage *storage, struct error *error);

#endif
