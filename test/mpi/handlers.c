/* handlers.c - integer handles, error handlers and the text of errors. */
#include "brio.h"
#include "test/mpi/cases.h"
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifndef HAVE_MPI_FILE_C2F
#define TO_INTEGER MPI_File_toint
#define FROM_INTEGER MPI_File_fromint
#else
#define TO_INTEGER MPI_File_c2f
#define FROM_INTEGER MPI_File_f2c
#endif

static struct {
    int calls, code;
    MPI_File file;
    char text[1024];
} observed;

static void record_error(MPI_File *file, int *code, ...)
{
    observed.calls++;
    observed.code = *code;
    observed.file = *file;
    (void)snprintf(observed.text, sizeof observed.text, "%s", brio_last_error());
    /* A handler may use the file, so Brio must hold no lock. */
    if (*file != MPI_FILE_NULL)
        CONTAINS(get_hint_value(*file, "brio_version"), BRIO_VERSION);
}

static void check_handled(MPI_File file, int class, int code)
{
    EQUAL(class, code);
    EQUAL(1, observed.calls);
    EQUAL(class, observed.code);
    CHECK(observed.file == file);
    observed.calls = 0;
}

/* The application's own reference is freed at once: the file must keep the handler alive. */
static void install_handler(MPI_File file)
{
    MPI_Errhandler handler;
    OK(MPI_File_create_errhandler(record_error, &handler));
    OK(MPI_File_set_errhandler(file, handler));
    OK(MPI_Errhandler_free(&handler));
}

static void handles_as_integers(void)
{
    enum { FILES = 70 };
    MPI_File files[FILES];
    int integers[FILES];
    CHECK(FROM_INTEGER(TO_INTEGER(MPI_FILE_NULL)) == MPI_FILE_NULL);
    for (int i = 0; i < FILES; i++) {
        files[i] = open_file(MPI_COMM_SELF, "file", NEW_FILE, "");
        integers[i] = TO_INTEGER(files[i]);
        CHECK(integers[i] != TO_INTEGER(MPI_FILE_NULL));
    }
    for (int i = 0; i < FILES; i += 2)
        close_file(&files[i]);
    for (int i = 0; i < FILES; i++) {
        CLASS(i % 2 ? MPI_SUCCESS : MPI_ERR_FILE,
              MPI_File_get_amode(FROM_INTEGER(integers[i]), &(int){0}));
        if (i % 2 == 0)
            continue;
        CHECK(FROM_INTEGER(integers[i]) == files[i]);
        EQUAL(integers[i], TO_INTEGER(files[i]));
        close_file(&files[i]);
    }
    const int invalid_integers[] = {-1, 123456, INT32_MAX, INT32_MIN};
    for (int i = 0; i < LENGTH(invalid_integers); i++)
        CLASS(MPI_ERR_FILE, MPI_File_get_amode(FROM_INTEGER(invalid_integers[i]), &(int){0}));
}

static void handler_of_a_file(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    MPI_File other = open_file(MPI_COMM_WORLD, "other", NEW_FILE, "");
    install_handler(file);
    check_handled(file, MPI_ERR_ARG, MPI_File_seek(file, -1, MPI_SEEK_SET));
    CONTAINS(observed.text, "MPI_File_seek");
    check_handled(file, MPI_ERR_COUNT,
                  MPI_File_write_all(file, "", rank == 0 ? -1 : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    check_handled(file, MPI_ERR_TYPE,
                  MPI_File_write(file, "", 1, MPI_DATATYPE_NULL, MPI_STATUS_IGNORE));
    OK(MPI_File_call_errhandler(file, MPI_ERR_OTHER));
    check_handled(file, MPI_ERR_OTHER, MPI_ERR_OTHER);
    CLASS(MPI_ERR_ARG, MPI_File_seek(other, -1, MPI_SEEK_SET));
    OK(MPI_File_sync(file));
    EQUAL(0, observed.calls);

    /* Each get_errhandler returns a new reference. */
    for (int i = 0; i < 100; i++) {
        MPI_Errhandler handler;
        OK(MPI_File_get_errhandler(file, &handler));
        OK(MPI_File_set_errhandler(other, handler));
        OK(MPI_Errhandler_free(&handler));
    }
    close_file(&file);
    check_handled(other, MPI_ERR_ARG, MPI_File_seek(other, -1, MPI_SEEK_SET));
    close_file(&other);
}

static void handler_of_the_null_file(void)
{
    MPI_File file;
    MPI_File before = open_file(MPI_COMM_WORLD, "before", NEW_FILE, "");
    install_handler(MPI_FILE_NULL);
    check_handled(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE,
                  try_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, "", &file));
    check_handled(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE, MPI_File_delete("absent", MPI_INFO_NULL));
    check_handled(MPI_FILE_NULL, MPI_ERR_FILE, MPI_File_sync((MPI_File)(void *)&observed));
    file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    CLASS(MPI_ERR_ARG, MPI_File_seek(before, -1, MPI_SEEK_SET));
    CLASS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete("absent", MPI_INFO_NULL));
    EQUAL(0, observed.calls);
    check_handled(file, MPI_ERR_ARG, MPI_File_seek(file, -1, MPI_SEEK_SET));
    close_file(&file);
    close_file(&before);
}

static void ignore_comm_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static void handler_of_the_wrong_kind(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    MPI_Errhandler handler;
    install_handler(file);
    MPI_Comm_create_errhandler(ignore_comm_error, &handler);
    check_handled(file, MPI_ERR_ARG, MPI_File_set_errhandler(file, handler));
    check_handled(file, MPI_ERR_ARG, MPI_File_set_errhandler(file, MPI_ERRHANDLER_NULL));
    MPI_Errhandler_free(&handler);
    close_file(&file);
}

static const char *get_error_string(int code)
{
    static _Thread_local char text[MPI_MAX_ERROR_STRING];
    int length;
    OK(MPI_Error_string(code, text, &length));
    EQUAL(strlen(text), length);
    return text;
}

static void *check_no_last_error(void *unused)
{
    EQUAL(0, strlen(brio_last_error()));
    return unused;
}

/* MPI_Error_string marks the failures of earlier cases as read. */
static void mark_failures_read(void)
{
    (void)get_error_string(MPI_ERR_NO_SUCH_FILE);
    (void)get_error_string(MPI_ERR_COUNT);
}

static void error_text_names_no_later_failure(void)
{
    MPI_File file;
    mark_failures_read();
    int first = try_open(MPI_COMM_SELF, "mesh.in", MPI_MODE_RDONLY, "", &file);
    CLASS(MPI_ERR_FILE, MPI_File_sync(MPI_FILE_NULL));
    CLASS(first, MPI_File_delete("old.out", MPI_INFO_NULL));
    for (int i = 0; i < 2; i++)
        CHECK(!strstr(get_error_string(first), "old.out") &&
              !strstr(get_error_string(first), "mesh.in"));
    CONTAINS(brio_last_error(), "old.out");
    for (int i = 0; i < 2; i++)
        CLASS(first, MPI_File_delete("same.out", MPI_INFO_NULL));
    CONTAINS(get_error_string(first), "same.out");
}

static void error_text_names_the_cause(void)
{
    MPI_File file;
    mark_failures_read();
    CLASS(MPI_ERR_NO_SUCH_FILE, try_open(MPI_COMM_WORLD, "absent.dat", MPI_MODE_RDONLY, "", &file));
    const char *const parts[] = {"MPI_File_open", "absent.dat", strerror(ENOENT)};
    for (int i = 0; i < LENGTH(parts); i++) {
        CONTAINS(brio_last_error(), parts[i]);
        CONTAINS(get_error_string(MPI_ERR_NO_SUCH_FILE), parts[i]);
    }
    CHECK(!strstr(get_error_string(MPI_ERR_TRUNCATE), "absent.dat"));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, check_no_last_error, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);

    char rank_text[32];
    (void)snprintf(rank_text, sizeof rank_text, "rank %d", ranks - 1);
    file = open_file(MPI_COMM_WORLD, "present.dat", NEW_FILE, "");
    CLASS(MPI_ERR_COUNT, MPI_File_write_at_all(file, 0, "", rank == ranks - 1 ? -77 : 0, MPI_BYTE,
                                               MPI_STATUS_IGNORE));
    CONTAINS(brio_last_error(), "MPI_File_write_at_all");
    CONTAINS(brio_last_error(), "present.dat");
    CONTAINS(brio_last_error(), rank_text);
    CONTAINS(brio_last_error(), "-77");
    close_file(&file);
}

static void check_error_string(MPI_File *file, int *code, ...)
{
    (void)file;
    observed.calls++;
    CONTAINS(get_error_string(*code), "-77");
}

static void error_text_of_other_calls_names_no_file(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;
    int class;
    mark_failures_read();
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    MPI_File file = open_file(MPI_COMM_WORLD, "present.dat", NEW_FILE, "");
    CLASS(MPI_ERR_COUNT, MPI_File_write(file, "", -77, MPI_BYTE, MPI_STATUS_IGNORE));
    int code = MPI_Send("", -1, MPI_BYTE, 0, 0, comm);
    OK(MPI_Error_class(code, &class));
    EQUAL(MPI_ERR_COUNT, class);
    CHECK(!strstr(get_error_string(code), "present.dat") &&
          !strstr(get_error_string(class), "present.dat"));

    OK(MPI_File_create_errhandler(check_error_string, &handler));
    OK(MPI_File_set_errhandler(file, handler));
    CLASS(MPI_ERR_COUNT, MPI_File_write(file, "", -77, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(1, observed.calls--);
    CHECK(!strstr(get_error_string(class), "present.dat"));
    close_file(&file);
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Comm_free(&comm));
}

static void error_text_of_a_long_name(void)
{
    char name[3000] = {0};
    for (int i = 0; i < LENGTH(name) - 1; i++)
        name[i] = i % 100 == 99 ? '/' : 'd';
    CLASS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete(name, MPI_INFO_NULL));
    CONTAINS(brio_last_error(), strerror(ENOENT));
    CONTAINS(get_error_string(MPI_ERR_NO_SUCH_FILE), strerror(ENOENT));
}

const struct test_case handler_cases[] = {
    CASE(handles_as_integers, 1),
    CASE(handler_of_a_file, 1),
    CASE(handler_of_the_null_file, 1),
    CASE(handler_of_the_wrong_kind, 1),
    CASE(error_text_names_the_cause, 1),
    CASE(error_text_names_no_later_failure, 1),
    CASE(error_text_of_a_long_name, 1),
    CASE(error_text_of_other_calls_names_no_file, 1),
    {0},
};
