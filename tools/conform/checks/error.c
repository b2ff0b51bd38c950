/* error.c - error handlers and error classes. */
#include "tools/conform/checks/common.h"
#include "tools/conform/forms.h"
#include <limits.h>
#include <stdint.h>
#include <sys/resource.h>

static struct {
    int calls, code;
    MPI_File file;
} handled;

static void record_error(MPI_File *file, int *code, ...)
{
    handled.calls++;
    handled.file = *file;
    handled.code = *code;
}

static void install_handler(MPI_File file)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    handled.calls = 0;
    OK(MPI_File_create_errhandler(record_error, &handler));
    OK(MPI_File_set_errhandler(file, handler));
    OK(MPI_Errhandler_free(&handler));
}

static bool returns_errors(MPI_File file)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    OK(MPI_File_get_errhandler(file, &handler));
    bool returns = handler == MPI_ERRORS_RETURN;
    OK(MPI_Errhandler_free(&handler));
    return returns;
}

static int write_one(MPI_File file)
{
    return MPI_File_write(file, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE);
}

static void check_default_handler(void)
{
    expect_true("MPI_FILE_NULL has MPI_ERRORS_RETURN", returns_errors(MPI_FILE_NULL));
    expect_true("a new file has MPI_ERRORS_RETURN", returns_errors(open_file("f", NEW_FILE)));
}

static void check_handler_of_one_file(void)
{
    create_file_with_ints("f", 1, 0, 0);
    MPI_File file = open_file("f", MPI_MODE_RDONLY), other = open_file("f", MPI_MODE_RDONLY);
    install_handler(file);
    expect_error("writing a read-only file", write_one(other));
    expect_equal("calls for another file's error", 0, handled.calls);
    write_one(file);
    expect_equal("calls for its own file's error", 1, handled.calls);
    expect_true("the handler is given the file", handled.file == file);
    OK(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    expect_class("code passed on by MPI_File_call_errhandler", MPI_ERR_QUOTA, handled.code);
}

static void restore_default(void *unused)
{
    (void)unused;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
}

static void check_inherited_handler(void)
{
    MPI_File file;
    create_file_with_ints("f", 1, 0, 0);
    scratch_alloc_with_cleanup(0, restore_default);
    install_handler(MPI_FILE_NULL);
    try_open("missing", MPI_MODE_RDONLY, NULL, &file);
    expect_equal("calls after a failed open", 1, handled.calls);
    expect_true("the handler is given MPI_FILE_NULL", handled.file == MPI_FILE_NULL);
    expect_class("code given to the handler", MPI_ERR_NO_SUCH_FILE, handled.code);
    file = open_file("f", MPI_MODE_RDONLY);
    write_one(file);
    expect_equal("calls after writing a read-only file", 2, handled.calls);
    expect_true("the handler is given the file", handled.file == file);
}

static void expect_open_error(const char *label, int class, const char *name, int amode)
{
    MPI_File file;
    int code = try_open(name, amode, NULL, &file);
    expect_class(label, class, code);
    if (!job_any(code != MPI_SUCCESS))
        MPI_File_close(&file);
}

static void check_no_such_file(void)
{
    expect_open_error("a missing file", MPI_ERR_NO_SUCH_FILE, "missing", MPI_MODE_RDWR);
    expect_class("deleting a missing file", MPI_ERR_NO_SUCH_FILE,
                 MPI_File_delete(get_path("missing"), MPI_INFO_NULL));
    expect_no_file("missing");
}

static void check_file_exists(void)
{
    create_file_with_ints("f", 3, 0, 1);
    expect_open_error("exclusive creation", MPI_ERR_FILE_EXISTS, "f", NEW_FILE | MPI_MODE_EXCL);
    expect_file_ints("f", make_ints(3, 0, 1), 3);
}

static void check_bad_amode(void)
{
    static const int modes[] = {
        MPI_MODE_CREATE,
        MPI_MODE_RDONLY | MPI_MODE_CREATE,
        MPI_MODE_RDONLY | MPI_MODE_EXCL,
        NEW_FILE | MPI_MODE_WRONLY,
        NEW_FILE | MPI_MODE_SEQUENTIAL,
    };
    for (int i = 0; i < LENGTH(modes); i++)
        expect_open_error(scratch_printf("mode %#x", (unsigned)modes[i]), MPI_ERR_AMODE, "f",
                          modes[i]);
    expect_no_file("f");
}

static void check_bad_name(void)
{
    enum { TOO_LONG = 2000 };
    expect_open_error("a name that is too long", MPI_ERR_BAD_FILE,
                      memset(scratch_alloc(TOO_LONG + 1), 'n', TOO_LONG), NEW_FILE);
}

static void check_no_permission(void)
{
    create_file_with_ints("f", 1, 0, 0);
    POSIX(job.rank != 0 || chmod(get_path("f"), S_IRUSR) == 0);
    drop_permission_override();
    barrier();
    int fd = open(get_path("f"), O_WRONLY);
    if (fd >= 0)
        close(fd);
    skip_unless(fd < 0, "the filesystem lets this user ignore permissions");
    MPI_File file;
    expect_either_class("opening a protected file for writing", MPI_ERR_ACCESS, MPI_ERR_READ_ONLY,
                        try_open("f", MPI_MODE_WRONLY, NULL, &file));
}

static void check_mode_violation(void)
{
    int value;
    create_file_with_ints("f", 1, 7, 0);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    expect_either_class("writing a read-only file", MPI_ERR_READ_ONLY, MPI_ERR_ACCESS,
                        write_one(file));
    close_file(file);
    file = open_file("f", MPI_MODE_WRONLY);
    expect_either_class("reading a write-only file", MPI_ERR_ACCESS, MPI_ERR_UNSUPPORTED_OPERATION,
                        MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints("f", make_ints(1, 7, 0), 1);
}

static void check_seek_in_sequential_file(void)
{
    MPI_File file = open_file("f", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
    expect_class("seeking", MPI_ERR_UNSUPPORTED_OPERATION, MPI_File_seek(file, 4, MPI_SEEK_SET));
}

static int try_view(MPI_File file, MPI_Offset displacement, MPI_Datatype filetype,
                    const char *datarep)
{
    return MPI_File_set_view(file, displacement, MPI_INT, filetype, datarep, MPI_INFO_NULL);
}

static void check_unknown_datarep(void)
{
    expect_class("an unregistered name", MPI_ERR_UNSUPPORTED_DATAREP,
                 try_view(open_file("f", NEW_FILE), 0, MPI_INT, "no-such-representation"));
}

/* Collective: rejected calls have changed no pointer and no data, and the file is usable. */
static void expect_file_unchanged(MPI_File file)
{
    set_context("afterwards");
    expect_equal("individual pointer", 0, get_position(file));
    expect_equal("shared pointer", 0, get_shared_position(file));
    expect_equal("size", 0, get_size(file));
    barrier();
    OK(MPI_File_write_ordered(file, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints("f", make_ints(job.ranks, 0, 1), job.ranks);
}

static MPI_File open_int_file(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, MPI_INT);
    return file;
}

static void expect_access(const char *label, int class, struct access access)
{
    expect_class(label, class, perform_access(&access, MPI_STATUS_IGNORE));
}

static void check_bad_access(void)
{
    MPI_File file = open_int_file();
    int value = 0;
    for (int i = 0; i < 2 * FORM_COUNT; i++) {
        const enum form form = (enum form)(i / 2);
        const bool writes = i % 2;
#define ACCESS(file, offset, count, type) \
    (struct access){form, writes, false, file, offset, &value, count, type}
        set_context("%s", get_form_name(form, writes));
        expect_access("no file", MPI_ERR_FILE, ACCESS(MPI_FILE_NULL, 0, 1, MPI_INT));
        expect_access("negative count", MPI_ERR_COUNT, ACCESS(file, 0, -1, MPI_INT));
        expect_access("no datatype", MPI_ERR_TYPE, ACCESS(file, 0, 1, MPI_DATATYPE_NULL));
        expect_access("part of an etype", MPI_ERR_TYPE, ACCESS(file, 0, 1, MPI_SHORT));
        if (get_form_pointer(form) != NO_POINTER)
            continue;
        expect_access("negative offset", MPI_ERR_ARG, ACCESS(file, -1, 1, MPI_INT));
        expect_access("overflowing offset", MPI_ERR_ARG, ACCESS(file, INT64_MAX / 2, 1, MPI_INT));
    }
    expect_file_unchanged(file);
}

static void check_bad_settings(void)
{
    MPI_File file = open_int_file();
    MPI_Datatype backwards, uncommitted;
    MPI_Type_create_indexed_block(2, 1, (int[]){3, 1}, MPI_INT, &backwards);
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    expect_class("uncommitted filetype", MPI_ERR_TYPE, try_view(file, 8, uncommitted, "native"));
    MPI_Type_free(&uncommitted);
    expect_class("decreasing filetype", MPI_ERR_TYPE,
                 try_view(file, 8, commit_type(backwards), "native"));
    expect_class("overlapping filetype", MPI_ERR_TYPE,
                 try_view(file, 8, make_vector(2, 2, 1, MPI_INT), "native"));
    expect_class("filetype of part of an etype", MPI_ERR_TYPE,
                 try_view(file, 8, MPI_SHORT, "native"));
    expect_class("negative displacement", MPI_ERR_ARG, try_view(file, -8, MPI_INT, "native"));
    expect_class("seek before the start", MPI_ERR_ARG, MPI_File_seek(file, -1, MPI_SEEK_CUR));
    expect_class("shared seek before the start", MPI_ERR_ARG,
                 MPI_File_seek_shared(file, -1, MPI_SEEK_SET));
    expect_class("unknown whence", MPI_ERR_ARG, MPI_File_seek(file, 1, INT_MAX));
    expect_class("negative size", MPI_ERR_ARG, MPI_File_set_size(file, -1));
    expect_class("negative preallocation", MPI_ERR_ARG, MPI_File_preallocate(file, -1));
    expect_file_unchanged(file);
}

static void check_one_bad_rank(void)
{
    static const enum form forms[] = {AT_ALL, INDIVIDUAL_ALL, ORDERED};
    MPI_File file = open_int_file();
    int value = 0;
    for (int i = 0; i < LENGTH(forms); i++)
        expect_access(get_form_name(forms[i], true), MPI_ERR_COUNT,
                      (struct access){forms[i], true, false, file, job.rank, &value,
                                      job.rank == job.last ? -1 : 1, MPI_INT});
    expect_file_unchanged(file);
}

static void check_argument_mismatch(void)
{
    const bool is_last_rank = job.rank == job.last;
    skip_unless(job.ranks > 1, ONE_RANK);
    expect_open_error("access modes", MPI_ERR_NOT_SAME, "g",
                      is_last_rank ? MPI_MODE_RDWR : NEW_FILE);
    MPI_File file = open_int_file();
    expect_class("sizes", MPI_ERR_NOT_SAME, MPI_File_set_size(file, 100 + is_last_rank));
    expect_class("atomic modes", MPI_ERR_NOT_SAME, MPI_File_set_atomicity(file, is_last_rank));
    expect_class("shared seeks", MPI_ERR_NOT_SAME,
                 MPI_File_seek_shared(file, 5 + is_last_rank, MPI_SEEK_SET));
    expect_file_unchanged(file);
}

static void check_split_misuse(void)
{
    int value = 0;
    MPI_File file = open_int_file();
    expect_class("an end with no beginning", MPI_ERR_IO,
                 MPI_File_read_all_end(file, &value, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all_begin(file, 0, &value, 1, MPI_INT));
    expect_class("a second beginning", MPI_ERR_IO,
                 MPI_File_write_all_begin(file, &job.rank, 1, MPI_INT));
    OK(MPI_File_read_at_all_end(file, &value, MPI_STATUS_IGNORE));
    expect_file_unchanged(file);
}

static void check_directory(void)
{
    expect_open_error("a directory", MPI_ERR_BAD_FILE, ".", MPI_MODE_RDONLY);
}

static void set_size_limit(void *limit)
{
    POSIX(setrlimit(RLIMIT_FSIZE, limit) == 0);
}

/* A limit on file size acts like a quota. It is high enough not to affect MPI's own files. */
static void check_over_quota(void)
{
    static const enum form forms[] = {AT, AT_ALL, AT_NONBLOCKING, AT_ALL_NONBLOCKING, AT_ALL_SPLIT};
    enum { COUNT = 4096 };
    struct rlimit limit;
    require_sparse_files();
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, GIB - 1024, MPI_INT, make_slot_type(MPI_INT, 16, job.rank, job.ranks), "native");
    install_handler(file);
    POSIX(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    *(struct rlimit *)scratch_alloc_with_cleanup(sizeof limit, set_size_limit) = limit;
    limit.rlim_cur = limit.rlim_cur < GIB ? limit.rlim_cur : GIB;
    set_size_limit(&limit);
    for (int i = 0; i < LENGTH(forms); i++) {
        set_context("%s", get_form_name(forms[i], true));
        expect_access("writing past the limit", MPI_ERR_QUOTA,
                      (struct access){forms[i], true, false, file, 0, make_ints(COUNT, 0, 1), COUNT,
                                      MPI_INT});
        expect_equal("calls of the file's handler", i + 1, handled.calls);
    }
}

static const struct check checks[] = {
    CHECK("error.default-handler", "14.7", check_default_handler, "errors are returned by default"),
    CHECK("error.handler", "14.7", check_handler_of_one_file,
          "a handler gets its own file's errors"),
    CHECK("error.inherited-handler", "14.7", check_inherited_handler,
          "MPI_FILE_NULL's handler serves opens and new files"),
    CHECK("error.no-such-file", "14.8", check_no_such_file,
          "a missing file is MPI_ERR_NO_SUCH_FILE"),
    CHECK("error.file-exists", "14.8", check_file_exists,
          "an existing file is MPI_ERR_FILE_EXISTS"),
    CHECK("error.amode", "14.8", check_bad_amode, "a contradictory mode is MPI_ERR_AMODE"),
    CHECK("error.bad-name", "14.8", check_bad_name, "an overlong name is MPI_ERR_BAD_FILE"),
    CHECK("error.permission", "14.8", check_no_permission, "a protected file is rejected"),
    CHECK("error.against-the-mode", "14.8", check_mode_violation, "the access mode is enforced"),
    CHECK("error.sequential", "14.8", check_seek_in_sequential_file,
          "a sequential file cannot seek"),
    CHECK("error.unknown-datarep", "14.8", check_unknown_datarep,
          "an unknown representation is rejected"),
    CHECK("error.bad-access", BRIO_GUARANTEE, check_bad_access,
          "every routine rejects bad arguments"),
    CHECK("error.bad-settings", BRIO_GUARANTEE, check_bad_settings,
          "bad views, seeks and sizes are rejected"),
    CHECK("error.one-bad-rank", BRIO_GUARANTEE, check_one_bad_rank,
          "one rank's error is returned on all ranks"),
    CHECK("error.not-same", BRIO_GUARANTEE, check_argument_mismatch,
          "differing collective arguments are rejected"),
    CHECK("error.split-misuse", BRIO_GUARANTEE, check_split_misuse,
          "unpaired split calls are rejected"),
    CHECK("error.directory", BRIO_GUARANTEE, check_directory, "a directory cannot be opened"),
    CHECK("error.quota", BRIO_GUARANTEE, check_over_quota,
          "a write that hits a limit fails on all ranks"),
    {0},
};

const struct suite error_suite = {"relying on errors to be reported as the standard specifies",
                                  checks};
