/* info.c - conversion between hints and MPI_Info objects, and the queries of brio.h. */
#include "mpi-io/info.h"
#include "adio/device/device.h"
#include "adio/file/collective_flush.h"
#include "adio/hints/reported.h"
#include "mpi-io/checks.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <stdio.h>
#include <string.h>

static void get_mark(MPI_Info info, const char *key, char mark[MIN_INFO_VALUE_LENGTH + 1])
{
    char value[MPI_MAX_INFO_VAL + 1];
    if (mpi_library_get_info_value(info, key, value))
        (void)snprintf(mark, MIN_INFO_VALUE_LENGTH + 1, "%.*s", MIN_INFO_VALUE_LENGTH, value);
}

static bool describes_file(MPI_Info info, const char *name)
{
    char value[MPI_MAX_INFO_VAL + 1];
    return name && mpi_library_get_info_value(info, "filename", value) && strcmp(value, name) == 0;
}

/* The file's own earlier info is applied in full, so an application can restore its settings. */
void info_to_hints(MPI_Info info, const char *filename, struct hints *hints, struct error *error)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    struct hint_marks marks;
    int count = 0;
    hints_init(hints);
    if (!info && info != MPI_INFO_NULL) /* SMPI's is zero */
        error_set(error, MPI_ERR_INFO, "info is 0, which is not MPI_INFO_NULL");
    else if (info != MPI_INFO_NULL && PMPI_Info_get_nkeys(info, &count) != MPI_SUCCESS)
        error_set(error, MPI_ERR_INFO, "info is invalid: MPI_Info_get_nkeys failed");
    marks.reported[0] = marks.requested[0] = '\0';
    if (count && !describes_file(info, filename)) {
        get_mark(info, HINT_REPORTED_KEY, marks.reported);
        get_mark(info, HINT_REQUESTED_KEY, marks.requested);
    }
    for (int i = 0; i < count; i++)
        if (PMPI_Info_get_nthkey(info, i, key) == MPI_SUCCESS &&
            mpi_library_get_info_value(info, key, value))
            hints_set_from_info(hints, &marks, key, value);
}

void info_to_hint_changes(MPI_Info info, struct adio_file *file, struct hints *changes,
                          struct error *error)
{
    info_to_hints(info, file->storage.user_filename, changes, error);
    file_drop_repeated_hints(file, changes);
}

struct info_report {
    MPI_Info info;
    const struct hints *hints;
    struct hint_marks marks;
    bool failed;
};

/* Open MPI limits keys to 35 characters, and a hints file may have set a longer one. */
static void set_value(struct info_report *report, const char *key, const char *value)
{
    if (*value && strlen(key) < MPI_MAX_INFO_KEY &&
        PMPI_Info_set(report->info, key, value) != MPI_SUCCESS)
        report->failed = true;
}

/* Truncates a value that exceeds MPI_MAX_INFO_VAL, at a space if it has one. */
static void add_hint(void *state, const char *key, const char *value, enum hint_source source)
{
    struct info_report *report = state;
    char truncated[MPI_MAX_INFO_VAL];
    (void)source;
    if (snprintf(truncated, sizeof truncated, "%s", value) >= (int)sizeof truncated &&
        strrchr(truncated, ' '))
        strrchr(truncated, ' ')[1] = '\0';
    hints_mark_reported(&report->marks, report->hints, key, truncated);
    set_value(report, key, truncated);
}

/* MPI 4.1, 11.4.3: a file reports the kinds of memory that its communicator does. Brio adds GPUs'.
 */
static void add_memory_kinds(struct info_report *report, MPI_Comm comm)
{
    static const char key[] = "mpi_memory_alloc_kinds";
    char kinds[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;
    if (PMPI_Comm_get_info(comm, &info) != MPI_SUCCESS) {
        report->failed = true;
        return;
    }
    if (!mpi_library_get_info_value(info, key, kinds))
        strcpy(kinds, "mpi,system");
    device_add_kinds(kinds, MPI_MAX_INFO_VAL);
    set_value(report, key, kinds);
    report->failed |= PMPI_Info_free(&info) != MPI_SUCCESS;
}

static void write_info(struct adio_file *file, MPI_Info *info, struct error *error)
{
    struct info_report report = {.hints = &file->hints};
    if (PMPI_Info_create(&report.info) != MPI_SUCCESS) {
        error_no_memory(error);
        return;
    }
    file_visit_hints(file, add_hint, &report);
    add_memory_kinds(&report, file->comm.context->mpi_comm);
    set_value(&report, HINT_REPORTED_KEY, report.marks.reported);
    set_value(&report, HINT_REQUESTED_KEY, report.marks.requested);
    if (report.failed) {
        (void)PMPI_Info_free(&report.info);
        error_set(error, MPI_ERR_OTHER, "the MPI library failed to set a key of info_used");
    }
    *info = report.info;
}

int PMPI_File_get_info(MPI_File handle, MPI_Info *info)
{
    struct error error;
    struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(info, "info_used", &error))
        write_info(&file->adio, info, &error);
    return errhandler_raise(handle, "MPI_File_get_info", &error);
}
PROFILED(MPI_File_get_info);

int PMPI_File_set_info(MPI_File handle, MPI_Info info)
{
    struct error error;
    struct hints changes;
    struct file *file = handle_enter(handle, &error);
    if (file) {
        info_to_hint_changes(info, &file->adio, &changes, &error);
        file_begin_collective(&file->adio, FLUSH_AT_POINT);
        file_update_hints(&file->adio, &changes, &error);
        file_end_collective(&file->adio, true);
    }
    return errhandler_raise(handle, "MPI_File_set_info", &error);
}
PROFILED(MPI_File_set_info);

const char *brio_version(void)
{
    return BRIO_VERSION;
}

int brio_file_stats(MPI_File handle, struct brio_stats *stats, size_t size)
{
    struct error error;
    struct brio_stats counters;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(stats, "stats", &error)) {
        stats_take_snapshot(&file->adio.stats, &counters);
        memset(stats, 0, size);
        memcpy(stats, &counters, size < sizeof counters ? size : sizeof counters);
    }
    return errhandler_raise(handle, "brio_file_stats", &error);
}
