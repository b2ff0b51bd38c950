/* view.h - a rank's file view, and the mapping from its etypes to byte offsets. */
#ifndef MPIIO_VIEW_H
#define MPIIO_VIEW_H

#include "mpi-io/datatype.h"

struct view {
    const struct datarep *datarep;
    struct retained_type etype, filetype;
    int64_t etype_size; /* in the file */
    struct layout *layout;
    struct tiling tiling;      /* its origin is the displacement */
    int64_t contiguous_offset; /* of the view's first byte; -1 if the view has holes */
};

/* Sets the default view of a newly opened file. */
int view_init(struct view *view, struct error *error);
void view_destroy(struct view *view); /* accepts a zeroed view */

/* Maps `size` bytes at etype `offset` to *position and *shape. An overflow is MPI_ERR_ARG. */
int view_locate(const struct view *view, int64_t offset, int64_t size, int64_t *position,
                struct layout_shape *shape, struct error *error);

int view_get_byte_offset(const struct view *view, int64_t offset, int64_t *byte,
                         struct error *error);

/* Sets *offset to the index of the first etype that starts at or after `file_size`. */
int view_get_end_offset(const struct view *view, int64_t file_size, int64_t *offset,
                        struct error *error);

static inline bool view_is_empty(const struct view *view)
{
    return view->contiguous_offset < 0 && layout_get_shape(view->layout)->size == 0;
}

#endif
