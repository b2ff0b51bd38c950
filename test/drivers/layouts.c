/* layouts.c - the bytes by which drivers set and read layouts, on the mock. Needs 2 ranks. */
#include "brio.h"
#include "test/drivers/checks.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SET(pattern, rest) "setstripe" PLAIN(pattern, rest) "\n"
#define OBJECT(target) ID "00000000" target "000000"

struct layout_case {
    const char *name, *hints, *requests;
    const char *reported; /* unit, factor, first target, overstriping ratio and ignored hints */
};

static const struct layout_case new_files[] = {
    {"lustre/default", "", "", "1048576 1 1  "},
    {"lustre/all", "striping_unit=128K striping_factor=3 start_iodevice=2",
     SET(STRIPED, "00000200 0300 0200"), "131072 3 2  "},
    {"lustre/synonym", "romio_lustre_start_iodevice=0", SET(STRIPED, "00000000 0000 0000"),
     "1048576 1 0  "},
    {"lustre/every-target", "striping_factor=-1", SET(STRIPED, "00000000 ffff ffff"),
     "1048576 4 1  "},
    {"lustre/too-many", "striping_factor=70000", SET(STRIPED, "00000000 d007 ffff"),
     "1048576 4 1  striping_factor"},
    {"lustre/odd-unit", "striping_unit=100000 striping_factor=2",
     SET(STRIPED, "00000000 0200 ffff"), "1048576 2 1  striping_unit"},
    {"lustre/huge-unit", "striping_unit=4G", "", "1048576 1 1  striping_unit"},
    {"lustre/no-such-target", "striping_factor=2 start_iodevice=9",
     SET(STRIPED, "00000000 0200 0900") SET(STRIPED, "00000000 0200 ffff"),
     "1048576 2 1  start_iodevice"},
    {"lustre/overstriped", "overstriping_ratio=3", SET(OVERSTRIPED, "00000000 0c00 ffff"),
     "1048576 12 1 3 "},
    {"lustre/overstriped-to", "overstriping_ratio=2 striping_factor=6",
     SET(OVERSTRIPED, "00000000 0600 ffff"), "1048576 6 1 2 "},
    {"lustre-old/overstriped", "overstriping_ratio=2",
     SET(OVERSTRIPED, "00000000 0800 ffff") SET(STRIPED, "00000000 0800 ffff"),
     "1048576 4 1 1 overstriping_ratio"},
    {"lustre-refusing/f", "striping_factor=2", SET(STRIPED, "00000000 0200 ffff"),
     " 2   striping_factor"},
    {"lustre/group-lock", "cray_cb_write_lock_mode=1 romio_lustre_cb_lock_ahead_flags=1",
     "ladvise e01cdf1a 01000000" ID ZEROS_8 "0300 0000 02000000" ID ZEROS_8 "\n",
     "1048576 1 1  romio_lustre_cb_lock_ahead_flags"},
    {"beegfs/default", "", "", "524288 4   "},
    {"beegfs/both", "striping_unit=1M striping_factor=2 file_perm=0640",
     "create a0010000 02000000 00001000\n", "1048576 2   "},
    {"beegfs/every-target", "striping_factor=-1", "create b6010000 ffff0000 00000000\n",
     "524288 4   "},
    {"beegfs/odd-unit", "striping_unit=192K striping_factor=3 start_iodevice=1",
     "create b6010000 03000000 00000000\n", "524288 3   striping_unit,start_iodevice"},
    {"beegfs-refusing/f", "striping_unit=1M", "", "1048576    striping_unit"},
    {"gpfs/default", "", "", "    "},
    {"gpfs/hints", "striping_factor=2 romio_lustre_co_ratio=2", "",
     "    striping_factor,romio_lustre_co_ratio"},
    {"local", "striping_factor=-1 start_iodevice=1 cray_cb_write_lock_mode=2", NULL,
     "    start_iodevice,striping_factor,cray_cb_write_lock_mode"},
};

static void check_reported(MPI_File file, const char *expected)
{
    const char *const keys[] = {"striping_unit", "striping_factor", "start_iodevice",
                                "overstriping_ratio", "brio_ignored_hints"};
    char found[512];
    for (int i = 0, used = 0; i < LENGTH(keys); i++)
        used += snprintf(found + used, sizeof found - (size_t)used, "%s%s", i ? " " : "",
                         get_hint_value(file, keys[i]));
    if (strcmp(found, expected) != 0)
        FAIL("the file reports \"%s\", not \"%s\"", found, expected);
}

static void write_and_check(MPI_File file, const char *name)
{
    write_interleaved(file, 600000, 1000);
    check_interleaved(name, 600000);
    barrier();
}

static MPI_File create(const char *name, const char *hints)
{
    set_detail("%s with %s", name, hints);
    return open_file(MPI_COMM_WORLD, name, NEW_FILE, hints);
}

static void new_files_get_their_layouts(void)
{
    for (const struct layout_case *c = new_files; c < new_files + LENGTH(new_files); c++) {
        char kind[16];
        MPI_File file = create(c->name, c->hints);
        snprintf(kind, sizeof kind, "%.*s", (int)strcspn(c->name, "-/"), c->name);
        HINT(file, "brio_driver", c->requests ? kind : "generic");
        HINT(file, "romio_visibility_immediate", "true");
        check_reported(file, c->reported);
        write_and_check(file, c->name);
        if (c->requests)
            REQUESTS(c->name, get_node_index(), c->requests);
    }
}

static void check_read_only_ignores_no_layout_hints(void)
{
    const char *const names[] = {"lustre/all", "beegfs/default", "gpfs/default", "local"};
    for (int i = 0; i < LENGTH(names); i++) {
        set_detail("%s", names[i]);
        MPI_File file = open_file(MPI_COMM_WORLD, names[i], MPI_MODE_RDONLY,
                                  "striping_factor=2 start_iodevice=1 cb_nodes=one");
        HINT(file, "brio_ignored_hints", "cb_nodes");
        close_file(&file);
    }
}

static void old_files_keep_their_layouts(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "lustre/all", MPI_MODE_RDONLY, "");
    check_reported(file, "131072 3 2  ");
    CONTAINS(get_hint_value(file, "romio_filesystem_type"), "LUSTRE:");
    close_file(&file);
    file = create("lustre/all", "striping_unit=128K striping_factor=2");
    check_reported(file, "131072 3 2  striping_factor");
    write_and_check(file, "lustre/all");
    REQUESTS("lustre/all", get_node_index(), new_files[1].requests);
    CLASS(MPI_ERR_FILE_EXISTS, try_open(MPI_COMM_WORLD, "lustre/all", NEW_FILE | MPI_MODE_EXCL,
                                        "striping_factor=2", &file));
    CLASS(MPI_ERR_FILE_EXISTS, try_open(MPI_COMM_WORLD, "beegfs/both", NEW_FILE | MPI_MODE_EXCL,
                                        "striping_factor=2", &file));
    CLASS(MPI_ERR_NO_SUCH_FILE,
          try_open(MPI_COMM_WORLD, "lustre/none/f", NEW_FILE, "striping_factor=2", &file));
    check_interleaved("beegfs/both", 600000);
}

/* HDF5 opens its output with the info of its input. */
static void check_reported_layout_not_reused(void)
{
    MPI_Info info;
    MPI_File file = open_file(MPI_COMM_WORLD, "lustre/all", MPI_MODE_RDONLY, "striping_factor=-1");
    OK(MPI_File_get_info(file, &info));
    close_file(&file);
    OK(MPI_File_open(MPI_COMM_WORLD, "lustre/next", NEW_FILE, info, &file));
    MPI_Info_free(&info);
    check_reported(file, "1048576 4 1  ");
    close_file(&file);
}

/* The first megabyte on the metadata server, then 2 stripes, then all targets in units of 4M. */
#define PROGRESSIVE(second_flags)                                                            \
    "d00bd60b 40010000 00000000 0000 0300" ID PART("10000000", ZEROS_8, "0000100000000000",  \
                                                   "b0000000")                               \
        PART(second_flags, "0000100000000000", "0000001000000000", "d0000000")               \
            PART("00000000", "0000001000000000", "ffffffffffffffff", "20010000")             \
                PLAIN("00010000", "00001000 0000 0000") PLAIN(STRIPED, "00000200 0200 0000") \
                    OBJECT("03") OBJECT("00") PLAIN(STRIPED, "00004000 ffff ffff")

/* 2 stripes without objects, which may grow in steps of 64M. */
#define SELF_EXTENDING                                                                      \
    "d00bd60b c0000000 00000000 0000 0200" ID PART("00000000", ZEROS_8, "0000000400000000", \
                                                   "80000000")                              \
        PART("40000000", "0000000400000000", "ffffffffffffffff", "a0000000")                \
            PLAIN(STRIPED, "00002000 0200 ffff") PLAIN(STRIPED, "00000100 0000 ffff")

static const struct {
    const char *bytes;
    int size; /* of the file */
    const char *reported;
} stored_layouts[] = {
    {"d00bd30b" STRIPED ID "00000100 0200 0500 666c617368000000" ZEROS_8 OBJECT("02") OBJECT("03"),
     1, "65536 2 2  "},
    {PROGRESSIVE("10000000"), 0, "4194304 4   "},
    {PROGRESSIVE("10000000"), 1, "131072 2 3  "},
    {PROGRESSIVE("00000000"), 1, "1048576 1   "},
    {SELF_EXTENDING, 0, "2097152 2   "},
    {PLAIN(STRIPED, "00000100 0300 0000") OBJECT("02"), 1, "65536 3 2 3 "},
    {"d00bd60b 40010000 00000000 0000 ffff" ID, 1, "    "},
    {"d00bd60b 40010000 00000000 0000 0100" ID PART("10000000", ZEROS_8, ZEROS_8, "f0ffffff"), 1,
     "    "},
    {"d00bd70b" STRIPED ID "00000100 0100 0000", 1, "    "},
    {"d00bd10b", 1, "    "},
};

static void stored_layouts_are_read(void)
{
    for (int i = 0; i < LENGTH(stored_layouts); i++) {
        set_detail("layout %d", i);
        if (rank == 0) {
            put_file("lustre/stored", "x", stored_layouts[i].size);
            set_layout_bytes("lustre/stored", stored_layouts[i].bytes);
        }
        barrier();
        MPI_File file = open_file(MPI_COMM_WORLD, "lustre/stored", MPI_MODE_RDWR, "");
        check_reported(file, stored_layouts[i].reported);
        write_and_check(file, "lustre/stored");
    }
}

#define IN_POOL(rest, name) "d00bd30b" STRIPED ID rest name ZEROS_8
#define FLASH "666c617368000000"
#define DISK "6469736b00000000"

/* lfs setstripe -E 1M -c 1 -p flash -E -1 -c 3 -S 2M -p disk */
#define TWO_POOLS                                                                           \
    "d00bd60b e0000000 00000000 0000 0200" ID PART("00000000", ZEROS_8, "0000100000000000", \
                                                   "80000000")                              \
        PART("00000000", "0000100000000000", "ffffffffffffffff", "b0000000")                \
            IN_POOL("00001000 0100 ffff", FLASH) IN_POOL("00002000 0300 ffff", DISK)

static const struct {
    const char *directory_layout, *hints, *requests;
} inherited_layouts[] = {
    {PLAIN(STRIPED, "00000200 0300 ffff"), "striping_unit=64K", SET(STRIPED, "00000100 0300 ffff")},
    {PLAIN(STRIPED, "00000200 0300 0200"), "striping_factor=2", SET(STRIPED, "00000200 0200 0200")},
    {PLAIN(STRIPED, "00000200 ffff ffff"), "start_iodevice=1", SET(STRIPED, "00000200 ffff 0100")},
    {PLAIN(STRIPED, "00000200 0300 ffff"), "striping_unit=100000", ""},
    {PLAIN(OVERSTRIPED, "00000200 0800 ffff"), "striping_unit=64K",
     SET(OVERSTRIPED, "00000100 0800 ffff")},
    {PLAIN(OVERSTRIPED, "00000200 0800 ffff"), "striping_factor=2",
     SET(STRIPED, "00000200 0200 ffff")},
    {DATA_ON_MDT, "", ""},
    {DATA_ON_MDT, "striping_unit=64K", SET(STRIPED, "00000100 0200 ffff")},
    {SELF_EXTENDING, "start_iodevice=3", SET(STRIPED, "00002000 0200 0300")},
    {TWO_POOLS, "striping_unit=64K", "setstripe" IN_POOL("00000100 0300 ffff", DISK) "\n"},
    {TWO_POOLS, "overstriping_ratio=2",
     "setstripe d00bd30b" OVERSTRIPED ID "00002000 0600 ffff" DISK ZEROS_8 "\n"},
};

static void check_partial_hints_inherit(void)
{
    char name[64];
    for (int i = 0; i < LENGTH(inherited_layouts); i++) {
        snprintf(name, sizeof name, "lustre/inherit%d", i);
        make_directory_with_layout(name, inherited_layouts[i].directory_layout);
        snprintf(name, sizeof name, "lustre/inherit%d/f", i);
        write_and_check(create(name, inherited_layouts[i].hints), name);
        REQUESTS(name, get_node_index(), inherited_layouts[i].requests);
    }
}

/* A directory's plain layout takes its zero fields from the filesystem's default. */
static void check_zero_fields_inherit_from_root(void)
{
    if (rank == 0)
        set_layout_bytes("lustre", PLAIN(STRIPED, "00000400 0200 ffff"));
    make_directory_with_layout("lustre/count-only", PLAIN(STRIPED, "00000000 0300 ffff"));
    MPI_File file = create("lustre/count-only/f", "start_iodevice=0");
    check_reported(file, "262144 3 0  ");
    close_file(&file);
    if (rank == 0)
        set_layout_bytes("lustre", "");
    barrier();
}

static void check_preallocate_without_fallocate(void)
{
    const char *const names[] = {"lustre-old-servers/grown", "ufs:lustre-old-servers/forced",
                                 "beegfs/grown", "lustre/grown"};
    unsigned char *expected = memset(allocate(MIB), 'x', 100);
    for (int i = 0; i < LENGTH(names); i++) {
        MPI_File file = create(names[i], "");
        OK(MPI_File_write_at(file, 0, expected, rank ? 0 : 100, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_preallocate(file, MIB));
        close_file(&file);
        const char *colon = strchr(names[i], ':');
        FILE_EQUALS(colon ? colon + 1 : names[i], expected, MIB);
    }
    free(expected);
}

static void check_lock_ahead_is_reported(void)
{
    MPI_File file = create("lustre/ahead", "cray_cb_write_lock_mode=2");
    check_reported(file, "1048576 1 1  ");
    write_and_check(file, "lustre/ahead");
    file = create("lustre-old/ahead", "romio_lustre_cb_lock_ahead_write=1");
    check_reported(file, "1048576 1 1  romio_lustre_cb_lock_ahead_write");
    write_and_check(file, "lustre-old/ahead");
}

static void check_open_makes_no_glimpse(void)
{
    MPI_File file = create("lustre/glimpse", "striping_factor=4");
    close_file(&file);
    file = open_file(MPI_COMM_WORLD, "lustre/glimpse", MPI_MODE_RDWR, "");
    close_file(&file);
    EQUAL(0, get_state("lustre/glimpse")->glimpses);
    barrier();
    file = open_file(MPI_COMM_WORLD, "lustre/glimpse", MPI_MODE_RDWR, "");
    OK(MPI_File_write_at(file, 99, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    MPI_Offset position;
    file = open_file(MPI_COMM_WORLD, "lustre/glimpse", MPI_MODE_RDWR | MPI_MODE_APPEND, "");
    OK(MPI_File_get_position(file, &position));
    EQUAL(100, position);
    close_file(&file);
}

static void check_aggregators(const char *name, const char *hints, const char *count,
                              const char *ignored)
{
    MPI_File file = create(name, hints);
    HINT(file, "cb_nodes", count);
    HINT(file, "brio_ignored_hints", ignored);
    write_and_check(file, name);
}

static void aggregators_follow_vendors_hints(void)
{
    check_aggregators("lustre/a", "cray_cb_nodes_multiplier=1", "1", "");
    check_aggregators("lustre/a", "cray_cb_nodes_multiplier=2", "2", "");
    check_aggregators("lustre/a", "cray_cb_nodes_multiplier=2 cb_nodes=1", "1",
                      "cray_cb_nodes_multiplier");
    check_aggregators("lustre/a", "romio_lustre_co_ratio=1 cb_nodes=2", "1", "");
    check_aggregators("lustre/a", "romio_lustre_co_ratio=2 cb_config_list=*:*", "2", "");
}

/* The calls of all ranks, when each writes an extent to its own slot in so many rows of slots. */
static int64_t count_write_calls(const char *hints, int rows, int slots)
{
    enum { EXTENT_BYTES = 1000, MAX_ROWS = 100 };
    static const char data[EXTENT_BYTES * MAX_ROWS];
    struct brio_stats stats;
    MPI_File file = create("lustre/holes", hints);
    HINT(file, "brio_ignored_hints", "");
    interleaved_view(file, EXTENT_BYTES, rank, slots);
    OK(MPI_File_write_all(file, data, EXTENT_BYTES * rows, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(brio_file_stats(file, &stats, sizeof stats));
    close_file(&file);
    int64_t calls = stats.filesystem_calls;
    MPI_Allreduce(MPI_IN_PLACE, &calls, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return calls;
}

static void romio_hints_choose_the_method(void)
{
    EQUAL(1, count_write_calls("romio_lustre_coll_threshold=1000", 1, 2));
    EQUAL(2, count_write_calls("romio_lustre_coll_threshold=999", 1, 2));
    CHECK(count_write_calls("brio_unique_open=true romio_lustre_ds_in_coll=enable", 100, 3) < 10);
    CHECK(count_write_calls("brio_unique_open=true romio_lustre_ds_in_coll=disable", 100, 3) >=
          100);
}

static void cray_patterns_choose_files(void)
{
    setenv("MPICH_MPIIO_HINTS", "*.h5:striping_factor=3:striping_unit=131072,b.*:striping_factor=2",
           1);
    const char *const expected[][2] = {{"lustre/a.h5", "131072 3 1  "},
                                       {"lustre/b.nc", "1048576 2 1  "},
                                       {"lustre/c.nc", "1048576 4 1  "}};
    for (int i = 0; i < LENGTH(expected); i++) {
        MPI_File file = create(expected[i][0], "striping_factor=4");
        check_reported(file, expected[i][1]);
        close_file(&file);
    }
    unsetenv("MPICH_MPIIO_HINTS");
}

static void prefixes_force_drivers(void)
{
    const char *const cases[][3] = {{"lustre:forced", "lustre", "LUSTRE:"},
                                    {"GPFS:forced", "gpfs", "GPFS:"},
                                    {"beegfs:forced", "beegfs", "BEEGFS:"},
                                    {"ceph:forced", "ceph", "CEPH:"},
                                    {"ufs:lustre/forced", "generic", "UFS:"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_File file = create(cases[i][0], "striping_unit=64K striping_factor=2");
        HINT(file, "brio_driver", cases[i][1]);
        CONTAINS(get_hint_value(file, "romio_filesystem_type"), cases[i][2]);
        write_and_check(file, strchr(cases[i][0], ':') + 1);
        if (rank == 0)
            OK(MPI_File_delete(cases[i][0], MPI_INFO_NULL));
        barrier();
    }
}

int main(void)
{
    start_on_mock();
    EQUAL(2, ranks);
    umask(022);
    RUN(new_files_get_their_layouts);
    RUN(check_read_only_ignores_no_layout_hints);
    RUN(old_files_keep_their_layouts);
    RUN(check_reported_layout_not_reused);
    RUN(stored_layouts_are_read);
    RUN(aggregators_follow_vendors_hints);
    RUN(romio_hints_choose_the_method);
    RUN(cray_patterns_choose_files);
    RUN(prefixes_force_drivers);
    RUN(check_lock_ahead_is_reported);
    RUN(check_open_makes_no_glimpse);
    RUN(check_partial_hints_inherit);
    RUN(check_zero_fields_inherit_from_root);
    RUN(check_preallocate_without_fallocate);
    MPI_Finalize();
    return 0;
}
