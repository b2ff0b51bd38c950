/* names.c - any name that open(2) accepts is a valid file name, and Brio creates no other. */
#include "test/mpi/cases.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* With romio_no_indep_rw and the scalable driver, most ranks open the file long after the call. */
static const char *const open_hints[] = {"", "romio_no_indep_rw=true cb_nodes=1",
                                         "brio_driver=scalable", "brio_driver=failsafe"};

/* Writes each rank's number twice: by the shared pointer, then atomically by offset. */
static void write_ranks(MPI_File file)
{
    OK(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_write_at(file, (ranks + rank) * (int)sizeof rank, &rank, 1, MPI_INT,
                         MPI_STATUS_IGNORE));
}

static void check_ranks(const char *name)
{
    int *expected = allocate(2 * ranks * (int64_t)sizeof *expected);
    for (int i = 0; i < 2 * ranks; i++)
        expected[i] = i % ranks;
    barrier();
    FILE_EQUALS(name, expected, 2 * ranks * (int64_t)sizeof *expected);
    barrier();
    free(expected);
}

static void use_name(const char *filename, const char *actual_path, const char *hints)
{
    set_detail("%.100s with %s", filename, hints);
    MPI_File file = open_file(MPI_COMM_WORLD, filename, NEW_FILE, hints);
    write_ranks(file);
    close_file(&file);
    check_ranks(actual_path);
}

static void use_and_delete(const char *filename, const char *actual_path, const char *hints)
{
    use_name(filename, actual_path, hints);
    if (rank == 0) {
        OK(MPI_File_delete(filename, MPI_INFO_NULL));
        EQUAL(0, count_entries("."));
    }
    barrier();
}

static void names_of_any_shape(void)
{
    char max_name[NAME_MAX + 2] = {0};
    memset(max_name, 'n', NAME_MAX);
    const char *const names[] = {"12:30:00.dat", "n:x",     ":",   "a b\t\n%s%n", "-",
                                 "\xff\xfe",     "./ufs:x", "ufs", "ufsx:y",      max_name};
    for (int i = 0; i < LENGTH(names); i++)
        use_and_delete(names[i], names[i], open_hints[i % LENGTH(open_hints)]);
    for (int i = 0; i < LENGTH(open_hints); i++)
        use_and_delete(max_name, max_name, open_hints[i]);
    MPI_File file;
    max_name[NAME_MAX] = 'n';
    CLASS(MPI_ERR_BAD_FILE, try_open(MPI_COMM_WORLD, max_name, NEW_FILE, "", &file));
    CLASS(MPI_ERR_BAD_FILE, try_open(MPI_COMM_WORLD, ".", MPI_MODE_RDONLY, "", &file));
    CHECK(try_open(MPI_COMM_WORLD, "", NEW_FILE, "", &file) != MPI_SUCCESS);
}

/* Appended to the working directory, this name would exceed PATH_MAX. */
static void name_of_the_longest_path(void)
{
    char name[PATH_MAX] = {0};
    for (int i = 0; i < PATH_MAX - 2; i++)
        name[i] = i % 2 ? '/' : '.';
    name[PATH_MAX - 2] = 'x';
    for (int i = 0; i < LENGTH(open_hints); i++)
        use_and_delete(name, "x", open_hints[i]);
}

static void names_with_prefixes(void)
{
    const char *const prefixed[][2] = {{"ufs:x", "generic"},   {"nfs:x", "nfs"},
                                       {"lustre:x", "lustre"}, {"gpfs:x", "gpfs"},
                                       {"xfs:x", "generic"},   {"ufs:./x", "generic"}};
    for (int i = 0; i < LENGTH(prefixed); i++) {
        MPI_File file = open_file(MPI_COMM_WORLD, prefixed[i][0], NEW_FILE, "");
        CONTAINS(get_hint_value(file, "brio_driver"), prefixed[i][1]);
        close_file(&file);
        use_and_delete(prefixed[i][0], "x", "");
    }
    use_and_delete("ufs:nfs:x", "nfs:x", "");
}

static void names_that_are_links(void)
{
    if (rank == 0)
        CHECK(mkdir("here", 0700) == 0 && mkdir("there", 0700) == 0 &&
              symlink("../there/target", "here/link") == 0 && symlink("here/link", "second") == 0 &&
              symlink("loop", "loop") == 0);
    barrier();
    MPI_File file;
    CLASS(MPI_ERR_NO_SUCH_FILE, try_open(MPI_COMM_WORLD, "second", MPI_MODE_RDWR, "", &file));
    CLASS(MPI_ERR_FILE_EXISTS,
          try_open(MPI_COMM_WORLD, "second", NEW_FILE | MPI_MODE_EXCL, "", &file));
    CLASS(MPI_ERR_BAD_FILE, try_open(MPI_COMM_WORLD, "loop", NEW_FILE, "", &file));
    for (int i = 0; i < LENGTH(open_hints); i++) {
        use_name("second", "there/target", open_hints[i]); /* dangling */
        use_name("here/link", "there/target", open_hints[i]);
        if (rank == 0)
            EQUAL(0, unlink("there/target"));
        barrier();
    }
    EQUAL(1, count_entries("here"));
    EQUAL(0, count_entries("there"));
}

static void names_survive_chdir(void)
{
    if (rank == 0)
        CHECK(mkdir("elsewhere", 0700) == 0);
    for (int i = 0; i < 2 * LENGTH(open_hints); i++) {
        bool deleted = i % 2;
        set_detail("%s", open_hints[i / 2]);
        if (rank == 0)
            put_file("elsewhere/file", "decoy", 5);
        barrier();
        MPI_File file =
            open_file(MPI_COMM_WORLD, "file", NEW_FILE | (deleted ? MPI_MODE_DELETE_ON_CLOSE : 0),
                      open_hints[i / 2]);
        EQUAL(0, chdir("elsewhere"));
        write_ranks(file);
        close_file(&file);
        EQUAL(0, chdir(".."));
        if (!deleted)
            check_ranks("file");
        barrier();
        EQUAL(!deleted, file_exists("file"));
        FILE_EQUALS("elsewhere/file", "decoy", 5);
        EQUAL(1, count_entries("elsewhere"));
        barrier();
    }
}

/* inotify also reports a sidecar file that was removed at once. */
static void no_sidecar_file(void)
{
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    CHECK(watcher >= 0 && inotify_add_watch(watcher, ".", IN_CREATE) >= 0);
    barrier();
    for (int i = 0; i < LENGTH(open_hints); i++) {
        MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, open_hints[i]);
        interleaved_view(file, 4, rank, ranks);
        OK(MPI_File_write_all(file, "abcdefgh", 8, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_write(file, "abcdefgh", 8, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_sync(file));
        close_file(&file);
    }
    barrier();
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size = read(watcher, events, sizeof events);
    CHECK(size > 0);
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const void *)(events + offset);
        if (strcmp(event->name, "file") != 0)
            FAIL("%s was created", event->name);
        offset += (ssize_t)(sizeof *event + event->len);
    }
    EQUAL(0, close(watcher));
}

const struct test_case name_cases[] = {
    CASE(names_of_any_shape, 1),
    CASE(name_of_the_longest_path, 1),
    CASE(names_with_prefixes, 1),
    CASE(names_that_are_links, 1),
    CASE(names_survive_chdir, 1),
    CASE(no_sidecar_file, 1),
    {0},
};
