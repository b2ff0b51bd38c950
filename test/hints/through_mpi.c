/* through_mpi.c - hints, counters and the report as an application sees them. Needs 3 ranks. */
#include "brio.h"
#include "test/mpi/harness.h"
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static void check_hint(int line, MPI_File file, const char *key, const char *expected)
{
    const char *value = get_hint_value(file, key);
    if (strcmp(value, expected) != 0)
        fail_at(__FILE__, line, "%s is \"%s\", not \"%s\"", key, value, expected);
}
#define HINT(file, key, expected) check_hint(__LINE__, file, key, expected)

static MPI_File open_with(const char *hints)
{
    return open_file(MPI_COMM_WORLD, "data", NEW_FILE, hints);
}

static void set_info(MPI_File file, const char *hints)
{
    MPI_Info info = make_hints(hints);
    OK(MPI_File_set_info(file, info));
    MPI_Info_free(&info);
}

/* An interleaved collective write must give the expected bytes with any hints. */
static void write_and_close(MPI_File file)
{
    enum { EXTENT_SIZE = 24, BYTES_PER_RANK = EXTENT_SIZE * 1000 };
    static int salt;
    unsigned char *file_data = new_pattern((int64_t)BYTES_PER_RANK * ranks, ++salt);
    unsigned char *local_data =
        extract_interleaved(file_data, (int64_t)BYTES_PER_RANK * ranks, EXTENT_SIZE, rank, ranks);
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    OK(MPI_File_write_all(file, local_data, BYTES_PER_RANK, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    barrier();
    FILE_EQUALS("data", file_data, (int64_t)BYTES_PER_RANK * ranks);
    barrier();
    free(file_data);
    free(local_data);
}

static void defaults_are_reported(void)
{
    MPI_File file = open_with("");
    HINT(file, "filename", "data");
    HINT(file, "cb_buffer_size", "8388608");
    HINT(file, "cb_nodes", "3");
    HINT(file, "romio_cb_write", "automatic");
    HINT(file, "romio_synchronized_flush", "enable");
    HINT(file, "brio_ignored_hints", "");
    CONTAINS(get_hint_value(file, "romio_aggregator_list"), "0 1 2");
    CONTAINS(get_hint_value(file, "romio_filesystem_type"), ":");
    CONTAINS(get_hint_value(file, "cb_config_list"), "*:");
    CONTAINS(get_hint_value(file, "mpi_memory_alloc_kinds"), "system");
    write_and_close(file);
}

static void ranks_that_differ_are_reconciled(void)
{
    const char *const hints[] = {"cb_buffer_size=64K", "cb_buffer_size=4K cb_nodes=2 file_perm=9",
                                 "cb_nodes=1 romio_cb_write=enable other_library=1"};
    MPI_File file = open_with(hints[rank]);
    HINT(file, "cb_buffer_size", "65536");
    HINT(file, "cb_nodes", "2");
    HINT(file, "romio_cb_write", "enable");
    HINT(file, "brio_ignored_hints", "file_perm");

    set_info(file, rank == 2 ? "cb_buffer_size=8K cb_nodes=3" : "");
    HINT(file, "cb_buffer_size", "8192");
    HINT(file, "cb_nodes", "2");
    HINT(file, "brio_ignored_hints", "file_perm,cb_nodes");
    write_and_close(file);

    MPI_Info info = make_hints("cb_buffer_size=16K");
    OK(MPI_File_open(MPI_COMM_WORLD, "data", NEW_FILE, rank == 1 ? info : MPI_INFO_NULL, &file));
    MPI_Info_free(&info);
    HINT(file, "cb_buffer_size", "16384");
    write_and_close(file);
}

static void check_same_info(MPI_File file, MPI_Info before)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int keys, found;
    MPI_Info_get_nkeys(before, &keys);
    CHECK(keys > 10);
    for (int i = 0; i < keys; i++) {
        MPI_Info_get_nthkey(before, i, key);
        MPI_Info_get(before, key, MPI_MAX_INFO_VAL, value, &found);
        CHECK(found);
        HINT(file, key, value);
    }
    HINT(file, "brio_ignored_hints", "");
}

static void info_can_be_reapplied(void)
{
    const char *const cases[] = {"", "cb_nodes=64 brio_driver=nfs romio_ds_write=enable",
                                 "brio_shared_memory=false striping_unit=4K striping_factor=2"};
    const char *const expected[][2] = {
        {"cb_nodes", "3"}, {"brio_driver", "nfs"}, {"striping_unit", "4096"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_Info info;
        MPI_File file = open_with(cases[i]);
        HINT(file, expected[i][0], expected[i][1]);
        OK(MPI_File_get_info(file, &info));
        OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", info));
        set_info(file, cases[i]);
        check_same_info(file, info);
        write_and_close(file);

        OK(MPI_File_open(MPI_COMM_WORLD, "data", NEW_FILE, info, &file));
        check_same_info(file, info);
        HINT(file, expected[i][0], expected[i][1]);
        MPI_Info_free(&info);
        write_and_close(file);
    }
}

static MPI_Info get_other_file_info(const char *hints)
{
    char name[32];
    MPI_Info info, copy;
    snprintf(name, sizeof name, "failsafe%d", rank);
    setenv("ROMIO_FSTYPE_FORCE", "daos:", 1);
    MPI_File file = open_file(MPI_COMM_SELF, name, NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    unsetenv("ROMIO_FSTYPE_FORCE");
    HINT(file, "brio_driver", "failsafe");
    HINT(file, "cb_nodes", "1");
    HINT(file, "romio_ds_write", "disable");
    OK(MPI_File_get_info(file, &info));
    close_file(&file);
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    return copy;
}

static MPI_File open_with_info(MPI_Info info)
{
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_WORLD, "data", NEW_FILE, info, &file));
    MPI_Info_free(&info);
    HINT(file, "brio_ignored_hints", "");
    return file;
}

static void reported_values_affect_no_other_file(void)
{
    MPI_File file = open_with_info(get_other_file_info("direct_read=true"));
    HINT(file, "brio_driver", "generic");
    HINT(file, "cb_nodes", "3");
    HINT(file, "direct_write", "false");
    MPI_Info info = get_other_file_info("direct_write=true cb_buffer_size=64K");
    set_info(file, "romio_cb_read=enable ind_wr_buffer_size=8K");
    OK(MPI_File_set_info(file, info));
    MPI_Info_free(&info);
    HINT(file, "cb_buffer_size", "65536");
    HINT(file, "romio_cb_read", "enable");
    HINT(file, "ind_wr_buffer_size", "8192");
    write_and_close(file);
}

static void user_set_values_apply_to_another_file(void)
{
    MPI_Info info = get_other_file_info("cb_nodes=2 cb_buffer_size=64K");
    MPI_Info_set(info, "brio_driver", "nfs");
    MPI_File file = open_with_info(info);
    HINT(file, "brio_driver", "nfs");
    HINT(file, "cb_buffer_size", "65536");
    HINT(file, "cb_nodes", "2"); /* which the first file, with one rank, reported as 1 */
    write_and_close(file);

    info = get_other_file_info("");
    MPI_Info_delete(info, "brio_reported");
    file = open_with_info(info);
    HINT(file, "brio_driver", "failsafe");
    write_and_close(file);
}

static void earlier_info_restores_settings(void)
{
    MPI_Info before;
    MPI_File file = open_with("");
    OK(MPI_File_get_info(file, &before));
    set_info(file, "cb_buffer_size=64K");
    OK(MPI_File_set_info(file, before));
    MPI_Info_free(&before);
    HINT(file, "cb_buffer_size", "8388608");
    write_and_close(file);
}

static void check_aggregators(const char *hints, const char *count, const char *ignored)
{
    set_detail("%s", hints);
    MPI_File file = open_with(hints);
    HINT(file, "cb_nodes", count);
    HINT(file, "brio_ignored_hints", ignored);
    write_and_close(file);
}

static void aggregators_can_be_chosen(void)
{
    char host[MPI_MAX_PROCESSOR_NAME], hints[sizeof host + 64];
    MPI_Get_processor_name(host, &(int){0});
    check_aggregators("cb_nodes=100", "3", "");
    check_aggregators("cb_config_list=*:1", "1", "");
    check_aggregators("cb_config_list=*:*", "3", "");
    check_aggregators("cb_config_list=*:* cb_nodes=2", "2", "");
    snprintf(hints, sizeof hints, "cb_config_list=elsewhere:3,%s:2,*:1", host);
    check_aggregators(hints, "2", "");
    check_aggregators("cb_config_list=elsewhere:1", "3", "cb_config_list");
    check_aggregators("cb_config_list=*:0", "3", "cb_config_list");
    check_aggregators("cb_config_list=*:many", "3", "cb_config_list");
}

static void unusual_sizes_are_harmless(void)
{
    const char *const cases[] = {"cb_block_size=513",
                                 "cb_block_size=1G romio_min_fdomain_size=1T",
                                 "striping_unit=4099 striping_factor=2147483647",
                                 "striping_unit=1T striping_factor=2147483647",
                                 "cb_buffer_size=4097 striping_unit=7",
                                 "collective_buffering=false ind_wr_buffer_size=4099"};
    char hints[256];
    for (int i = 0; i < 2 * LENGTH(cases); i++) {
        snprintf(hints, sizeof hints, "%s brio_shared_memory=%d", cases[i / 2], i % 2);
        set_detail("%s", hints);
        write_and_close(open_with(hints));
    }
}

/* Applies between nodes; the ranks of one node share its locks. */
static void a_stripe_has_one_owner(void)
{
    enum { STRIPE = 64 * 1024, BYTES_PER_RANK = 16 * 1024 };
    static const char data[BYTES_PER_RANK];
    struct brio_stats before, after;
    MPI_File file = open_with(
        "striping_unit=64K striping_factor=3 romio_cb_write=enable brio_shared_memory=false");
    for (int stripe = 0; stripe < 5; stripe++) {
        OK(brio_file_stats(file, &before, sizeof before));
        OK(MPI_File_write_at_all(file, stripe * STRIPE + rank * BYTES_PER_RANK, data,
                                 BYTES_PER_RANK, MPI_CHAR, MPI_STATUS_IGNORE));
        OK(brio_file_stats(file, &after, sizeof after));
        EQUAL(stripe % ranks == rank, after.filesystem_calls - before.filesystem_calls);
    }
    OK(MPI_File_set_size(file, 0));
    write_and_close(file);
}

/* Returns the filesystem calls for reading every second extent of a 4 MiB file. */
static int64_t count_sieved_read_calls(const char *hints, bool blocking)
{
    enum { EXTENT_SIZE = 256, SIZE = 4 << 20, BYTES_PER_RANK = SIZE / 2 };
    struct brio_stats before, after;
    MPI_Request request;
    unsigned char *file_data = new_pattern(SIZE, 1), *actual = calloc(1, BYTES_PER_RANK);
    unsigned char *local_data = extract_interleaved(file_data, SIZE, EXTENT_SIZE, rank % 2, 2);
    MPI_File file = open_with(hints);
    OK(MPI_File_write_at_all(file, 0, file_data, rank ? 0 : SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    interleaved_view(file, EXTENT_SIZE, rank % 2, 2);
    OK(brio_file_stats(file, &before, sizeof before));
    if (blocking) {
        OK(MPI_File_read(file, actual, BYTES_PER_RANK, MPI_BYTE, MPI_STATUS_IGNORE));
    } else {
        OK(MPI_File_iread(file, actual, BYTES_PER_RANK, MPI_BYTE, &request));
        wait_with_yield(&request);
    }
    OK(brio_file_stats(file, &after, sizeof after));
    CHECK(memcmp(actual, local_data, BYTES_PER_RANK) == 0);
    OK(MPI_File_set_size(file, 0));
    close_file(&file);
    free(file_data);
    free(local_data);
    free(actual);
    return (int64_t)(after.filesystem_calls - before.filesystem_calls);
}

static bool is_on_local_disk(void)
{
    struct statfs filesystem;
    EQUAL(0, statfs(".", &filesystem));
    return filesystem.f_type == EXT4_SUPER_MAGIC || filesystem.f_type == XFS_SUPER_MAGIC ||
           filesystem.f_type == TMPFS_MAGIC;
}

static void read_buffer_has_its_documented_size(void)
{
    if (is_on_local_disk()) {
        EQUAL(4, count_sieved_read_calls("", true));
        EQUAL(16, count_sieved_read_calls("", false));
    }
    EQUAL(8, count_sieved_read_calls("ind_rd_buffer_size=512K", true));
    EQUAL(2, count_sieved_read_calls("ind_rd_buffer_size=2M", false));
}

static void larger_default_buffers_are_reported(void)
{
    MPI_File file = open_with("direct_read=true direct_write=true");
    HINT(file, "ind_rd_buffer_size", "4194304");
    HINT(file, "ind_wr_buffer_size", "4194304");
    set_info(file, "ind_rd_buffer_size=1M ind_wr_buffer_size=256K");
    HINT(file, "ind_rd_buffer_size", "1048576");
    HINT(file, "ind_wr_buffer_size", "262144");
    write_and_close(file);
}

static void file_perm_is_honoured(void)
{
    struct stat status;
    umask(022);
    MPI_File file = open_file(MPI_COMM_WORLD, "private", NEW_FILE, "file_perm=0440");
    OK(MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    EQUAL(0, stat("private", &status));
    EQUAL(0440, status.st_mode & 07777);
}

static void site_hints_apply(void)
{
    const char text[] = "cb_buffer_size = 2M\r\nCB_NODES 1\r\nromio_cb_read enable\r\ntypo 1";
    MPI_File file;
    if (rank == 0) {
        put_file("hints", text, sizeof text - 1);
        setenv("ROMIO_HINTS", "hints", 1);
        setenv("BRIO_HINTS", "romio_cb_read=disable", 1);
    }
    file = open_with("cb_nodes=2 romio_cb_read=enable");
    set_info(file, "romio_cb_read=enable");
    HINT(file, "cb_buffer_size", "2097152");
    HINT(file, "cb_nodes", "2");
    HINT(file, "romio_cb_read", "disable");
    HINT(file, "brio_ignored_hints", "typo");
    write_and_close(file);

    if (rank == 0)
        EQUAL(0, truncate("hints", MIB + 1));
    CLASS(MPI_ERR_INFO, try_open(MPI_COMM_WORLD, "refused", NEW_FILE, "", &file));
    CONTAINS(brio_last_error(), "1 MiB");
    CHECK(!file_exists("refused"));
    unsetenv("ROMIO_HINTS");
    unsetenv("BRIO_HINTS");
}

static void check_driver(const char *name, const char *hints, const char *driver, const char *type)
{
    set_detail("%s %s", name, hints);
    MPI_File file = open_file(MPI_COMM_WORLD, name, NEW_FILE, hints);
    HINT(file, "brio_driver", driver);
    CONTAINS(get_hint_value(file, "romio_filesystem_type"), type);
    write_and_close(file);
}

static void driver_can_be_forced(void)
{
    check_driver("ufs:data", "", "generic", "UFS:");
    check_driver("nfs:data", "", "nfs", "NFS:");
    check_driver("lustre:data", "", "lustre", "LUSTRE:");
    check_driver("data", rank == 1 ? "brio_driver=failsafe" : "", "failsafe", "UFS:");
    setenv("ROMIO_FSTYPE_FORCE", "nfs:", 1);
    check_driver("data", "", "nfs", "NFS:");
    check_driver("ufs:data", "", "generic", "UFS:");
    unsetenv("ROMIO_FSTYPE_FORCE");
}

/* Captures this rank's `stream` during an open, a write and a close with `variable` set. */
static const char *capture_output(const char *variable, FILE *stream)
{
    static char text[8192];
    FILE *capture = tmpfile();
    int saved = dup(fileno(stream));
    CHECK(capture && saved >= 0 && dup2(fileno(capture), fileno(stream)) >= 0);
    setenv(variable, "1", 1);
    write_and_close(open_with("cb_buffer_size=1M cb_nodes=none"));
    unsetenv(variable);
    CHECK(fflush(stream) == 0 && dup2(saved, fileno(stream)) >= 0 && close(saved) == 0);
    rewind(capture);
    text[fread(text, 1, sizeof text - 1, capture)] = '\0';
    fclose(capture);
    return text;
}

static void rank_0_prints_when_enabled(void)
{
    CHECK(!*capture_output("UNRELATED", stdout) && !*capture_output("UNRELATED", stderr));
    const char *text = capture_output("ROMIO_PRINT_HINTS", stdout);
    if (rank == 0)
        CONTAINS(text, "key = cb_buffer_size            value = 1048576   \n");
    CHECK(rank == 0 || !*text);

    text = capture_output("BRIO_REPORT", stderr);
    if (rank == 0) {
        CONTAINS(text, "brio: \"data\": driver ");
        CONTAINS(text, "3 ranks, 1 node, 3 aggregators\n");
        CONTAINS(text, "collective write: 3 calls, 70.3 KiB in ");
        CONTAINS(text, "ignored hints: cb_nodes\n");
    }
    CHECK(rank == 0 || !*text);
}

static void write_small_records(const char *name, int start, int stride)
{
    MPI_File file = open_file(MPI_COMM_WORLD, name, NEW_FILE, "");
    for (int i = 0; i < 100; i++)
        OK(MPI_File_write_at(file, start + i * stride, "12345678", 8, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
}

/* through_mpi.sh checks what this appends. */
static void report_as_json(void)
{
    setenv("BRIO_REPORT", "report.json", 1);
    write_small_records("odd \"\\\n\303\251\377", rank * 8, ranks * 8);
    if (rank != 0) /* as when a launcher passes the variable only to its own node */
        unsetenv("BRIO_REPORT");
    write_small_records("blocks", rank * 800, 8);
    unsetenv("BRIO_REPORT");
}

static void run_every_access_kind(MPI_File file)
{
    static char bytes[5000];
    MPI_Request request;
    MPI_Offset offset = (MPI_Offset)rank * 5000;
    OK(MPI_File_write_at(file, offset, bytes, 10, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_iwrite_at(file, offset, bytes, 600, MPI_CHAR, &request));
    wait_with_yield(&request);
    OK(MPI_File_write_at_all(file, offset, bytes, 5000, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all_begin(file, offset, bytes, 100, MPI_CHAR));
    OK(MPI_File_read_at_all_end(file, bytes, MPI_STATUS_IGNORE));
}

static void application_gets_the_counters(void)
{
    struct brio_stats stats;
    for (int timed = 0; timed < 2; timed++) {
        MPI_File file = open_with(timed ? "brio_timing=true" : "");
        run_every_access_kind(file);
        OK(brio_file_stats(file, &stats, sizeof stats));
        const struct brio_access_stats *writes = stats.access[BRIO_WRITE];
        EQUAL(2, writes[BRIO_INDEPENDENT].calls);
        EQUAL(610, writes[BRIO_INDEPENDENT].bytes);
        CHECK(writes[BRIO_INDEPENDENT].sizes[0] == 1 && writes[BRIO_INDEPENDENT].sizes[1] == 1);
        CHECK(writes[BRIO_COLLECTIVE].calls == 1 && writes[BRIO_COLLECTIVE].sizes[2] == 1);
        EQUAL(100, stats.access[BRIO_READ][BRIO_COLLECTIVE].bytes);
        EQUAL(0, stats.access[BRIO_READ][BRIO_INDEPENDENT].calls);
        EQUAL(timed, writes[BRIO_COLLECTIVE].nanoseconds > 0);
        EQUAL(timed, stats.filesystem_nanoseconds > 0);
        CHECK(stats.filesystem_calls >= 2);

        /* An application built with an older, shorter structure. */
        stats.message_bytes = 12345;
        OK(brio_file_stats(file, &stats, offsetof(struct brio_stats, message_bytes)));
        EQUAL(12345, stats.message_bytes);
        close_file(&file);
    }
    CLASS(MPI_ERR_FILE, brio_file_stats(MPI_FILE_NULL, &stats, sizeof stats));
}

#define RUN(test) (set_context(#test), (test)())

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EQUAL(3, ranks);
    RUN(defaults_are_reported);
    RUN(ranks_that_differ_are_reconciled);
    RUN(info_can_be_reapplied);
    RUN(reported_values_affect_no_other_file);
    RUN(user_set_values_apply_to_another_file);
    RUN(earlier_info_restores_settings);
    RUN(aggregators_can_be_chosen);
    RUN(unusual_sizes_are_harmless);
    RUN(a_stripe_has_one_owner);
    RUN(read_buffer_has_its_documented_size);
    RUN(larger_default_buffers_are_reported);
    RUN(file_perm_is_honoured);
    RUN(site_hints_apply);
    RUN(driver_can_be_forced);
    RUN(rank_0_prints_when_enabled);
    RUN(report_as_json);
    RUN(application_gets_the_counters);
    MPI_Finalize();
    return 0;
}
