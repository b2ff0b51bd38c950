/* site.c - the hints from a hints file and from environment variables. */
#include "adio/base/libc_hook.h"
#include "adio/hints/table.h"
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 20 };

int hints_read_file(const char *path, char **text, size_t *length)
{
    ENTER_INTERNAL_SCOPE();
    *length = 0;
    *text = malloc(MAX_FILE_BYTES + 1);
    if (!*text)
        return ENOMEM;
    /* Without O_NONBLOCK, a FIFO would hang the job. */
    int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (fd < 0)
        return errno;
    ssize_t bytes_read = 0;
    while (*length <= MAX_FILE_BYTES &&
           (bytes_read =
                TEMP_FAILURE_RETRY(read(fd, *text + *length, MAX_FILE_BYTES + 1 - *length))) > 0)
        *length += (size_t)bytes_read;
    int errnum = bytes_read < 0 ? errno : *length > MAX_FILE_BYTES ? EFBIG : 0;
    (void)close(fd);
    return errnum;
}

/* Returns the errno value if the file is unreadable, which does not fail the open. */
static int load_file(struct hints *hints, const char *path, struct error *error)
{
    char *text;
    size_t length;
    int errnum = hints_read_file(path, &text, &length);
    bool is_fatal = !text || errnum == EFBIG;
    if (!text)
        error_no_memory(error);
    else if (errnum == EFBIG)
        error_set(error, MPI_ERR_INFO, "hints file '%s' exceeds the limit of 1 MiB", path);
    else if (!errnum)
        hints_parse(hints, text, length, SOURCE_FILE);
    free(text);
    return is_fatal ? 0 : errnum;
}

bool hints_load_user_file(struct hints *hints, struct error *error)
{
    static const char variable[] = "ROMIO_HINTS";
    const char *path = getenv(variable);
    if (!path || !*path)
        return false;
    int errnum = load_file(hints, path, error);
    if (errnum)
        hints_record_ignored(hints, variable, strlen(variable));
    return !errnum;
}

void hints_load_system_file(struct hints *hints, struct error *error)
{
    static const char path[] = "/etc/romio-hints";
    static atomic_bool is_missing;
    int errnum = is_missing ? 0 : load_file(hints, path, error);
    if (errnum == ENOENT)
        is_missing = true;
    else if (errnum)
        hints_record_ignored(hints, path, strlen(path));
}

/* As in ROMIO, the variable can switch direct I/O on but not off. */
static void load_direct(struct hints *hints, const char *variable, enum hint hint)
{
    const char *text = getenv(variable);
    int64_t on;
    if (!text || !*text)
        return;
    if (!hint_value_parse(&hint_rows[hint], text, strlen(text), &on))
        hints_record_ignored(hints, variable, strlen(variable));
    else if (on)
        hints_set(hints, hint_rows[hint].key, text, SOURCE_ENVIRONMENT);
}

void hints_load_variables(struct hints *hints)
{
    load_direct(hints, "MPIO_DIRECT_READ", HINT_DIRECT_READ);
    load_direct(hints, "MPIO_DIRECT_WRITE", HINT_DIRECT_WRITE);
    const char *pairs = getenv("BRIO_HINTS");
    if (pairs)
        hints_parse(hints, pairs, strlen(pairs), SOURCE_ENVIRONMENT);
}
