/* view.c - file views: validation, offset mapping, MPI_File_set_view and MPI_File_get_view. */
#include "adio/base/debug.h"
#include "adio/base/hash.h"
#include "adio/comm/wait.h"
#include "adio/file/collective_flush.h"
#include "adio/file/shared_pointer.h"
#include "mpi-io/checks.h"
#include "mpi-io/datarep.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/info.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <inttypes.h>
#include <stdio.h>

void view_destroy(struct view *view)
{
    datatype_release(&view->etype);
    datatype_release(&view->filetype);
    layout_release(view->layout);
    view->layout = NULL;
}

static int check_order(const struct file_type *type, const char *parameter, bool writable,
                       struct error *error)
{
    const struct layout_shape *shape = layout_get_shape(type->layout);
    const char *reason = NULL;
    if (shape->size == 0)
        return MPI_SUCCESS;
    if (shape->low < 0 || type->extent < 0)
        reason = "has a negative displacement or extent";
    else if (!shape->monotonic)
        reason = "has decreasing displacements";
    else if (writable && (!shape->ordered || type->extent == 0))
        reason = "overlaps itself, which requires MPI_MODE_RDONLY";
    if (!reason)
        return MPI_SUCCESS;
    return error_set(error, MPI_ERR_TYPE, "%s (true_lb %" PRId64 ", extent %" PRId64 ") %s",
                     parameter, shape->low, type->extent, reason);
}

static int set_etype(struct view *view, MPI_Datatype etype, bool writable, struct error *error)
{
    struct file_type type;
    if (datatype_get_file_type(etype, "etype", view->datarep, &type, error))
        return error->class;
    view->etype_size = layout_get_shape(type.layout)->size;
    check_order(&type, "etype", writable, error);
    layout_release(type.layout);
    return error->class ? error->class : datatype_retain(etype, &view->etype, error);
}

static int set_filetype(struct view *view, MPI_Datatype filetype, bool writable,
                        struct error *error)
{
    struct file_type type;
    if (datatype_get_file_type(filetype, "filetype", view->datarep, &type, error))
        return error->class;
    view->layout = type.layout;
    view->tiling = (struct tiling){type.layout, 0, type.extent};
    int64_t size = layout_get_shape(type.layout)->size;
    if (view->etype_size == 0 && size > 0)
        return error_set(error, MPI_ERR_TYPE, "etype has size 0, but filetype has size %" PRId64,
                         size);
    if (view->etype_size == 0) /* a rank without data may pass one empty type for both */
        view->etype_size = 1;
    if (size % view->etype_size)
        return error_set(error, MPI_ERR_TYPE,
                         "filetype size %" PRId64 " is not a multiple of etype size %" PRId64, size,
                         view->etype_size);
    if (check_order(&type, "filetype", writable, error))
        return error->class;
    return datatype_retain(filetype, &view->filetype, error);
}

static void set_displacement(struct view *view, int64_t displacement)
{
    const struct layout_shape *shape = layout_get_shape(view->layout);
    view->tiling.origin = displacement;
    if (!shape->size || shape->extent_count != 1 || shape->size != view->tiling.extent ||
        __builtin_add_overflow(displacement, shape->low, &view->contiguous_offset))
        view->contiguous_offset = -1;
}

int view_init(struct view *view, struct error *error)
{
    struct file_type bytes;
    if (datatype_get_file_type(MPI_BYTE, "etype", datarep_get_native(), &bytes, error))
        return error->class;
    *view = (struct view){.datarep = datarep_get_native(),
                          .etype = {MPI_BYTE, false},
                          .filetype = {MPI_BYTE, false},
                          .etype_size = 1,
                          .layout = bytes.layout,
                          .tiling = {bytes.layout, 0, 1}};
    return MPI_SUCCESS;
}

static int set_offset_overflow(int64_t offset, struct error *error)
{
    return error_set(error, MPI_ERR_ARG,
                     "offset is %" PRId64 ": the byte offset in the file overflows 64 bits",
                     offset);
}

int view_locate(const struct view *view, int64_t offset, int64_t size, int64_t *position,
                struct layout_shape *shape, struct error *error)
{
    int64_t end;
    *shape = (struct layout_shape){.size = size, .monotonic = true, .ordered = true};
    if (__builtin_mul_overflow(offset, view->etype_size, position) ||
        __builtin_add_overflow(*position, size, &end))
        return set_offset_overflow(offset, error);
    if (size == 0)
        return MPI_SUCCESS;
    if (view->contiguous_offset < 0)
        return tiling_get_shape(&view->tiling, *position, size, shape)
                   ? MPI_SUCCESS
                   : set_offset_overflow(offset, error);
    if (__builtin_add_overflow(view->contiguous_offset, end, &shape->high))
        return set_offset_overflow(offset, error);
    shape->low = shape->high - size;
    shape->extent_count = 1;
    shape->bits = (uint64_t)(shape->low | shape->high);
    return MPI_SUCCESS;
}

int view_get_byte_offset(const struct view *view, int64_t offset, int64_t *byte,
                         struct error *error)
{
    struct layout_shape shape;
    int64_t position;
    *byte = view->tiling.origin;
    if (view_is_empty(view))
        return MPI_SUCCESS;
    if (view_locate(view, offset, 1, &position, &shape, error))
        return error->class;
    *byte = tiling_get_offset(&view->tiling, position);
    return MPI_SUCCESS;
}

int view_get_end_offset(const struct view *view, int64_t file_size, int64_t *offset,
                        struct error *error)
{
    *offset = 0;
    if (view_is_empty(view) ||
        tiling_find_first_unit(&view->tiling, view->etype_size, file_size, offset))
        return MPI_SUCCESS;
    return error_set(error, MPI_ERR_ARG,
                     "whence is MPI_SEEK_END, but no etype starts at or after byte %" PRId64,
                     file_size);
}

/* The standard requires equal etype extents too, but idle ranks harmlessly pass MPI_BYTE. */
struct view_record {
    uint64_t datarep;
    bool datareps_differ, has_hints, has_remote_writes;
};

static void combine_view_records(void *lower, const void *higher)
{
    struct view_record *accumulator = lower;
    const struct view_record *operand = higher;
    accumulator->datareps_differ |=
        operand->datareps_differ || accumulator->datarep != operand->datarep;
    accumulator->has_hints |= operand->has_hints;
    accumulator->has_remote_writes |= operand->has_remote_writes;
}

static int set_datarep(struct view *view, const char *name, struct view_record *record,
                       struct error *error)
{
    if (!check_pointer(name, "datarep", error))
        return error->class;
    if (!(view->datarep = datarep_find(name)))
        return error_set(error, MPI_ERR_UNSUPPORTED_DATAREP, "datarep \"%.*s\" is not registered",
                         MPI_MAX_DATAREP_STRING, name);
    record->datarep = hash_string(view->datarep->name);
    return MPI_SUCCESS;
}

static bool check_displacement(const struct file *file, MPI_Offset displacement,
                               struct error *error)
{
    bool sequential = file->adio.amode & MPI_MODE_SEQUENTIAL;
    if (sequential != (displacement == MPI_DISPLACEMENT_CURRENT))
        return !error_set(error, MPI_ERR_ARG,
                          "disp is %lld, but must be MPI_DISPLACEMENT_CURRENT if and only if "
                          "amode has MPI_MODE_SEQUENTIAL",
                          (long long)displacement);
    return sequential || check_not_negative(displacement, "disp", error);
}

static void set_view(struct file *file, int64_t displacement, MPI_Datatype etype,
                     MPI_Datatype filetype, const char *datarep, MPI_Info info, struct error *error)
{
    struct adio_file *adio = &file->adio;
    struct view view = {0};
    struct view_record record = {0};
    struct hints changes;
    bool writable = !(adio->amode & MPI_MODE_RDONLY);
    progress_drain(&adio->pending);
    if (check_displacement(file, displacement, error) &&
        !set_datarep(&view, datarep, &record, error) && !set_etype(&view, etype, writable, error))
        set_filetype(&view, filetype, writable, error);
    info_to_hint_changes(info, adio, &changes, error);
    record.has_hints = hints_has_any(&changes);
    record.has_remote_writes = storage_consume_write_epoch(&adio->storage);
    struct reduction reduction = {.error = error,
                                  .record = &record,
                                  .size = sizeof record,
                                  .combine = combine_view_records,
                                  .sum = shared_pointer_get_local_sum(adio)};
    if (reduce(&adio->comm, &reduction) == MPI_SUCCESS && record.datareps_differ)
        error_set(error, MPI_ERR_NOT_SAME, "datarep differs between ranks: \"%s\" on rank %d",
                  view.datarep->name, adio->comm.context->rank);
    if (record.has_remote_writes)
        visibility_acquire_for_group(adio->comm.context);
    if (error->class == MPI_SUCCESS && (adio->amode & MPI_MODE_SEQUENTIAL)) {
        view_get_byte_offset(&file->view, shared_pointer_get_position(adio, reduction.sum),
                             &displacement, error);
        reduce_error(&adio->comm, error);
    }
    if (error->class || (record.has_hints && file_update_hints(adio, &changes, error))) {
        view_destroy(&view);
        return;
    }
    set_displacement(&view, displacement);
    const struct layout_shape *shape = layout_get_shape(view.layout);
    DEBUG_LOG(DEBUG_OPEN,
              "set_view: file=%s disp=%" PRId64 " etype_size=%" PRId64 " filetype_size=%" PRId64
              " filetype_extent=%" PRId64 " extent_count=%" PRId64 " datarep=%s",
              adio->storage.user_filename, displacement, view.etype_size, shape->size,
              view.tiling.extent, shape->extent_count, view.datarep->name);
    view_destroy(&file->view);
    file->view = view;
    file->position = 0;
    shared_pointer_set(adio, reduction.sum, 0);
}

int PMPI_File_set_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype etype,
                       MPI_Datatype filetype, const char *datarep, MPI_Info info)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        struct stats_timer timer = stats_start_timer(&file->adio.stats);
        file_begin_collective(&file->adio, FLUSH_AT_POINT);
        set_view(file, displacement, etype, filetype, datarep, info, &error);
        file_end_collective(&file->adio, false);
        stats_count_operation(timer, OPERATION_SET_VIEW);
        if (file->view.datarep != datarep_get_native())
            stats_record_feature(&file->adio.stats, FEATURE_CONVERSION);
    }
    return errhandler_raise(handle, "MPI_File_set_view", &error);
}
PROFILED(MPI_File_set_view);

static void copy_types(const struct view *view, MPI_Datatype *etype, MPI_Datatype *filetype,
                       struct error *error)
{
    if (datatype_copy_retained(&view->etype, etype, error) == MPI_SUCCESS &&
        datatype_copy_retained(&view->filetype, filetype, error) && view->etype.derived)
        PMPI_Type_free(etype);
}

int PMPI_File_get_view(MPI_File handle, MPI_Offset *displacement, MPI_Datatype *etype,
                       MPI_Datatype *filetype, char *datarep)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(displacement, "disp", &error) &&
        check_pointer(etype, "etype", &error) && check_pointer(filetype, "filetype", &error) &&
        check_pointer(datarep, "datarep", &error)) {
        *displacement = file->view.tiling.origin;
        (void)snprintf(datarep, MPI_MAX_DATAREP_STRING, "%.*s", MPI_MAX_DATAREP_STRING - 1,
                       file->view.datarep->name);
        copy_types(&file->view, etype, filetype, &error);
    }
    return errhandler_raise(handle, "MPI_File_get_view", &error);
}
PROFILED(MPI_File_get_view);
