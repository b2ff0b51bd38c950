/*
 * rejections.c - the kernel rejects system calls, as a container's seccomp profile does.
 *
 * A filter cannot be taken back, so each case adds to the ones before it. See cases.h for usage.
 */
#include "test/faults/workload.h"
#include "test/mpi/cases.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY_ARGUMENT = -1 };

/* From now on the call fails in all threads, if its first argument is the given one. */
static void reject_system_call(unsigned call, int first_argument, unsigned errnum)
{
    enum { LOW_HALF = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 4 };
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + LOW_HALF),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)first_argument, 0,
                 first_argument != ANY_ARGUMENT),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | errnum),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {LENGTH(code), code};
    EQUAL(0, prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    EQUAL(0, syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program));
}

static void io_uring_rejected(void)
{
    reject_system_call(rank == 0 ? SYS_io_uring_setup : SYS_io_uring_enter, ANY_ARGUMENT, EPERM);
    CHECK(strcmp(run_workload(""), "io_uring") != 0);
}

/* One rank loses the use of a queue that it may already have. */
static void libaio_rejected(void)
{
    reject_system_call(SYS_io_setup, ANY_ARGUMENT, ENOSYS);
    if (rank == 0)
        reject_system_call(SYS_io_submit, ANY_ARGUMENT, EPERM);
    (void)run_workload("brio_queue=libaio direct_write=true");
}

enum { FILES = 6, EXTENT_BYTES = 24, RANK_BYTES = 1000 * EXTENT_BYTES };

/* Rank 0 has more collectives in progress than a node has staging areas. */
static void write_all_at_once(MPI_File *files, int salt)
{
    MPI_Request requests[FILES];
    unsigned char *whole = new_pattern((int64_t)RANK_BYTES * ranks, salt),
                  *actual = allocate(RANK_BYTES);
    unsigned char *local_data =
        extract_interleaved(whole, (int64_t)RANK_BYTES * ranks, EXTENT_BYTES, rank, ranks);
    if (rank != 0)
        barrier();
    for (int i = 0, done = 0; i < FILES; i++) {
        OK(MPI_File_iwrite_at_all(files[i], 0, local_data, RANK_BYTES, MPI_BYTE, &requests[i]));
        OK(MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE));
    }
    if (rank == 0)
        barrier();
    for (int i = 0; i < FILES; i++) {
        OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(files[i], 0, actual, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(local_data, actual, RANK_BYTES);
    }
    free(whole);
    free(actual);
    free(local_data);
}

static void shared_memory_rejected(void)
{
    MPI_File files[FILES];
    for (int i = 0; i < FILES; i++) {
        files[i] = open_file(MPI_COMM_WORLD, (char[]){(char)('a' + i), '\0'}, NEW_FILE, "");
        interleaved_view(files[i], EXTENT_BYTES, rank, ranks);
    }
    (void)run_workload(""); /* the MPI library attaches its own segments when it first needs them */
    if (rank == ranks - 1)
        reject_system_call(SYS_shmat, ANY_ARGUMENT, EACCES);
    (void)run_workload("");
    write_all_at_once(files, 1);
    reject_system_call(SYS_shmget, ANY_ARGUMENT, ENOSPC);
    (void)run_workload("");
    write_all_at_once(files, 2);
    for (int i = 0; i < FILES; i++)
        close_file(&files[i]);
}

static void fast_paths_rejected(void)
{
    reject_system_call(SYS_process_vm_readv, getpid(),
                       EPERM); /* the MPI library uses it on other processes */
    reject_system_call(SYS_fallocate, ANY_ARGUMENT, EOPNOTSUPP);
    (void)run_workload("");
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {CASE(io_uring_rejected, 1),
                                      CASE(libaio_rejected, 1),
                                      CASE(shared_memory_rejected, 2),
                                      CASE(fast_paths_rejected, 1),
                                      {0}};
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
