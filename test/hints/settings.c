/* settings.c - hint values, their sources, and how they are reported. */
#include "test/hints/suites.h"
#include "tools/hints_manual.h"
#include <string.h>

static struct hints hints, other;

/* The fill pattern exposes any use of a member that hints_init leaves unset. */
static void set_up(void)
{
    memset(&hints, 0x5a, sizeof hints);
    memset(&other, 0x5a, sizeof other);
    hints_init(&hints);
    hints_init(&other);
}

static const struct {
    const char *key, *input, *expected;
} valid_values[] = {
    {"cb_buffer_size", "4096", "4096"},
    {"cb_buffer_size", "4M", "4194304"},
    {"cb_buffer_size", " 4 MiB\t", "4194304"},
    {"cb_buffer_size", "64kb", "65536"},
    {"cb_buffer_size", "1.5m", "1572864"},
    {"cb_buffer_size", "+1G", "1073741824"},
    {"cb_buffer_size", "010000", "10000"},
    {"cb_block_size", "0", ""},
    {"striping_unit", "8G", "8589934592"},
    {"cb_nodes", "12", "12"},
    {"romio_cb_write", "ENABLE", "enable"},
    {"romio_cb_read", "requested", "enable"},
    {"romio_ds_write", "Disable", "disable"},
    {"romio_synchronized_flush", "enabled", "enable"},
    {"collective_buffering", "FALSE", "false"},
    {"direct_write", "enable", "true"},
    {"file_perm", "640", "0640"},
    {"file_perm", "0", "0000"},
    {"access_style", "random, Write_Once", "write_once,random"},
    {"brio_driver", "Failsafe", "failsafe"},
    {"brio_driver", " Site-FS_2 ", "Site-FS_2"},
    {"striping_factor", "-1", "-1"},
    {"start_iodevice", "0", "0"},
    {"brio_queue", "libaio", "libaio"},
    {"cb_config_list", " a:2,*:1 ", "a:2,*:1"},
};

START_TEST(valid_value_is_applied)
{
    hints_set(&hints, valid_values[_i].key, valid_values[_i].input, SOURCE_APPLICATION);
    ck_assert_str_eq(get_reported(&hints, valid_values[_i].key), valid_values[_i].expected);
    ck_assert_str_eq(hints.ignored, "");
    ck_assert(hints_has_any(&hints));
}
END_TEST

static const char *const invalid_values[][2] = {
    {"cb_buffer_size", ""},
    {"cb_buffer_size", "0"},
    {"cb_buffer_size", "-4096"},
    {"cb_buffer_size", "4095"},
    {"cb_buffer_size", "1025M"},
    {"cb_buffer_size", "8192x"},
    {"cb_buffer_size", "8192.000"},
    {"cb_buffer_size", "8,192"},
    {"cb_buffer_size", "4.3M"},
    {"cb_buffer_size", "4M 8M"},
    {"cb_buffer_size", "18446744073709559808"}, /* 8192 if it wrapped around */
    {"cb_buffer_size", "18014398509481992K"},
    {"cb_nodes", "-1"},
    {"cb_nodes", "4294967298"},
    {"cb_nodes", "2K"},
    {"romio_cb_write", "enable please"},
    {"romio_cb_write", "en"},
    {"romio_synchronized_flush", "disable"},
    {"file_perm", "0648"},
    {"file_perm", "10000"},
    {"access_style", "random,often"},
    {"access_style", ","},
    {"brio_driver", "../lustre"},
    {"brio_driver", "a_name_of_thirty_two_characters_"},
    {"cb_config_list", ""},
    {"cb_config_list", "a:b"},
    {"romio_cb_pfr", "enable"},
    {"romio_lustre_cb_lock_ahead_read", "1"},
    {"cray_cb_write_lock_mode", "3"},
    {"striping_factor", "-2"},
    {"file_perm", "-1"},
};

START_TEST(invalid_value_is_listed_and_changes_nothing)
{
    hints_set(&hints, invalid_values[_i][0], invalid_values[_i][1], SOURCE_APPLICATION);
    ck_assert_str_eq(get_reported(&hints, "brio_ignored_hints"), invalid_values[_i][0]);
    ck_assert_mem_eq(hints.value, other.value, sizeof hints.value);
    ck_assert_mem_eq(hints.source, other.source, sizeof hints.source);
    ck_assert_str_eq(hints.config_list, "");
}
END_TEST

START_TEST(defaults_are_reported)
{
    ck_assert(!hints_has_any(&hints));
    ck_assert_str_eq(get_reported(&hints, "cb_buffer_size"), "8388608");
    ck_assert_str_eq(get_reported(&hints, "ind_wr_buffer_size"), "262144");
    ck_assert_str_eq(get_reported(&hints, "romio_cb_write"), "automatic");
    ck_assert_str_eq(get_reported(&hints, "brio_shared_memory"), "true");
    ck_assert_str_eq(get_reported(&hints, "file_perm"), "");
    ck_assert_str_eq(get_reported(&hints, "brio_ignored_hints"), "");
    ck_assert_int_eq(hints.value[HINT_FILE_PERM], -1);
}
END_TEST

START_TEST(unknown_key_is_listed_unless_from_the_application)
{
    hints_set(&hints, "nc_header_align_size", "4", SOURCE_APPLICATION);
    hints_set(&hints, "chunked_differently", "4", SOURCE_APPLICATION);
    hints_set(&hints, "brio_version", "0", SOURCE_FILE);
    ck_assert(!hints_has_any(&hints));
    hints_set(&hints, "cb_node", "4", SOURCE_FILE);
    hints_set(&hints, "CB_NODE", "4", SOURCE_ENVIRONMENT);
    hints_set(&hints, "cb_nodes", "x", SOURCE_FILE);
    hints_set(&hints, "a,\033b", "4", SOURCE_FILE);
    ck_assert_str_eq(hints.ignored, "cb_node,cb_nodes,a??b");
}
END_TEST

START_TEST(list_of_ignored_keys_fits_every_info)
{
    char key[200];
    for (int i = 0; i < 100; i++) {
        snprintf(key, sizeof key, "%02d%0*d", i, _i + 1, 0);
        hints_set(&hints, key, "1", SOURCE_FILE);
    }
    size_t length = strlen(hints.ignored);
    ck_assert_uint_le(length, 254);
    ck_assert_str_eq(hints.ignored + length - 4, ",...");
}
END_TEST

START_TEST(source_priority_is_independent_of_order)
{
    hints_set(&hints, "cb_nodes", "2", SOURCE_APPLICATION);
    hints_set(&hints, "cb_nodes", "1", SOURCE_FILE);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 2);
    hints_set(&hints, "cb_nodes", "3", SOURCE_ENVIRONMENT);
    hints_set(&hints, "cb_nodes", "4", SOURCE_APPLICATION);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 3);
    ck_assert_str_eq(hints_get_source_name(hints.source[HINT_CB_NODES]), "environment");
}
END_TEST

START_TEST(ranks_are_reconciled)
{
    hints_set(&hints, "cb_nodes", "1", SOURCE_APPLICATION);
    hints_set(&other, "cb_nodes", "2", SOURCE_APPLICATION);
    hints_set(&hints, "cb_buffer_size", "1M", SOURCE_FILE);
    hints_set(&other, "cb_buffer_size", "2M", SOURCE_APPLICATION);
    hints_set(&other, "cb_config_list", "b:1", SOURCE_APPLICATION);
    hints_set(&hints, "file_perm", "x", SOURCE_APPLICATION);
    hints_set(&other, "brio_queue", "x", SOURCE_APPLICATION);
    hints_set(&other, "file_perm", "x", SOURCE_APPLICATION);
    hints_merge(&hints, &other);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 1);
    ck_assert_int_eq(hints.value[HINT_CB_BUFFER_SIZE], 2 << 20);
    ck_assert_str_eq(hints.config_list, "b:1");
    ck_assert_str_eq(hints.ignored, "file_perm,brio_queue");
}
END_TEST

START_TEST(update_changes_only_what_may_change)
{
    hints_set(&hints, "romio_cb_read", "disable", SOURCE_ENVIRONMENT);
    hints_set(&hints, "romio_ds_read", "disable", SOURCE_APPLICATION);
    hints_set(&other, "romio_cb_read", "enable", SOURCE_APPLICATION);
    hints_set(&other, "cb_buffer_size", "1M", SOURCE_APPLICATION);
    hints_set(&other, "cb_nodes", "2", SOURCE_APPLICATION);
    hints_update(&hints, &other);
    ck_assert_int_eq(hints.value[HINT_CB_READ], SWITCH_DISABLE);
    ck_assert_int_eq(hints.value[HINT_DS_READ], SWITCH_DISABLE);
    ck_assert_int_eq(hints.value[HINT_CB_BUFFER_SIZE], 1 << 20);
    ck_assert_int_eq(hints.value[HINT_CB_NODES], 0);
    ck_assert_str_eq(hints.ignored, "cb_nodes");
}
END_TEST

/* Truncates values as Open MPI's info does. */
static void set_truncated(void *input, const char *key, const char *value, enum hint_source source)
{
    char truncated[256];
    (void)source;
    snprintf(truncated, sizeof truncated, "%s", value);
    hints_set(input, key, truncated, SOURCE_APPLICATION);
}

START_TEST(reapplying_the_info_changes_nothing)
{
    const struct effective_hints effective = {"name", "nfs", "NFS: x", (const int[]){0, 2},
                                              2,      false};
    hints_set(&hints, "cb_nodes", "64", SOURCE_APPLICATION);
    hints_set(&hints, "file_perm", "600", SOURCE_FILE);
    hints_set(&hints, "access_style", "read_once,random", SOURCE_FILE);
    hints_set(&hints, "junk", "1", SOURCE_FILE);
    hints.value[HINT_CB_NODES] = 2;
    hints_record_driver(&hints, "nfs");
    hints.value[HINT_QUEUE] = HINT_QUEUE_SYNCHRONOUS;
    hints.value[HINT_CB_BLOCK_SIZE] = 1 << 20;
    hints.value[HINT_DS_WRITE] = SWITCH_DISABLE;
    int used = sprintf(hints.config_list, "%.*s", _i, "abcdef");
    while (used < 600)
        used += sprintf(hints.config_list + used, "n:10,");

    struct hints before = hints;
    hints_visit(&hints, &effective, set_truncated, &other);
    hints_update(&hints, &other);
    ck_assert_mem_eq(&hints, &before, sizeof hints);

    hints_set(&other, "cb_nodes", "64", SOURCE_APPLICATION);
    hints_update(&hints, &other);
    ck_assert_mem_eq(&hints, &before, sizeof hints);

    hints_drop_repeats(&other, &hints);
    ck_assert(!hints_has_any(&other));
    hints_set(&other, "cb_nodes", "3", SOURCE_APPLICATION);
    hints_drop_repeats(&other, &hints);
    ck_assert_int_eq(other.value[HINT_CB_NODES], 3);
}
END_TEST

START_TEST(engine_can_ignore_a_hint)
{
    hints_set(&hints, "cb_config_list", "nowhere:1", SOURCE_APPLICATION);
    hints_ignore(&hints, HINT_CB_CONFIG_LIST);
    ck_assert_str_eq(get_reported(&hints, "cb_config_list"), "");
    ck_assert_str_eq(hints.ignored, "cb_config_list");
    ck_assert_int_eq(hints.source[HINT_CB_CONFIG_LIST], SOURCE_DEFAULT);
}
END_TEST

static void copy_aggregator_list(void *list, const char *key, const char *value,
                                 enum hint_source source)
{
    (void)source;
    if (strcmp(key, "romio_aggregator_list") == 0)
        snprintf(list, 2 * HINT_VALUE_SIZE, "%s", value);
}

START_TEST(aggregator_list_holds_whole_ranks)
{
    char list[2 * HINT_VALUE_SIZE];
    int ranks[500];
    for (int i = 0; i < COUNT(ranks); i++)
        ranks[i] = 100000 + i;
    struct effective_hints effective = {.aggregators = ranks, .aggregator_count = 2};
    hints_visit(&hints, &effective, copy_aggregator_list, list);
    ck_assert_str_eq(list, "100000 100001 ");
    effective.aggregator_count = COUNT(ranks);
    hints_visit(&hints, &effective, copy_aggregator_list, list);
    ck_assert_uint_eq(strlen(list), 1024 / 7 * 7);
}
END_TEST

/* For the host "node1", which has 8 ranks. */
static const struct {
    const char *list;
    int count, item;
} host_lists[] = {
    {"*:1", 1, 0},
    {"*:*", 8, 0},
    {"*", 1, 0},
    {"node1:20", 8, 0},
    {"a,NODE1:3", 3, 1},
    {"node1:0,*:2", 0, 0},
    {"*:2,node1:4", 2, 0},
    {" a : 1 , * : 2 ,", 2, 1},
    {"node,node10", 0, -1},
    {"*:99999999999999999999", 8, 0},
    {"", -1, 0},
    {":1", -1, 0},
    {"*:1,,a", -1, 0},
    {"*:-1", -1, 0},
    {"node*:1", -1, 0},
    {"a b", -1, 0},
    {"*:1,a:1:1", -1, 0},
};

START_TEST(host_list_gives_count)
{
    int item;
    int count = config_list_count_aggregators(host_lists[_i].list, "node1", 8, &item);
    ck_assert_int_eq(count, host_lists[_i].count);
    if (count >= 0)
        ck_assert_int_eq(item, host_lists[_i].item);
}
END_TEST

static char *manual;

static void find_in_manual(void *state, const char *key, const char *value, enum hint_source source)
{
    (void)state, (void)value, (void)source;
    ck_assert_msg(strstr(manual, key), "the manual lacks %s", key);
}

START_TEST(manual_has_every_reported_key)
{
    size_t length;
    FILE *out = open_memstream(&manual, &length);
    hints_print_table(out, (enum hints_format)_i);
    fclose(out);
    hints_visit(&hints, &(struct effective_hints){0}, find_in_manual, NULL);
    ck_assert(_i == HINTS_MARKDOWN || !strchr(manual, '`'));
}
END_TEST

TCase *setting_tests(void)
{
    TCase *tests = tcase_create("settings");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, valid_value_is_applied, 0, COUNT(valid_values));
    tcase_add_loop_test(tests, invalid_value_is_listed_and_changes_nothing, 0,
                        COUNT(invalid_values));
    tcase_add_test(tests, defaults_are_reported);
    tcase_add_test(tests, unknown_key_is_listed_unless_from_the_application);
    tcase_add_loop_test(tests, list_of_ignored_keys_fits_every_info, 0, 8);
    tcase_add_loop_test(tests, list_of_ignored_keys_fits_every_info, 60, 64);
    tcase_add_test(tests, source_priority_is_independent_of_order);
    tcase_add_test(tests, ranks_are_reconciled);
    tcase_add_test(tests, update_changes_only_what_may_change);
    tcase_add_loop_test(tests, reapplying_the_info_changes_nothing, 0, 5);
    tcase_add_test(tests, engine_can_ignore_a_hint);
    tcase_add_test(tests, aggregator_list_holds_whole_ranks);
    tcase_add_loop_test(tests, host_list_gives_count, 0, COUNT(host_lists));
    tcase_add_loop_test(tests, manual_has_every_reported_key, HINTS_TEXT, HINTS_MAN + 1);
    return tests;
}
