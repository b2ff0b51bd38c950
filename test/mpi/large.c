/* large.c - sizes, counts and offsets that do not fit an int. */
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* An odd number of pages, so that an offset which wraps at a power of two reads other bytes. */
#define PERIOD (1023 * (int64_t)4096 * 16)
enum { PERIODS = 33 };
#define HUGE_SIZE (PERIODS * PERIOD)

/* Maps the same 64 MiB repeatedly over more than 2 GiB of addresses. */
static unsigned char *map_periodic(void)
{
    int memory = memfd_create("periodic", MFD_CLOEXEC);
    unsigned char *start = mmap(NULL, HUGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory >= 0 && ftruncate(memory, PERIOD) == 0 && start != MAP_FAILED);
    for (int i = 0; i < PERIODS; i++)
        CHECK(mmap(start + i * PERIOD, PERIOD, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, memory, 0) != MAP_FAILED);
    EQUAL(0, close(memory));
    return start;
}

static void check_samples(const unsigned char *period)
{
    enum { SAMPLE = 16384 };
    unsigned char found[SAMPLE];
    const int64_t offsets[] = {0, GIB - SAMPLE / 2, 2 * GIB - SAMPLE / 2, HUGE_SIZE - SAMPLE};
    EQUAL(HUGE_SIZE, file_size("file"));
    for (int i = 0; i < LENGTH(offsets); i++) {
        get_file("file", offsets[i], found, SAMPLE);
        SAME_BYTES(period + offsets[i] % PERIOD, found, SAMPLE);
    }
}

/* Rank 0 transfers it all in one call, which exceeds the limit of one system call. */
static void transfer_over_2_gib(void)
{
    unsigned char *buffer = rank == 0 ? map_periodic() : NULL;
    unsigned char *period = new_pattern(buffer ? PERIOD : 0, 5);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    struct call call = {&accesses[ALL],  true, true, file, 0, buffer, buffer ? HUGE_SIZE : 0,
                        .type = MPI_BYTE};
    if (!MPI_LIBRARY_HAS_LARGE_COUNTS) {
        call.count /= 8;
        call.type = MPI_INT64_T;
    }
    if (buffer)
        memcpy(buffer, period, PERIOD);
    OK(call_run(&call));
    if (buffer) {
        EQUAL(HUGE_SIZE, get_byte_count(&call.status));
        EQUAL(HUGE_SIZE, get_individual_position(file));
        check_samples(period);
        memset(buffer, 0, PERIOD);
        call.access = &accesses[IAT];
        call.write = false;
        OK(call_run(&call));
        EQUAL(HUGE_SIZE, get_byte_count(&call.status));
        SAME_BYTES(period, buffer, PERIOD);
        EQUAL(0, munmap(buffer, HUGE_SIZE));
    }
    barrier();
    close_file(&file);
    free(period);
}

/* A count that only the _c forms accept, truncated by the end of the file. */
static void large_counts_in_every_call(void)
{
#if MPI_LIBRARY_HAS_LARGE_COUNTS
    const MPI_Count count = 4 * GIB + 2;
    char *buffer = mmap(NULL, (size_t)count, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(buffer != MAP_FAILED);
    if (rank == 0)
        put_file("file", "contents", 8);
    barrier();
    MPI_File file = open_file(MPI_COMM_SELF, "file", MPI_MODE_RDONLY, "");
    for (int i = 0; i < ACCESSES; i++) {
        struct call call = {&accesses[i], false, true, file, 0, buffer, count, .type = MPI_BYTE};
        set_detail("%s", call_name(&call));
        memset(buffer, 0, 8);
        OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
        OK(call_run(&call));
        EQUAL(8, get_byte_count(&call.status));
        SAME_BYTES("contents", buffer, 8);
    }
    MPI_Datatype type;
    MPI_Count extent;
    MPI_Type_contiguous_c(count, MPI_LONG, &type);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    OK(MPI_File_get_type_extent_c(file, type, &extent));
    EQUAL(4 * count, extent);
    MPI_Type_free(&type);
    close_file(&file);
    EQUAL(0, munmap(buffer, (size_t)count));
#else
    skip_case("the MPI library has no large-count calls");
#endif
}

#if MPI_LIBRARY_HAS_LARGE_COUNTS
static int negate(void *buffer, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position,
                  void *factor)
{
    CHECK(type == MPI_INT);
    for (MPI_Count i = 0; i < count; i++) {
        int value = ((int *)buffer)[position + i] * *(int *)factor;
        memcpy((char *)file + i * (MPI_Count)sizeof value, &value, sizeof value);
    }
    return MPI_SUCCESS;
}

static int get_native_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void large_count_representation(void)
{
    static int factor = -1;
    int found[3];
    OK(MPI_Register_datarep_c("negated", MPI_CONVERSION_FN_NULL_C, negate, get_native_extent,
                              &factor));
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_view(file, 12 * rank, MPI_INT, MPI_INT, "negated", MPI_INFO_NULL));
    OK(MPI_File_write_all_c(file, (int[]){1, 2, rank}, 3, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_c(file, 0, found, 3, MPI_INT, MPI_STATUS_IGNORE));
    SAME_BYTES(((int[]){-1, -2, -rank}), found, sizeof found);
    close_file(&file);
}
#endif

const struct test_case large_cases[] = {
    CASE(transfer_over_2_gib, 1),
    CASE(large_counts_in_every_call, 1),
#if MPI_LIBRARY_HAS_LARGE_COUNTS
    CASE(large_count_representation, 1),
#endif
    {0},
};
