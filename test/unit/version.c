/* version.c - read leases, and the cost model. */
#include "adio/base/clock.h"
#include "adio/storage/storage.h"
#include "test/unit/suites.h"
#include <unistd.h>

enum { LEASE_NS = 10000000, RECENT_LEASE_NS = 50000000, INODE = 77, ACQUIRE_COUNT = 100 };

static int refresh_count;

static int count_refresh(struct adio_handle *handle)
{
    handle->seen.refreshed = true;
    refresh_count++;
    return 0;
}

static int succeed(struct adio_handle *handle)
{
    (void)handle;
    return 0;
}

static const struct adio_driver driver = {
    .refresh = count_refresh, .flush = succeed, .sync = succeed, .close = succeed};

static void init_storage(struct storage *storage, int access)
{
    static struct stats stats;
    *storage = (struct storage){.driver = &driver,
                                .stats = &stats,
                                .access = access,
                                .user_filename = "f",
                                .local_identity.inode = INODE,
                                .cached = true,
                                .is_open = true,
                                .open_mutex = MUTEX_INITIALIZER(MUTEX_STORAGE_OPEN)};
}

static int count_refreshes(struct storage *storage, void (*acquire)(void))
{
    struct error error = {0};
    refresh_count = 0;
    for (int i = 0; i < ACQUIRE_COUNT; i++) {
        acquire();
        REQUIRE(storage_prepare(storage, false, &error) == MPI_SUCCESS);
    }
    return refresh_count;
}

START_TEST(unchanged_file_is_refreshed_once_a_lease)
{
    struct storage reader;
    init_storage(&reader, O_RDONLY);
    uint64_t start_ns = clock_nanoseconds();
    int count = count_refreshes(&reader, visibility_acquire);
    ck_assert_int_le(count, 1 + (clock_nanoseconds() - start_ns) / LEASE_NS);

    uint64_t version = version_get(&reader);
    visibility_acquire();
    ck_assert_int_eq(0, usleep(LEASE_NS / 1000));
    ck_assert(!version_has_lease(&reader));
    ck_assert(version_get(&reader) != version);
}
END_TEST

START_TEST(file_that_may_change_gets_no_lease)
{
    enum { WRITABLE, RECENT, CHANGED, HAS_WRITER, LIBC_CALL };
    struct storage reader, writer;
    init_storage(&reader, _i == WRITABLE ? O_RDWR : O_RDONLY);
    init_storage(&writer, O_RDWR);
    if (_i == HAS_WRITER) {
        (void)count_refreshes(&reader, visibility_acquire);
        version_register_writer(&writer, INODE, true);
    }
    reader.handle.seen.recent = _i == RECENT;
    reader.handle.seen.changes = _i == CHANGED;
    ck_assert_int_eq(ACQUIRE_COUNT,
                     count_refreshes(&reader, _i == LIBC_CALL ? visibility_acquire_locally
                                                              : visibility_acquire));
    version_unregister(&writer);
}
END_TEST

START_TEST(unknown_writer_outlasts_a_lease)
{
    struct storage writer;
    struct error error = {0};
    init_storage(&writer, O_RDWR);
    if (_i >= 2) /* another process has just changed it, as by chmod */
        writer.identity.changed = clock_read(CLOCK_REALTIME);
    uint64_t start_ns = clock_nanoseconds();
    version_register_writer(&writer, INODE, false);
    storage_record_write(&writer);
    ck_assert_int_eq(MPI_SUCCESS, (_i % 2 ? storage_sync : storage_flush)(&writer, &error));
    ck_assert_int_ge(clock_nanoseconds() - start_ns, LEASE_NS);
    version_unregister(&writer);
}
END_TEST

START_TEST(writer_outlasts_a_known_readers_lease_of_a_recent_file)
{
    struct storage reader, writer;
    struct error error = {0};
    init_storage(&reader, O_RDONLY);
    init_storage(&writer, O_RDWR);
    reader.handle.seen.recent = true;
    version_register_reader(&reader, INODE);
    if (_i)
        version_confirm_reader(&reader);
    uint64_t start_ns = clock_nanoseconds();
    int count = count_refreshes(&reader, visibility_acquire);
    ck_assert_int_le(count, 1 + (clock_nanoseconds() - start_ns) / RECENT_LEASE_NS);

    writer.identity.changed = clock_read(CLOCK_REALTIME);
    version_register_writer(&writer, INODE, false);
    storage_record_write(&writer);
    start_ns = clock_nanoseconds();
    ck_assert_int_eq(MPI_SUCCESS, storage_flush(&writer, &error));
    ck_assert_int_ge(clock_nanoseconds() - start_ns, RECENT_LEASE_NS);
    version_unregister(&writer);
    version_unregister(&reader);
}
END_TEST

static void acquire_nothing(void)
{
}

START_TEST(refresh_expires_without_an_acquire)
{
    struct storage reader;
    init_storage(&reader, O_RDWR);
    (void)count_refreshes(&reader, acquire_nothing);
    reader.refresh_time_ns -= CACHED_DATA_LIFETIME_NANOSECONDS;
    int count = count_refreshes(&reader, acquire_nothing);
    ck_assert(count >= 1 && count < ACQUIRE_COUNT);
}
END_TEST

START_TEST(own_write_is_the_last_only_until_an_acquire)
{
    struct storage writer, reader;
    struct error error = {0};
    init_storage(&writer, O_RDWR);
    init_storage(&reader, O_RDONLY);
    version_record_write(&writer);
    ck_assert_int_eq(MPI_SUCCESS, storage_close(&writer, &error));
    (_i ? visibility_acquire : visibility_acquire_locally)();
    ck_assert_int_eq(MPI_SUCCESS, storage_prepare(&reader, false, &error));
    ck_assert_int_eq(!_i, reader.handle.seen.own_close_time != 0);
}
END_TEST

/* At 1 byte a nanosecond, the call size equals the latency, within its bounds. */
START_TEST(call_size_is_latency_times_bandwidth)
{
    static const int64_t latencies[] = {1000, 100000, 600000, 50000000};
    static const int64_t expected[] = {32768, 100000, 600000, 1048576};
    struct cost_model model = {0};
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(REMOTE_CALL_BYTES, cost_model_get_call_bytes(&model));
        cost_model_add_read(&model, 64, latencies[_i]);
        cost_model_add_read(&model, 1 << 24, latencies[_i] + (1 << 24));
    }
    ck_assert_int_eq(expected[_i] / 1024, cost_model_get_call_bytes(&model) / 1024);
}
END_TEST

void add_version_tests(TCase *tests)
{
    tcase_add_test(tests, unchanged_file_is_refreshed_once_a_lease);
    tcase_add_loop_test(tests, file_that_may_change_gets_no_lease, 0, 5);
    tcase_add_loop_test(tests, unknown_writer_outlasts_a_lease, 0, 4);
    tcase_add_loop_test(tests, writer_outlasts_a_known_readers_lease_of_a_recent_file, 0, 2);
    tcase_add_test(tests, refresh_expires_without_an_acquire);
    tcase_add_loop_test(tests, own_write_is_the_last_only_until_an_acquire, 0, 2);
    tcase_add_loop_test(tests, call_size_is_latency_times_bandwidth, 0, 4);
}
