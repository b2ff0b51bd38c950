/*
 * datatype.h - MPI datatypes and data representations, turned into layouts and streams.
 *
 * A type is decoded once, and the result cached on it. Any thread may call these. They return
 * an MPI class and describe a failure in *error. A null or uncommitted type is MPI_ERR_TYPE,
 * and never reaches one of the application's error handlers.
 */
#ifndef MPIIO_DATATYPE_H
#define MPIIO_DATATYPE_H

#include "adio/base/error.h"
#include "adio/datarep/stream.h"
#include <mpi.h>

/* A data representation. Never freed. */
struct datarep;

const struct datarep *datarep_get_native(void);
const struct datarep *datarep_find(const char *name); /* NULL if there is none */

/* The calling convention of a registered representation's callbacks. */
enum datarep_binding { DATAREP_C, DATAREP_C_LARGE, DATAREP_FORTRAN, DATAREP_FORTRAN_LARGE };

struct datarep_callbacks {
    enum datarep_binding binding;
    void (*read)(void); /* NULL for MPI_CONVERSION_FN_NULL */
    void (*write)(void);
    void (*extent)(void);
    void *state; /* passed through; for Fortran, the address of a heap copy */
};

int datarep_register(const char *name, const struct datarep_callbacks *callbacks,
                     struct error *error);

/* A datatype's layout in a file. The caller releases `layout`. `parameter` is for messages. */
struct file_type {
    struct layout *layout;
    int64_t extent;
};

int datatype_get_file_type(MPI_Datatype type, const char *parameter, const struct datarep *datarep,
                           struct file_type *result, struct error *error);

/* For MPI_File_get_type_extent: the type need not be committed. */
int datatype_get_file_extent(MPI_Datatype type, const struct datarep *datarep, int64_t *extent,
                             struct error *error);

/*
 * Opens the stream of `count` items at `buffer`, which may be in GPU memory. It outlives
 * MPI_Type_free, except that with `has_callbacks` it passes `type` to the callbacks. Overflow is
 * MPI_ERR_COUNT; a NULL buffer whose data would be at address 0 is MPI_ERR_BUFFER. On failure
 * *stream is zeroed.
 */
int datatype_open_stream(void *buffer, int64_t count, MPI_Datatype type,
                         const struct datarep *datarep, struct stream *stream, struct error *error);

/* Returns the size of a contiguous predefined type that is already cached; else 0. */
int64_t datatype_get_contiguous_size(MPI_Datatype type);

/* A reference to a valid type, for MPI_File_get_view. Its cost is independent of the type. */
struct retained_type {
    MPI_Datatype handle;
    bool derived;
};

int datatype_retain(MPI_Datatype type, struct retained_type *retained, struct error *error);
void datatype_release(struct retained_type *retained);
/* Returns a predefined type itself; else a committed copy that the application must free. */
int datatype_copy_retained(const struct retained_type *retained, MPI_Datatype *copy,
                           struct error *error);

/*
 * Frees the cache's keyval, since with sessions MPI may be finalized and initialized again. No
 * other thread may be in a function of this header. The next decode creates a new keyval.
 */
void datatype_free_cache_keyval(void);

#endif
