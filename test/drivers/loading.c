/*
 * loading.c - drivers from BRIO_DRIVER_PATH, as loading.sh has built them. Needs 2 ranks.
 */
#include "brio.h"
#include "test/drivers/checks.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void example_serves_files(void)
{
    enum { SIZE = 5 << 20 };
    MPI_Request request;
    unsigned char *data = new_pattern(SIZE, 1), *found = allocate(SIZE);
    MPI_File file = open_file(MPI_COMM_WORLD, "example:f", NEW_FILE, "");
    HINT(file, "brio_driver", "example");
    OK(MPI_File_iwrite_at(file, 0, data, rank ? 0 : SIZE, MPI_BYTE, &request));
    wait_with_yield(&request);
    sync_barrier_sync(file);
    OK(MPI_File_iread_at(file, 0, found, SIZE, MPI_BYTE, &request));
    wait_with_yield(&request);
    close_file(&file);
    SAME_BYTES(data, found, SIZE);
    FILE_EQUALS("f", data, SIZE);
    barrier();
    if (rank == 0)
        OK(MPI_File_delete("example:f", MPI_INFO_NULL));
    barrier();
    CHECK(!file_exists("f"));
    free(data);
    free(found);
}

/* The driver "probe" is the example, but it writes each extent's place in its list for its bytes.
 */
static void check_extent_lists(void)
{
    enum { EXTENT_COUNT = 50, EXTENT_BYTES = 8 };
    unsigned char data[EXTENT_COUNT * EXTENT_BYTES] = {0}, last;
    MPI_File file =
        open_file(MPI_COMM_SELF, rank ? "list1" : "list0", NEW_FILE, "brio_driver=probe");
    interleaved_view(file, EXTENT_BYTES, 0, 2);
    OK(MPI_File_write(file, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    get_file(rank ? "list1" : "list0", (int64_t)(EXTENT_COUNT - 1) * 2 * EXTENT_BYTES, &last, 1);
    EQUAL(EXTENT_COUNT - 1, last);
}

/* The driver "keeper" rejects to remove a file. */
static void check_hint_selects_delete_driver(void)
{
    MPI_Info info;
    const char *name = rank ? "kept1" : "kept0";
    put_file(name, "", 0);
    MPI_Info_create(&info);
    MPI_Info_set(info, "brio_driver", "keeper");
    CLASS(MPI_ERR_READ_ONLY, MPI_File_delete(name, info));
    setenv("BRIO_HINTS", "brio_driver=keeper", 1);
    CLASS(MPI_ERR_READ_ONLY, MPI_File_delete(name, MPI_INFO_NULL));
    unsetenv("BRIO_HINTS");
    OK(MPI_File_delete(rank ? "ufs:kept1" : "ufs:kept0", info));
    put_file(name, "", 0);
    MPI_Info_set(info, "brio_driver", "nowhere");
    OK(MPI_File_delete(name, info));
    CHECK(!file_exists(name));
    MPI_Info_free(&info);
}

static void check_rejected(const char *hints, const char *text)
{
    MPI_File file;
    set_detail("%s", hints);
    CLASS(MPI_ERR_IO, try_open(MPI_COMM_WORLD, "refused", NEW_FILE, hints, &file));
    CONTAINS(brio_last_error(), text);
    CHECK(!file_exists("refused"));
}

static void check_faulty_drivers_rejected(void)
{
    check_rejected("brio_driver=newer", "newer.so has version 99 of the table, but this Brio has");
    check_rejected("brio_driver=no_close", "no_close.so lacks the slot 'close'");
    check_rejected("brio_driver=no_test", "no_test.so lacks the slot 'test'");
    check_rejected("brio_driver=no_flush", "no_flush.so lacks the slot 'flush'");
    check_rejected("brio_driver=renamed", "must have the name 'renamed', not 'example'");
    check_rejected("brio_driver=no_table", "does not define brio_driver");
    check_rejected("brio_driver=text", "cannot load the driver");
}

static void unknown_driver_is_only_ignored(void)
{
    const char *const hints[] = {"brio_driver=nowhere", "brio_driver=../drivers/example"};
    for (int i = 0; i < LENGTH(hints); i++) {
        MPI_File file = open_file(MPI_COMM_WORLD, "nowhere:f", NEW_FILE, hints[i]);
        HINT(file, "brio_driver", "generic");
        HINT(file, "brio_ignored_hints", "brio_driver");
        close_file(&file);
        CHECK(file_exists("nowhere:f"));
    }
}

static void every_rank_needs_the_driver(void)
{
    if (rank == 1)
        unsetenv("BRIO_DRIVER_PATH");
    check_rejected("brio_driver=example", "has no driver example.so in BRIO_DRIVER_PATH");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(ranks == 2 && argc == 2 && chdir(argv[1]) == 0);
    RUN(example_serves_files);
    RUN(check_extent_lists);
    RUN(check_hint_selects_delete_driver);
    RUN(check_faulty_drivers_rejected);
    RUN(unknown_driver_is_only_ignored);
    RUN(every_rank_needs_the_driver);
    MPI_Finalize();
    return 0;
}
