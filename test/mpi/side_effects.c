/* side_effects.c - background transfers do not affect the rest of the application. */
#include "test/mpi/cases.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int64_t get_thread_bytes_written(void)
{
    char text[512] = "";
    FILE *counters = fopen("/proc/thread-self/io", "re");
    if (!counters)
        return -1;
    CHECK(fread(text, 1, sizeof text - 1, counters) > 0 && fclose(counters) == 0);
    return strtoll(strstr(text, "wchar:") + strlen("wchar:"), NULL, 10);
}

static void complete_a_message(int variant)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int received = -1, done = 0, indices[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(&variant, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
    if (variant == 0)
        OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    if (variant == 1)
        OK(MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE));
    while (variant == 2 && !done)
        OK(MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE));
    OK(MPI_Waitall(2, requests, statuses));
    EQUAL(variant, received);
}

static void waiting_for_a_message_writes_nothing(void)
{
    enum { PARTS = 16, PART = 2 * MIB };
    MPI_Request writes[PARTS];
    MPI_Status statuses[PARTS];
    if (get_thread_bytes_written() < 0) {
        skip_case("the kernel keeps no I/O counters");
        return;
    }
    unsigned char *data = allocate(PART);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < PARTS; i++)
        OK(MPI_File_iwrite_at(file, (MPI_Offset)i * PART, data, PART, MPI_BYTE, &writes[i]));
    int64_t before = get_thread_bytes_written();
    for (int i = 0; i < 40; i++)
        complete_a_message(i % 4);
    CHECK(get_thread_bytes_written() - before < PART);
    OK(MPI_Waitall(PARTS, writes, statuses));
    close_file(&file);
    free(data);
}

/* epoll_wait is never restarted, so it shows any interruption by the kernel. */
static void check_uninterrupted_sleep(int epoll_fd)
{
    struct epoll_event event;
    EQUAL(0, epoll_wait(epoll_fd, &event, 1, 3) < 0 ? errno : 0);
}

static void requests_interrupt_no_system_call(void)
{
    enum { SIZE = 64 * 1024, REQUESTS = 4 };
    const char *const hints[] = {"", "brio_queue=io_uring", "direct_write=true"};
    MPI_Request requests[REQUESTS];
    MPI_Status statuses[REQUESTS];
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC), done;
    void *data = memset(aligned_alloc(4096, SIZE), 1, SIZE);
    for (int h = 0; h < LENGTH(hints); h++) {
        set_detail("hints '%s'", hints[h]);
        MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, hints[h]);
        for (int variant = 0; variant < 3; variant++) {
            for (int i = 0; i < REQUESTS; i++)
                OK(MPI_File_iwrite_shared(file, data, SIZE, MPI_BYTE, &requests[i]));
            if (variant == 1)
                OK(MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE));
            if (variant == 2)
                OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
            check_uninterrupted_sleep(epoll_fd);
            OK(MPI_Waitall(REQUESTS, requests, statuses));
        }
        close_file(&file);
        check_uninterrupted_sleep(epoll_fd);
    }
    free(data);
    EQUAL(0, close(epoll_fd));
}

static void busy_files_share_one_queue(void)
{
    enum { FILES = 24, SIZE = 256 * 1024, QUEUE_AND_OTHERS = 4 };
    MPI_File files[FILES];
    MPI_Request requests[FILES];
    MPI_Status statuses[FILES];
    unsigned char *data = allocate(SIZE);
    for (int i = 0; i < FILES; i++)
        files[i] = open_file(MPI_COMM_SELF, "file", NEW_FILE, "brio_queue=io_uring");
    int before = count_entries("/proc/self/fd");
    for (int i = 0; i < FILES; i++)
        OK(MPI_File_iwrite(files[i], data, SIZE, MPI_BYTE, &requests[i]));
    for (int done = 0; !done;) {
        CHECK(count_entries("/proc/self/fd") <= before + QUEUE_AND_OTHERS);
        OK(MPI_Testall(FILES, requests, &done, statuses));
    }
    for (int i = 0; i < FILES; i++)
        close_file(&files[i]);
    free(data);
}

const struct test_case side_effect_cases[] = {
    CASE(waiting_for_a_message_writes_nothing, 1),
    CASE(requests_interrupt_no_system_call, 1),
    CASE(busy_files_share_one_queue, 1),
    {0},
};
