/*
 * last_error.c - the message for the error class that a failed call returns.
 *
 * Applications compare return codes with the classes, so Brio defines no error codes. A code thus
 * does not identify one of several failures of its class. MPI_Error_string names a file only if all
 * failures of the class since the application's last query concern that file.
 *
 * A class such as MPI_ERR_COUNT may also come from a non-file call, whose failure Brio does not
 * see. So such a class gets the message only inside a file's error handler.
 */
#include "mpi-io/last_error.h"
#include "adio/base/debug.h"
#include "adio/base/hash.h"
#include "adio/base/symbol.h"
#include "brio.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <stdio.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 256, CLASSES = 128 };

static _Thread_local struct {
    int class;
    bool is_in_handler;
    char text[ERROR_TEXT_SIZE + MAX_NAME_LENGTH + 160];
    struct {
        uint32_t source_hash; /* of the file name, or else of the message */
        bool is_unread, is_ambiguous;
    } classes[CLASSES];
} last;

static void record_source(int class, const char *source)
{
    __typeof__(&last.classes[0]) entry = &last.classes[(unsigned)class % CLASSES];
    uint32_t hash = (uint32_t)hash_string(source);
    entry->is_ambiguous = entry->is_unread && (entry->is_ambiguous || entry->source_hash != hash);
    entry->is_unread = true;
    entry->source_hash = hash;
}

void last_error_record(const char *call, const struct adio_file *file, const struct error *error)
{
    char location[96] = "", file_suffix[MAX_NAME_LENGTH + 16] = "";
    if (error->rank < 0 && file)
        (void)snprintf(location, sizeof location, "rank %d on %.40s: ", file->comm.context->rank,
                       error_get_host_name());
    else if (error->rank < 0)
        (void)snprintf(location, sizeof location, "on %.40s: ", error_get_host_name());
    if (file && !strstr(error->text, file->storage.user_filename)) {
        size_t length = strlen(file->storage.user_filename);
        (void)snprintf(file_suffix, sizeof file_suffix, " (file '%.*s')", MAX_NAME_LENGTH,
                       file->storage.user_filename +
                           (length > MAX_NAME_LENGTH ? length - MAX_NAME_LENGTH : 0));
    }
    record_source(error->class, file ? file->storage.user_filename : error->text);
    last.class = error->class;
    (void)snprintf(last.text, sizeof last.text, "%.40s: %s%s%s", call, location, error->text,
                   file_suffix);
    /* Any enabled category logs errors. */
    DEBUG_LOG(debug_categories, "error: call=%s class=%d text=%s", call, error->class, last.text);
}

void last_error_set_in_handler(bool is_in_handler)
{
    last.is_in_handler = is_in_handler;
}

/* The classes of the standard's table "I/O Error Classes". */
static bool is_io_class(int class)
{
    static const int io_classes[] = {MPI_ERR_FILE,
                                     MPI_ERR_NOT_SAME,
                                     MPI_ERR_AMODE,
                                     MPI_ERR_UNSUPPORTED_DATAREP,
                                     MPI_ERR_UNSUPPORTED_OPERATION,
                                     MPI_ERR_NO_SUCH_FILE,
                                     MPI_ERR_FILE_EXISTS,
                                     MPI_ERR_BAD_FILE,
                                     MPI_ERR_ACCESS,
                                     MPI_ERR_NO_SPACE,
                                     MPI_ERR_QUOTA,
                                     MPI_ERR_READ_ONLY,
                                     MPI_ERR_FILE_IN_USE,
                                     MPI_ERR_DUP_DATAREP,
                                     MPI_ERR_CONVERSION,
                                     MPI_ERR_IO};
    for (size_t i = 0; i < sizeof io_classes / sizeof *io_classes; i++)
        if (io_classes[i] == class)
            return true;
    return false;
}

const char *brio_last_error(void)
{
    return last.text;
}

/* Truncates `detail` in the middle, where the path is, if it does not fit. */
static void append_detail(char *text, int *length, const char *detail)
{
    int used = *length, size = (int)strlen(detail);
    while (used > 0 && text[used - 1] == ' ')
        used--;
    const char *separator = used ? "; " : "";
    size_t capacity = (size_t)(MPI_MAX_ERROR_STRING - used);
    int max_length = (int)capacity - (int)sizeof "; ...", tail = max_length / 3;
    if (size <= max_length)
        (void)snprintf(text + used, capacity, "%s%.*s", separator, size, detail);
    else
        (void)snprintf(text + used, capacity, "%s%.*s...%.*s", separator, max_length - tail, detail,
                       tail, detail + size - tail);
    *length = (int)strlen(text);
}

int PMPI_Error_string(int code, char *text, int *length)
{
    int result = NEXT(PMPI_Error_string)(code, text, length);
    if (result != MPI_SUCCESS || code <= MPI_SUCCESS || code >= CLASSES)
        return result;
    last.classes[code].is_unread = false;
    if (code != last.class || !(is_io_class(code) || last.is_in_handler))
        return MPI_SUCCESS;
    last.is_in_handler = false; /* a handler that throws or calls longjmp never resets it */
    if (!MPI_LIBRARY_DESCRIBES_CLASSES)
        *length = 0;
    append_detail(
        text, length,
        last.classes[code].is_ambiguous
            ? "several calls failed with this class, and brio_last_error() describes the last"
            : last.text);
    return MPI_SUCCESS;
}
PROFILED(MPI_Error_string);
