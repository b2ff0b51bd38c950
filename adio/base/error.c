/* error.c - an error as an MPI error class and a message. */
#include "adio/base/error.h"
#include "adio/base/arithmetic.h"
#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int errno_to_class(int errnum)
{
    switch (errnum) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
    case EFBIG:
        return MPI_ERR_QUOTA;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ESPIPE:
        return MPI_ERR_BAD_FILE;
    case ETXTBSY:
    case EBUSY:
        return MPI_ERR_FILE_IN_USE;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

/*
 * A message that is too long is truncated in the middle, which is a path, to preserve `cause`. The
 * buffer is sized to the message: the stack may be small, and a signal handler cannot allocate.
 */
__attribute__((format(printf, 4, 0))) static int record_error(struct error *error, int class,
                                                              const char *cause, const char *format,
                                                              va_list arguments)
{
    enum { RETAINED = ERROR_TEXT_SIZE / 2 - 32, CAUSE_SIZE = ERROR_TEXT_SIZE / 2 };
    if (error->class != MPI_SUCCESS)
        return error->class;
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    size_t text_size =
        (size_t)min64(max64(vsnprintf(NULL, 0, format, arguments_copy), 0), PATH_MAX + CAUSE_SIZE) +
        1;
    va_end(arguments_copy);
    char message[text_size + CAUSE_SIZE];
    message[0] = '\0';
    (void)vsnprintf(message, text_size, format, arguments);
    size_t length = strlen(message);
    if (cause)
        length += (size_t)snprintf(message + length, CAUSE_SIZE, ": %s", cause);
    if (length <= 2 * (size_t)RETAINED)
        memcpy(error->text, message, length + 1);
    else
        (void)snprintf(error->text, sizeof error->text, "%.*s...%.*s", RETAINED, message, RETAINED,
                       message + length - RETAINED);
    error->rank = -1;
    return error->class = class;
}

int error_set(struct error *error, int class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    class = record_error(error, class, NULL, format, arguments);
    va_end(arguments);
    return class;
}

int error_from_errno(struct error *error, int errnum, const char *format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    int class = record_error(error, errno_to_class(errnum), strerror_r(errnum, text, sizeof text),
                             format, arguments);
    va_end(arguments);
    return class;
}

int error_no_memory(struct error *error)
{
    return error_set(error, MPI_ERR_NO_MEM, "out of memory");
}

static char host_name[HOST_NAME_MAX + 1] = "this host";

__attribute__((constructor)) static void find_host_name(void)
{
    (void)gethostname(host_name, sizeof host_name - 1);
}

const char *error_get_host_name(void)
{
    return host_name;
}
