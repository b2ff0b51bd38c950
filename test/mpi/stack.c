/* stack.c - every kind of call fits a stack of 16 KiB, the default of an Argobots thread. */
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STACK_BYTES = 16 * 1024 };
enum { ALLOCATED_STACK_BYTES = 1024 * 1024, FILL_BYTE = 0xa5, INT_COUNT = 2048, TYPE_DEPTH = 8 };

static const char *const settings[] = {
    "", "romio_cb_write=enable romio_cb_read=enable romio_no_indep_rw=true",
    "brio_driver=nfs brio_lock_manager=false brio_write_behind=true",
    "brio_driver=failsafe brio_lock_manager=false brio_write_behind=false",
    "brio_driver=lustre brio_unique_open=true striping_factor=2"};

static const char *hints, *datarep;
static MPI_File file;
static MPI_Datatype filetype, memory_type;
static int buffer[2 * INT_COUNT];

struct step {
    void (*run)(void);
    const char *frame_address; /* of the thread's first function */
};

static void *run_step(void *argument)
{
    struct step *step = argument;
    step->frame_address = __builtin_frame_address(0);
    step->run();
    return NULL;
}

/* Runs `run` on a stack that is filled with FILL_BYTE, and finds the lowest byte that changed. */
static void check_stack_use(const char *name, void (*run)(void))
{
    char *stack = aligned_alloc(64 * KIB, ALLOCATED_STACK_BYTES), *lowest = stack;
    struct step step = {.run = run};
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(stack);
    memset(stack, FILL_BYTE, ALLOCATED_STACK_BYTES);
    EQUAL(0, pthread_attr_init(&attributes));
    EQUAL(0, pthread_attr_setstack(&attributes, stack, ALLOCATED_STACK_BYTES));
    EQUAL(0, pthread_create(&thread, &attributes, run_step, &step));
    EQUAL(0, pthread_join(thread, NULL));
    EQUAL(0, pthread_attr_destroy(&attributes));
    while (*lowest == (char)FILL_BYTE)
        lowest++;
    if (step.frame_address - lowest > MAX_STACK_BYTES)
        FAIL("%s used %td bytes of stack, expected at most %d", name, step.frame_address - lowest,
             MAX_STACK_BYTES);
    free(stack);
}
#define CHECK_STACK_USE(function) check_stack_use(#function, function)

static void create_file(void)
{
    OK(try_open(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints, &file));
}

static void set_view(void)
{
    OK(MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, filetype, datarep,
                         MPI_INFO_NULL));
}

static void transfer_in_every_way(void)
{
    for (int i = 0; i < 2 * ACCESSES; i++) {
        struct call call = {&accesses[i / 2], .write = i % 2 == 0, .file = file,
                            .buffer = buffer, .count = 1,          .type = memory_type};
        OK(call_run(&call));
    }
}

static void change_and_query_file(void)
{
    MPI_Info info;
    MPI_Offset size;
    OK(MPI_File_sync(file));
    OK(MPI_File_preallocate(file, MIB));
    OK(MPI_File_set_size(file, 0));
    OK(MPI_File_get_size(file, &size));
    OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    OK(MPI_File_get_info(file, &info));
    OK(MPI_File_set_info(file, info));
    OK(MPI_Info_free(&info));
    OK(MPI_File_set_atomicity(file, 1));
}

static void close_and_delete_file(void)
{
    OK(MPI_File_close(&file));
}

static void make_failing_calls(void)
{
    CLASS(MPI_ERR_NO_SUCH_FILE, try_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, hints, &file));
    CLASS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete("absent", MPI_INFO_NULL));
    OK(try_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, "", &file));
    set_view();
    CLASS(MPI_ERR_NO_SPACE, MPI_File_write_all(file, buffer, 1, memory_type, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
}

static void stack_of_16_kib_is_enough(void)
{
    MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)sizeof(int) * (ranks + 1), &filetype);
    MPI_Type_vector(INT_COUNT, 1, 2, MPI_INT, &memory_type);
    for (int depth = 1; depth < TYPE_DEPTH; depth++) {
        MPI_Datatype inner_type = memory_type;
        MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, &inner_type, &memory_type);
        MPI_Type_free(&inner_type);
    }
    MPI_Type_commit(&filetype);
    MPI_Type_commit(&memory_type);

    /* The first open makes the private communicator. MPICH's own collectives need over 128 KiB. */
    file = open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
    close_file(&file);
    EQUAL(0, setenv("MPICH_MPIIO_HINTS", "fi*:brio_timing=true", 1));
    for (int i = 0; i < LENGTH(settings); i++) {
        hints = settings[i];
        datarep = i % 2 ? "external32" : "native";
        set_detail("%s", hints);
        CHECK_STACK_USE(create_file);
        CHECK_STACK_USE(set_view);
        CHECK_STACK_USE(transfer_in_every_way);
        CHECK_STACK_USE(change_and_query_file);
        CHECK_STACK_USE(transfer_in_every_way);
        CHECK_STACK_USE(close_and_delete_file);
        CHECK_STACK_USE(make_failing_calls);
    }
    EQUAL(0, unsetenv("MPICH_MPIIO_HINTS"));
    MPI_Type_free(&filetype);
    MPI_Type_free(&memory_type);
}

static const struct test_case cases[] = {THREADED_CASE(stack_of_16_kib_is_enough), {0}};

int main(int argc, char **argv)
{
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
