/* file.c - file manipulation: opening, closing, deleting, sizes, parameters and hints. */
#include "tools/conform/checks/common.h"

/* Collective: fills the file with 0, 1, 2, ... in interleaved extents, closes it and checks it. */
static void fill_and_close(MPI_File file, const char *name, int count)
{
    set_interleaved_view(file, 4);
    OK(MPI_File_write_all(file, get_local_indices(count, 4), count, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints(name, make_ints(count * job.ranks, 0, 1), count * job.ranks);
}

static void check_create(void)
{
    int atomic = -1;
    MPI_File file = open_file("f", NEW_FILE | MPI_MODE_EXCL);
    OK(MPI_File_get_atomicity(file, &atomic));
    expect_equal("atomic mode", 0, atomic);
    expect_equal("size", 0, get_size(file));
    expect_equal("individual pointer", 0, get_position(file));
    expect_equal("shared pointer", 0, get_shared_position(file));
    close_file(file);
    expect_file_size("f", 0);
}

static void check_create_existing(void)
{
    create_file_with_ints("f", 100, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    expect_equal("size", 100 * INT_BYTES, get_size(file));
    close_file(file);
    expect_file_ints("f", make_ints(100, 0, 1), 100);
}

static void check_create_after_failed_lookup(void)
{
    for (int round = 0; round < 3; round++) {
        const char *name = scratch_printf("f%d", round);
        MPI_File file;
        expect_error("opening before it exists", try_open(name, MPI_MODE_RDONLY, NULL, &file));
        POSIX(access(get_path(name), F_OK) != 0);
        barrier();
        fill_and_close(open_file(name, NEW_FILE), name, 8);
    }
}

static void check_access_modes(void)
{
    static const int modes[] = {
        MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL,
        MPI_MODE_WRONLY,
        MPI_MODE_RDONLY,
        MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN,
        MPI_MODE_RDONLY | MPI_MODE_APPEND,
    };
    int written = 0;
    for (int i = 0; i < LENGTH(modes); i++) {
        int reported = 0;
        set_context("mode %#x", (unsigned)modes[i]);
        MPI_File file = open_file("f", modes[i]);
        OK(MPI_File_get_amode(file, &reported));
        expect_equal("MPI_File_get_amode", modes[i], reported);
        if (!(modes[i] & MPI_MODE_WRONLY))
            expect_equal("int read", written, *read_ints(file, job.rank * INT_BYTES, 1) - job.rank);
        if (!(modes[i] & MPI_MODE_RDONLY)) {
            written += 100;
            write_ints(file, job.rank * INT_BYTES, make_ints(1, written + job.rank, 0), 1);
        }
        close_file(file);
        expect_file_ints("f", make_ints(job.ranks, written, 1), job.ranks);
    }
}

static void check_file_per_rank(void)
{
    const char *name = scratch_printf("f%d", job.rank);
    MPI_File file = open_on_comm(MPI_COMM_SELF, name, NEW_FILE, NULL);
    OK(MPI_File_write_all(file, make_ints(50, job.rank, 1), 50, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    const char *difference =
        find_file_difference(name, make_ints(50, job.rank, 1), 50 * sizeof(int));
    if (difference)
        fail("%s", difference);
}

/* The even and the odd ranks each have a file, with their order reversed. */
static void check_other_communicators(void)
{
    MPI_Comm half;
    MPI_Group expected, actual = MPI_GROUP_NULL;
    int relation = MPI_UNEQUAL;
    MPI_Comm_split(MPI_COMM_WORLD, job.rank % 2, -job.rank, &half);
    MPI_Comm_group(half, &expected);
    MPI_File file = open_on_comm(half, scratch_printf("f%d", job.rank % 2), NEW_FILE, NULL);
    MPI_Comm_free(&half);
    OK(MPI_File_get_group(file, &actual));
    OK(MPI_Group_compare(expected, actual, &relation));
    expect_equal("MPI_Group_compare with the communicator's group", MPI_IDENT, relation);
    OK(MPI_Group_free(&actual));
    OK(MPI_Group_free(&expected));
    OK(MPI_File_write_ordered(file, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    for (int top = job.last; top >= 0 && top >= job.last - 1; top--)
        expect_file_ints(scratch_printf("f%d", top % 2), make_ints(top / 2 + 1, top, -2),
                         top / 2 + 1);
}

static void check_communicator_isolation(void)
{
    MPI_Request request;
    int received = -1;
    MPI_File file = open_file("f", NEW_FILE);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    fill_and_close(file, "f", 400);
    MPI_Send(&job.rank, 1, MPI_INT, (job.rank + 1) % job.ranks, 0, MPI_COMM_WORLD);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    expect_equal("message for a wildcard receive", (job.rank + job.last) % job.ranks, received);
}

static void check_delete_on_close(void)
{
    MPI_File file = open_file("f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE);
    write_ints(file, job.rank * INT_BYTES, &job.rank, 1);
    sync_barrier_sync(file);
    expect_ints("data", make_ints(job.ranks, 0, 1), read_ints(file, 0, job.ranks), job.ranks);
    close_file(file);
    expect_no_file("f");
}

static void check_delete(void)
{
    create_file_with_ints("f", 1, 0, 0);
    create_file_with_ints("other", 1, 0, 0);
    if (job.rank == 0)
        OK(MPI_File_delete(get_path("f"), make_info(NULL)));
    expect_no_file("f");
    expect_file_size("other", INT_BYTES);
    fill_and_close(open_file("f", NEW_FILE | MPI_MODE_EXCL), "f", 8);
}

static void check_set_size(void)
{
    static const MPI_Offset sizes[] = {400, 100000, 41, 41};
    create_file_with_ints("f", 2000, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    OK(MPI_File_seek(file, 5000, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, 6000, MPI_SEEK_SET));
    for (int i = 0; i < LENGTH(sizes); i++) {
        OK(MPI_File_set_size(file, sizes[i]));
        sync_barrier_sync(file);
        expect_equal("size", sizes[i], get_size(file));
        sync_barrier_sync(file);
    }
    expect_equal("individual pointer", 5000, get_position(file));
    expect_equal("shared pointer", 6000, get_shared_position(file));
    close_file(file);
    expect_file("f", make_ints(11, 0, 1), 41);
}

static void check_preallocate(void)
{
    enum { COUNT = 3000, SIZE = 300001 };
    create_file_with_ints("f", COUNT, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    OK(MPI_File_preallocate(file, 100));
    sync_barrier_sync(file);
    expect_equal("size after a smaller request", COUNT * INT_BYTES, get_size(file));
    sync_barrier_sync(file);
    OK(MPI_File_preallocate(file, SIZE));
    sync_barrier_sync(file);
    expect_equal("size after a larger request", SIZE, get_size(file));
    close_file(file);
    expect_file_size("f", SIZE);
    expect_file_part("f", 0, make_ints(COUNT, 0, 1), COUNT * sizeof(int));
}

static void check_size_in_bytes(void)
{
    create_file_with_bytes("f", "thirteen long", 13);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    set_view(file, 8, MPI_INT, make_slot_type(MPI_INT, 1, 1, 2), "native");
    expect_equal("size under a view", 13, get_size(file));
    close_file(file);
}

static void check_info_objects(void)
{
    MPI_Info original, reported = MPI_INFO_NULL;
    MPI_File file = open_on_comm(MPI_COMM_WORLD, "f", NEW_FILE, "no_such_hint=1");
    MPI_Info_create(&original);
    MPI_Info_set(original, "nor_this_one", "2");
    OK(MPI_File_set_info(file, original));
    MPI_Info_free(&original);
    OK(MPI_File_get_info(file, &reported));
    OK(MPI_Info_set(reported, "added_to_the_copy", "3"));
    expect_text("a key set in an earlier result", "", get_hint(file, "added_to_the_copy"));
    OK(MPI_Info_free(&reported));
    fill_and_close(file, "f", 8);
}

static void write_with_each(const char *const *pairs)
{
    for (int i = 0; pairs[i]; i++) {
        const char *name = scratch_printf("f%d", i);
        set_context("%s", pairs[i]);
        fill_and_close(open_on_comm(MPI_COMM_WORLD, name, NEW_FILE, pairs[i]), name, 3000);
    }
}

static void check_reserved_hints(void)
{
    write_with_each((const char *[]){
        "collective_buffering=false access_style=write_once,random",
        "collective_buffering=true cb_nodes=1 cb_buffer_size=8192 cb_block_size=4096",
        "striping_unit=65536 striping_factor=2 file_perm=0600", NULL});
}

static void check_invalid_hints(void)
{
    write_with_each((const char *[]){
        "cb_nodes=100000 cb_buffer_size=7", "cb_nodes=-2 cb_buffer_size=lots striping_unit=-1",
        "cb_nodes=0 cb_buffer_size=0 collective_buffering=perhaps", NULL});
}

static void check_unusual_names(void)
{
    enum { MAX_NAME_LENGTH = 255 };
    long name_max = pathconf(get_path(""), _PC_NAME_MAX);
    const char *names[] = {
        "two words %s%d.dat", "r\xc3\xa9sultat-\xe6\xb8\xa9", "snapshot-12:30:00",
        memset(scratch_alloc(MAX_NAME_LENGTH + 1), 'n',
               name_max > 0 && name_max < MAX_NAME_LENGTH ? (size_t)name_max : MAX_NAME_LENGTH)};
    for (int i = 0; i < LENGTH(names); i++) {
        set_context("%.30s", names[i]);
        MPI_File file = open_file(names[i], NEW_FILE);
        OK(MPI_File_write_ordered(file, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE));
        close_file(file);
        expect_file_ints(names[i], make_ints(job.ranks, 0, 1), job.ranks);
        if (job.rank == 0)
            OK(MPI_File_delete(get_path(names[i]), MPI_INFO_NULL));
        expect_no_file(names[i]);
    }
}

static void check_many_open(void)
{
    enum { FILES = 24 };
    MPI_File files[FILES];
    create_file_with_ints("f", FILES + 1, 0, 1);
    for (int i = 0; i < FILES; i++) {
        files[i] = open_file("f", MPI_MODE_RDONLY);
        OK(MPI_File_seek(files[i], i * INT_BYTES, MPI_SEEK_SET));
    }
    for (int i = 0; i < FILES; i++) {
        int value = -1;
        OK(MPI_File_read(files[i], &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        expect_equal("int at this handle's pointer", i, value);
        close_file(files[i]);
    }
}

static const struct check checks[] = {
    CHECK("file.create", "14.2.1", check_create, "a new file is empty, with both pointers at 0"),
    CHECK("file.create-existing", "14.2.1", check_create_existing,
          "MPI_MODE_CREATE keeps old data"),
    CHECK("file.create-after-looking", "14.2.1", check_create_after_failed_lookup,
          "a name that all found missing can be created"),
    CHECK("file.access-modes", "14.2.1", check_access_modes,
          "each access mode works and is reported"),
    CHECK("file.per-rank", "14.2.1", check_file_per_rank,
          "MPI_COMM_SELF gives each rank its own file"),
    CHECK("file.communicator", "14.2.1", check_communicator_isolation,
          "file operations do not disturb the communicator"),
    CHECK("file.many-open", "14.2.1", check_many_open, "each open of a file is independent"),
    CHECK("file.delete-on-close", "14.2.2", check_delete_on_close,
          "MPI_MODE_DELETE_ON_CLOSE deletes"),
    CHECK("file.delete", "14.2.3", check_delete, "a deleted name is gone and can be used again"),
    CHECK("file.set-size", "14.2.4", check_set_size,
          "resizing truncates and extends, and moves no pointer"),
    CHECK("file.preallocate", "14.2.5", check_preallocate,
          "preallocating keeps data and never shrinks"),
    CHECK("file.get-size", "14.2.6", check_size_in_bytes,
          "the size is in bytes, whatever the view"),
    CHECK("file.group", "14.2.7", check_other_communicators,
          "a file has its communicator's group, and outlives it"),
    CHECK("file.info", "14.2.8", check_info_objects,
          "unknown hints are harmless, and info is copied"),
    CHECK("file.reserved-hints", "14.2.8", check_reserved_hints, "reserved hints change no result"),
    CHECK("file.senseless-hints", BRIO_GUARANTEE, check_invalid_hints,
          "invalid values are ignored"),
    CHECK("file.unusual-names", BRIO_GUARANTEE, check_unusual_names,
          "any name that open(2) accepts works"),
    {0},
};

const struct suite file_suite = {"opening, closing, deleting or resizing files", checks};
