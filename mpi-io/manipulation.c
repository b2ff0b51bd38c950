/* manipulation.c - file manipulation: open, close, delete, size, sync and atomicity. */
#include "mpi-io/manipulation.h"
#include "adio/file/record.h"
#include "adio/report/process.h"
#include "mpi-io/checks.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/info.h"
#include "mpi-io/intercept.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include "mpi-io/request.h"
#include <stdlib.h>

static const char *find_amode_error(int amode)
{
    const int directions = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
    const int others = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                       MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    if (amode & ~(directions | others))
        return "has undefined bits";
    if (__builtin_popcount((unsigned)(amode & directions)) != 1)
        return "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    if ((amode & MPI_MODE_RDONLY) && (amode & (MPI_MODE_CREATE | MPI_MODE_EXCL)))
        return "has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL";
    if ((amode & MPI_MODE_RDWR) && (amode & MPI_MODE_SEQUENTIAL))
        return "has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL";
    return NULL;
}

static bool check_comm(MPI_Comm comm, struct error *error)
{
    int inter = 0;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        error_set(error, MPI_ERR_COMM, "comm is %s",
                  inter ? "an intercommunicator" : "MPI_COMM_NULL or invalid");
    return error->class == MPI_SUCCESS;
}

static bool check_name(const char *name, struct error *error)
{
    return name || !error_set(error, MPI_ERR_BAD_FILE, "filename is NULL");
}

/* With only sessions, MPI may shut down whenever no file is open, and start again. */
static void destroy_file(struct file *file)
{
    int initialized = 0;
    handle_destroy(file);
    view_destroy(&file->view);
    free(file);
    if (process_count_files(-1) == 0 && PMPI_Initialized(&initialized) == MPI_SUCCESS &&
        !initialized)
        datatype_free_cache_keyval();
}

/* Every step that can fail on a single rank precedes the error reduction of the open. */
static struct file *create_file(struct error *error)
{
    struct file *file = calloc(1, sizeof *file);
    if (!file || !handle_create(file)) {
        free(file);
        error_no_memory(error);
        return NULL;
    }
    process_count_files(1);
    view_init(&file->view, error);
    return file;
}

int PMPI_File_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *handle)
{
    struct error error;
    struct hints hints;
    uint64_t started = clock_nanoseconds();
    error.class = MPI_SUCCESS;
    if (handle)
        *handle = MPI_FILE_NULL;
    if (!check_comm(comm, &error))
        return errhandler_raise(MPI_FILE_NULL, "MPI_File_open", &error);
    if (check_pointer(handle, "fh", &error) && check_name(name, &error) && find_amode_error(amode))
        error_set(&error, MPI_ERR_AMODE, "amode 0x%x %s", (unsigned)amode, find_amode_error(amode));
    info_to_hints(info, NULL, &hints, &error);

    struct file *file = create_file(&error);
    struct open_arguments arguments = {comm,
                                       name,
                                       amode,
                                       &hints,
                                       mpi_library_has_progress_hook(),
                                       intercept_job_has_other_nodes(comm),
                                       intercept_job_has_other_ranks(comm),
                                       intercept_begin_open()};
    file_open(file ? &file->adio : NULL, &arguments, &error);
    if (file && !error.class && file->adio.comm.context->size == 1)
        visibility_acquire_locally();
    else
        visibility_acquire();
    if (error.class || !file || !handle) {
        if (file)
            destroy_file(file);
        return errhandler_raise(MPI_FILE_NULL, "MPI_File_open", &error);
    }
    record_open(&file->adio, started);
    file->errhandler = errhandler_inherit();
    file->position = file->adio.initial_position;
    file->is_usable = true;
    *handle = file->handle;
    return MPI_SUCCESS;
}
PROFILED(MPI_File_open);

/* A write whose request the application freed has no other way to report its failure. */
static void finish_requests(struct file *file, struct error *error)
{
    progress_drain(&file->adio.pending);
    requests_complete_finished();
    lock_end_leases(&file->adio.lock, error);
}

/* Collective. Does nothing the second time, which is a call from the handler of a failed close. */
static void close_once(struct file *file, struct error *error)
{
    (void)handle_enter_query(file->handle, error);
    if (file->is_closed)
        return;
    handle_begin_close(file);
    if (file->split)
        split_finish(file, MPI_STATUS_IGNORE, error);
    finish_requests(file, error);
    file_close(&file->adio, error);
    file->is_closed = true;
}

static void free_closed_file(struct file *file)
{
    file_destroy(&file->adio);
    errhandler_release(&file->errhandler);
    destroy_file(file);
}

void close_file_at_finalize(struct file *file)
{
    struct error error;
    stats_record_feature(&file->adio.stats, FEATURE_LEFT_OPEN);
    close_once(file, &error);
    if (error.class)
        errhandler_report_at_finalize(file, &error);
    free_closed_file(file);
}

/*
 * The handler receives the handle while it is still valid. It may free the file, through
 * MPI_File_close or MPI_Finalize. If it never returns, the next of those calls frees the file.
 */
int PMPI_File_close(MPI_File *handle)
{
    struct error error;
    MPI_File closing_handle = handle ? *handle : MPI_FILE_NULL;
    struct file *file = handle_enter_query(closing_handle, &error);
    if (!file || !handle)
        return errhandler_raise(MPI_FILE_NULL, "MPI_File_close", &error);
    close_once(file, &error);
    int class = errhandler_raise_on_file(file, "MPI_File_close", &error);
    if ((file = handle_find_including_closed(closing_handle)))
        free_closed_file(file);
    *handle = MPI_FILE_NULL;
    return class;
}
PROFILED(MPI_File_close);

int PMPI_File_delete(const char *name, MPI_Info info)
{
    struct error error = {.class = MPI_SUCCESS};
    struct hints hints;
    info_to_hints(info, NULL, &hints, &error);
    if (check_name(name, &error))
        file_delete(name, &hints, &error);
    return errhandler_raise(MPI_FILE_NULL, "MPI_File_delete", &error);
}
PROFILED(MPI_File_delete);

int PMPI_File_sync(MPI_File handle)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        finish_requests(file, &error);
        struct stats_timer timer = stats_start_timer(&file->adio.stats);
        file_sync(&file->adio, &error);
        stats_count_operation(timer, OPERATION_SYNC);
    }
    return errhandler_raise(handle, "MPI_File_sync", &error);
}
PROFILED(MPI_File_sync);

static int resize_file(MPI_File handle, const char *call, MPI_Offset size, bool allocate)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        if (check_not_negative(size, "size", &error) && check_not_sequential(file, &error))
            check_direction(file, true, &error);
        struct stats_timer timer = stats_start_timer(&file->adio.stats);
        file_resize(&file->adio, size, allocate, &error);
        stats_count_operation(timer, OPERATION_RESIZE);
    }
    return errhandler_raise(handle, call, &error);
}

int PMPI_File_set_size(MPI_File handle, MPI_Offset size)
{
    return resize_file(handle, "MPI_File_set_size", size, false);
}
PROFILED(MPI_File_set_size);

int PMPI_File_preallocate(MPI_File handle, MPI_Offset size)
{
    return resize_file(handle, "MPI_File_preallocate", size, true);
}
PROFILED(MPI_File_preallocate);

int PMPI_File_get_size(MPI_File handle, MPI_Offset *size)
{
    struct error error;
    int64_t bytes;
    struct file *file = handle_enter(handle, &error);
    if (file && check_pointer(size, "size", &error)) {
        struct stats_timer timer = stats_start_timer(&file->adio.stats);
        if (!cache_get_file_size(&file->adio.cache, &bytes, &error))
            *size = bytes;
        stats_count_operation(timer, OPERATION_GET_SIZE);
    }
    return errhandler_raise(handle, "MPI_File_get_size", &error);
}
PROFILED(MPI_File_get_size);

int PMPI_File_get_amode(MPI_File handle, int *amode)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(amode, "amode", &error))
        *amode = file->adio.amode;
    return errhandler_raise(handle, "MPI_File_get_amode", &error);
}
PROFILED(MPI_File_get_amode);

int PMPI_File_get_group(MPI_File handle, MPI_Group *group)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(group, "group", &error) &&
        PMPI_Comm_group(file->adio.comm.context->mpi_comm, group) != MPI_SUCCESS)
        error_no_memory(&error);
    return errhandler_raise(handle, "MPI_File_get_group", &error);
}
PROFILED(MPI_File_get_group);

int PMPI_File_set_atomicity(MPI_File handle, int flag)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        progress_drain(&file->adio.pending);
        lock_end_leases(&file->adio.lock, &error);
        if (file_set_atomic(&file->adio, flag != 0, &error) == MPI_SUCCESS && flag)
            stats_record_feature(&file->adio.stats, FEATURE_ATOMIC);
    }
    return errhandler_raise(handle, "MPI_File_set_atomicity", &error);
}
PROFILED(MPI_File_set_atomicity);

int PMPI_File_get_atomicity(MPI_File handle, int *flag)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(flag, "flag", &error))
        *flag = file->adio.lock.atomic;
    return errhandler_raise(handle, "MPI_File_get_atomicity", &error);
}
PROFILED(MPI_File_get_atomicity);
