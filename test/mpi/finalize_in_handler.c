/*
 * finalize_in_handler.c - a file's error handler calls MPI_Finalize. Each mode needs its own job.
 *
 *   finalize_in_handler open|write|wait|sync|close|close-twice|longjmp|left-open DIRECTORY
 *
 * The mode names the call that fails. A write to /dev/full whose request was freed fails in the
 * next sync or close, so each mode also leaves such a failure for MPI_Finalize in a second file.
 */
#include "test/mpi/harness.h"
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *mode;
static int handler_call_count;
static jmp_buf after_close;

static bool is_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void handle_error(MPI_File *file, int *code, ...)
{
    EQUAL(1, ++handler_call_count);
    CLASS(is_mode("open") ? MPI_ERR_NO_SUCH_FILE : MPI_ERR_NO_SPACE, *code);
    if (is_mode("longjmp"))
        longjmp(after_close, 1);
    if (is_mode("close-twice")) {
        CONTAINS(get_hint_value(*file, "filename"), "/dev/full");
        CLASS(MPI_ERR_FILE, MPI_File_write(*file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_close(file));
    }
    OK(MPI_Finalize());
}

static void install_handler(MPI_File file)
{
    MPI_Errhandler handler;
    OK(MPI_File_create_errhandler(handle_error, &handler));
    OK(MPI_File_set_errhandler(file, handler));
    OK(MPI_Errhandler_free(&handler));
}

static MPI_File open_full_device(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, "");
    install_handler(file);
    return file;
}

static MPI_Request start_failing_write(MPI_File file)
{
    MPI_Request request;
    OK(MPI_File_iwrite_at(file, rank, "x", 1, MPI_BYTE, &request));
    return request;
}

static void defer_failure(MPI_File file)
{
    MPI_Request request = start_failing_write(file);
    OK(MPI_Request_free(&request));
}

static void run_failing_call(void)
{
    static MPI_File file; /* static, for longjmp */
    file = open_full_device();
    if (is_mode("open")) {
        install_handler(MPI_FILE_NULL);
        CLASS(MPI_ERR_NO_SUCH_FILE,
              MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    } else if (is_mode("write")) {
        CLASS(MPI_ERR_NO_SPACE,
              MPI_File_write_at_all(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    } else if (is_mode("wait")) {
        MPI_Request request = start_failing_write(file);
        CLASS(MPI_ERR_NO_SPACE, MPI_Wait(&request, MPI_STATUS_IGNORE));
    } else if (is_mode("sync")) {
        defer_failure(file);
        CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    } else if (setjmp(after_close) == 0) {
        defer_failure(file);
        CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&file));
        CHECK(file == MPI_FILE_NULL);
    }
}

int main(int argc, char **argv)
{
    int is_finalized = 0;
    CHECK(argc == 3 && chdir(argv[2]) == 0);
    mode = argv[1];
    set_context("finalize_in_handler %s", mode);
    set_deadline(60);
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    defer_failure(open_full_device());
    MPI_File healthy_file = open_file(MPI_COMM_WORLD, mode, NEW_FILE, "");
    OK(MPI_File_write_at(healthy_file, 0, "data", rank == 0 ? 4 : 0, MPI_BYTE, MPI_STATUS_IGNORE));

    if (!is_mode("left-open"))
        run_failing_call();
    if (is_mode("left-open") || is_mode("longjmp"))
        OK(MPI_Finalize());
    EQUAL(!is_mode("left-open"), handler_call_count);
    CHECK(MPI_Finalized(&is_finalized) == MPI_SUCCESS && is_finalized);
    FILE_EQUALS(mode, "data", 4);
    return 0;
}
