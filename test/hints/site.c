/* site.c - tolerant parsing of the hints file, and the environment variables. */
#include "adio/file/load_hints.h"
#include "test/hints/suites.h"
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static struct hints hints;
static struct error error;

static void set_up(void)
{
    hints_init(&hints);
    error.class = MPI_SUCCESS;
}

static int load_all_sources(void)
{
    struct hint_target target = {"file", "file", &(struct filesystem){0}, NULL};
    return load_external_hints(&hints, &target, &error);
}

static int load_hints_text(const char *text, size_t length)
{
    setenv("ROMIO_HINTS", write_scratch_file(text, length), 1);
    return load_all_sources();
}

static void expect_the_two_hints(void)
{
    ck_assert_str_eq(get_reported(&hints, "cb_buffer_size"), "4194304");
    ck_assert_str_eq(get_reported(&hints, "cb_config_list"), "*:2");
    ck_assert_int_eq(hints.source[HINT_CB_BUFFER_SIZE], SOURCE_FILE);
    ck_assert_str_eq(hints.ignored, "");
}

static const char *const files[] = {
    "cb_buffer_size 4194304\ncb_config_list *:2\n",
    "cb_buffer_size 4194304\r\ncb_config_list *:2",
    "cb_buffer_size 4194304\rcb_config_list *:2\r\x1a",
    "\357\273\277cb_buffer_size\t\t4M\n\n  \n\tcb_config_list *:2  \n",
    "CB_BUFFER_SIZE = 4 MB\nCb_Config_List=*:2\n",
    "cb_buffer_size: 4m\ncb_config_list : *:2\n",
    "\"cb_buffer_size\" = \"4M\"\ncb_config_list '*:2'\n",
    "cb_buffer_size\302\240\342\200\2344M\342\200\235\ncb_config_list *:2\n",
    "# it's tuned; cb_nodes 1\ncb_buffer_size 4M# was 8M\ncb_config_list *:2 // all\n",
    "; cb_buffer_size 1M\ncb_buffer_size 4M ; four\ncb_config_list *:2;\n",
    "cb_buffer_size=4M;cb_config_list=*:2\n",
    "cb_buffer_size 4M\ncb_config_list *:2\ncb_buffer_size 8M\n",
};

START_TEST(syntax_variants_parse_identically)
{
    ck_assert_int_eq(load_hints_text(files[_i], strlen(files[_i])), MPI_SUCCESS);
    expect_the_two_hints();
}
END_TEST

START_TEST(utf16_file_parses_like_ascii)
{
    char text[256] = {0};
    size_t length = 2;
    text[_i] = '\xff';
    text[!_i] = '\xfe';
    for (const char *at = files[8]; *at; at++, length += 2)
        text[length + (size_t)_i] = *at;
    ck_assert_int_eq(load_hints_text(text, length), MPI_SUCCESS);
    expect_the_two_hints();
}
END_TEST

START_TEST(bad_lines_are_listed_and_the_rest_is_read)
{
    static char text[8192];
    int length = sprintf(text, "cb_nodes\n= 4\ncb_config_list %05000d\nfile_perm 600\n", 0);
    ck_assert_int_eq(load_hints_text(text, (size_t)length), MPI_SUCCESS);
    ck_assert_str_eq(hints.ignored, "cb_nodes,=?4,cb_config_list");
    ck_assert_int_eq(hints.value[HINT_FILE_PERM], 0600);
}
END_TEST

START_TEST(limit_is_one_mebibyte)
{
    enum { LIMIT = 1 << 20 };
    static char text[LIMIT + 1];
    size_t tail = strlen(files[0]);
    memset(text, '#', LIMIT - tail);
    text[LIMIT - tail - 1] = '\n';
    memcpy(text + LIMIT - tail, files[0], tail + 1);
    ck_assert_int_eq(load_hints_text(text, LIMIT), MPI_SUCCESS);
    expect_the_two_hints();

    ck_assert_int_eq(load_hints_text(text, LIMIT + 1), MPI_ERR_INFO);
    ck_assert_ptr_nonnull(strstr(error.text, "1 MiB"));
    ck_assert_ptr_nonnull(strstr(error.text, write_scratch_file("", 0)));
}
END_TEST

START_TEST(unreadable_file_is_listed)
{
    setenv("ROMIO_HINTS", _i ? "." : "no/such/file", 1);
    ck_assert_int_eq(load_all_sources(), MPI_SUCCESS);
    ck_assert_str_eq(hints.ignored, "ROMIO_HINTS");
}
END_TEST

START_TEST(environment_overrides_the_file)
{
    setenv("BRIO_HINTS", ";cb_nodes=1; cb_buffer_size=1M ;cb_config_list=a:1,b\ncb_nodes=3", 1);
    setenv("MPIO_DIRECT_READ", "TRUE", 1);
    setenv("MPIO_DIRECT_WRITE", "false", 1);
    ck_assert_int_eq(load_hints_text(files[0], strlen(files[0])), MPI_SUCCESS);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 3);
    ck_assert_int_eq(hints.value[HINT_CB_BUFFER_SIZE], 1 << 20);
    ck_assert_str_eq(hints.config_list, "a:1,b");
    ck_assert_int_eq(hints.value[HINT_DIRECT_READ], true);
    ck_assert_int_eq(hints.source[HINT_DIRECT_WRITE], SOURCE_DEFAULT);
    ck_assert_str_eq(hints.ignored, "");
}
END_TEST

static const char *const patterns[] = {
    "*:cb_nodes=3:cb_config_list=#a:1,b#",
    "*.nc:cb_nodes=9,*.h5:cb_nodes=3,/scratch/*:cb_config_list=#a:1,b#",
    "out.h5:cb_nodes=1:CB_NODES = 3:cb_config_list=#a:1,b#:,",
    "lustre:/scratch/out.??:cb_config_list=#a:1,b#:cb_nodes=3",
    "\"*.h5 :cb_nodes=3, \\\n  *:cb_config_list=#a:1,b#\"\r\n",
    "*:cb_config_list=*:2:cb_nodes=3,*:cb_config_list=#a:1,b",
    "other:cb_nodes=9;*.h5:cb_nodes=3; *:cb_config_list=#a:1,b#;log*:cb_nodes=7;",
    "*.h5:cb_nodes=3;cb_config_list=#a:1,b#;other:cb_nodes=9;cb_config_list=c",
};

static void load_patterns(const char *text)
{
    setenv("MPICH_MPIIO_HINTS", text, 1);
    hints_load_patterns(&hints, "lustre:/scratch/out.h5", "/scratch/out.h5");
}

START_TEST(cray_pattern_variants_are_parsed)
{
    load_patterns(patterns[_i]);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 3);
    ck_assert_str_eq(hints.config_list, "a:1,b");
    ck_assert_str_eq(hints.ignored, "");
}
END_TEST

START_TEST(invalid_cray_patterns_are_listed)
{
    load_patterns("cb_nodes=2,*:typo=1:direct_io=true:cb_config_list=*:2,other:wrong=1");
    ck_assert_int_eq(hints.source[HINT_CB_NODES], SOURCE_DEFAULT);
    ck_assert(hints.value[HINT_DIRECT_READ] && hints.value[HINT_DIRECT_WRITE]);
    ck_assert_str_eq(hints.config_list, "*:2");
    ck_assert_str_eq(hints.ignored, "MPICH_MPIIO_HINTS,typo");
}
END_TEST

TCase *site_tests(void)
{
    TCase *tests = tcase_create("site");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, syntax_variants_parse_identically, 0, COUNT(files));
    tcase_add_loop_test(tests, utf16_file_parses_like_ascii, 0, 2);
    tcase_add_test(tests, bad_lines_are_listed_and_the_rest_is_read);
    tcase_add_test(tests, limit_is_one_mebibyte);
    tcase_add_loop_test(tests, unreadable_file_is_listed, 0, 2);
    tcase_add_test(tests, environment_overrides_the_file);
    tcase_add_loop_test(tests, cray_pattern_variants_are_parsed, 0, COUNT(patterns));
    tcase_add_test(tests, invalid_cray_patterns_are_listed);
    return tests;
}
