/* storage.c - whichever call meets a failed flush, the next sync or close reports it. */
#include "adio/storage/storage.h"
#include "adio/drivers/posix.h"
#include "test/unit/suites.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int failures;

/* Like the kernel, this reports the error only to the first caller. */
static int flush(struct adio_handle *handle)
{
    (void)handle;
    return failures-- > 0 ? ENOSPC : 0;
}

static int accept_all(struct adio_handle *handle, struct adio_request *request)
{
    (void)handle;
    request->done = request->pieces->size;
    return 0;
}

static const struct adio_driver driver = {
    .start = accept_all, .flush = flush, .refresh = flush, .sync = flush, .close = flush};

START_TEST(flush_error_is_deferred_to_sync_or_close)
{
    static struct stats stats;
    static struct storage storage = {.driver = &driver,
                                     .stats = &stats,
                                     .user_filename = "f",
                                     .cached = true,
                                     .open_mutex = MUTEX_INITIALIZER(MUTEX_STORAGE_OPEN)};
    struct error first = {0}, later = {0}, last = {0};
    bool closes = _i & 1, by_read = _i >= 2, of_another_rank = _i >= 4;
    storage.is_open = storage.handle.writable = true;
    if (of_another_rank)
        storage.handle.traits = FILESYSTEM_SHARED_ERRORS;
    else
        storage_record_write(&storage);
    storage_invalidate(&storage);
    failures = 1;
    ck_assert_int_eq(MPI_ERR_NO_SPACE, by_read ? storage_prepare(&storage, false, &first)
                                               : storage_flush(&storage, &first));
    if (!closes) /* as file_sync does */
        ck_assert(deferred_error_consume(&storage.deferred_error, &later));
    (closes ? storage_close : storage_sync)(&storage, &later);
    ck_assert_int_eq(MPI_ERR_NO_SPACE, later.class);
    ck_assert_int_eq(MPI_SUCCESS, storage_close(&storage, &last));
}
END_TEST

START_TEST(reader_forwards_write_error_to_writer)
{
    enum { READER, WRITER, OF_ANOTHER_FILE, HANDLES };
    static struct stats stats;
    static struct storage files[HANDLES];
    struct error errors[HANDLES] = {0};
    for (int i = 0; i < HANDLES; i++) {
        files[i] = (struct storage){
            .driver = &driver,
            .stats = &stats,
            .user_filename = "f",
            .cached = true,
            .handle = {.driver = &driver, .traits = FILESYSTEM_SHARED_ERRORS},
            .unique = (uint64_t)i,
            .local_identity.inode = 2 * (uint64_t)getpid() + (i == OF_ANOTHER_FILE),
            .open_mutex = MUTEX_INITIALIZER(MUTEX_STORAGE_OPEN)};
        files[i].is_open = true;
        if (i != READER)
            ck_assert_int_eq(1, storage_write(&files[i], "x", 0, 1, &errors[i]));
    }
    failures = 1;
    if (_i)
        ck_assert_int_eq(MPI_SUCCESS, storage_prepare(&files[READER], false, &errors[READER]));
    ck_assert_int_eq(MPI_SUCCESS, storage_close(&files[READER], &errors[READER]));
    ck_assert_int_eq(MPI_ERR_NO_SPACE, storage_close(&files[WRITER], &errors[WRITER]));
    ck_assert_int_eq(MPI_SUCCESS, storage_close(&files[OF_ANOTHER_FILE], &errors[OF_ANOTHER_FILE]));
}
END_TEST

/* A device has nothing to store. GlusterFS gives the same errno for a write that it has lost. */
START_TEST(einval_from_a_sync_is_an_error_only_from_glusterfs)
{
    struct adio_handle handle = {.fd = open("/dev/null", O_WRONLY),
                                 .traits = _i ? ADIO_GLUSTERFS : 0};
    ck_assert_int_eq(_i ? EINVAL : 0, posix_sync(&handle));
    ck_assert_int_eq(_i ? EINVAL : 0, posix_sync_data(&handle));
    ck_assert_int_eq(0, close(handle.fd));
}
END_TEST

void add_storage_tests(TCase *tests)
{
    tcase_add_loop_test(tests, flush_error_is_deferred_to_sync_or_close, 0, 6);
    tcase_add_loop_test(tests, reader_forwards_write_error_to_writer, 0, 2);
    tcase_add_loop_test(tests, einval_from_a_sync_is_an_error_only_from_glusterfs, 0, 2);
}
