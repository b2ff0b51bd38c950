/* round_trip.c - write a GPU buffer and read it back. */
#include "test/gpu/round_trip.h"
#include "test/mpi/oracle/generate.h"
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

/* The shared pointer needs one view for all ranks. */
static int get_file_extent(const struct round_trip *trip, int size)
{
    return trip->file_extent && accesses[trip->way].pointer != SHARED ? trip->file_extent : size;
}

/* Independent calls at the shared pointer take turns, so that their data lies in rank order. */
static void transfer_buffer(const struct round_trip *trip, MPI_File file, bool is_write,
                            void *buffer, int size)
{
    const struct access *access = &accesses[trip->way];
    const bool is_in_turn = access->pointer == SHARED && !access->collective;
    struct call call = {access, is_write, false, file, 0, buffer, trip->count, .type = trip->type};
    set_detail("%s, %d bytes, file_extent %d", call_name(&call), size, trip->file_extent);
    OK((access->pointer == SHARED ? MPI_File_seek_shared : MPI_File_seek)(file, 0, MPI_SEEK_SET));
    for (int turn = 0; turn < (is_in_turn ? ranks : 1); turn++) {
        if (!is_in_turn || turn == rank)
            run_gpu_call(&call);
        barrier();
    }
    EQUAL(size, get_byte_count(&call.status));
}

static void check_file_contents(const struct round_trip *trip, const unsigned char *expected,
                                int size)
{
    const int64_t total = (int64_t)size * ranks;
    unsigned char *contents = allocate(total);
    EQUAL(total, file_size("file"));
    get_file("file", 0, contents, total);
    uint32_t *local =
        (uint32_t *)extract_interleaved(contents, total, get_file_extent(trip, size), rank, ranks);
    for (int i = 0; trip->is_external32 && i < size / 4; i++)
        local[i] = be32toh(local[i]);
    SAME_BYTES(expected, local, size);
    free(local);
    free(contents);
}

void run_round_trip(struct round_trip trip)
{
    MPI_Aint lower, extent, true_lower, true_extent;
    int size;
    OK(MPI_Type_get_extent(trip.type, &lower, &extent));
    OK(MPI_Type_get_true_extent(trip.type, &true_lower, &true_extent));
    OK(MPI_Type_size(trip.type, &size));
    size *= trip.count;
    const size_t span = (size_t)(extent * (trip.count - 1) + true_extent);
    unsigned char *expected = allocate((int64_t)span), *actual = allocate((int64_t)span);
    unsigned char *packed = allocate(size);
    char *buffer = allocate_buffer(span);
    struct random random = {(uint64_t)rank};
    random_fill(&random, expected, (int64_t)span);
    upload_bytes(buffer, expected, span);
    OK(MPI_Pack(expected - true_lower, trip.count, trip.type, packed, size, &(int){0},
                MPI_COMM_SELF));

    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE,
                              trip.hints ? trip.hints : "");
    if (accesses[trip.way].pointer != SHARED)
        OK(try_set_interleaved_view(file, get_file_extent(&trip, size), rank, ranks,
                                    trip.is_external32 ? "external32" : "native"));
    transfer_buffer(&trip, file, true, buffer - true_lower, size);
    sync_barrier_sync(file);
    check_file_contents(&trip, packed, size);

    random_fill(&random, expected, (int64_t)span); /* which the holes must keep */
    upload_bytes(buffer, expected, span);
    OK(MPI_Unpack(packed, size, &(int){0}, expected - true_lower, trip.count, trip.type,
                  MPI_COMM_SELF));
    transfer_buffer(&trip, file, false, buffer - true_lower, size);
    download_bytes(actual, buffer, span);
    SAME_BYTES(expected, actual, span);

    close_file(&file);
    free_buffer(buffer, span);
    free(expected);
    free(actual);
    free(packed);
}

MPI_Datatype make_vector(int count, int length, int stride)
{
    MPI_Datatype type;
    OK(MPI_Type_vector(count, length, stride, MPI_INT, &type));
    return committed(type);
}

MPI_Datatype make_list(int count, bool is_shuffled)
{
    MPI_Datatype type;
    int *displacements = allocate(count * (int64_t)sizeof(int));
    for (int i = 0; i < count; i++) {
        int index = is_shuffled ? (int)(i * 7919LL % count) : i;
        displacements[i] = 6 * index + index * (index % 5) % 4;
    }
    OK(MPI_Type_create_indexed_block(count, 2, displacements, MPI_INT, &type));
    free(displacements);
    return committed(type);
}

MPI_Datatype make_record(void)
{
    MPI_Datatype type;
    OK(MPI_Type_indexed(3, (int[]){1, 3, 2}, (int[]){0, 2, 7}, MPI_INT, &type));
    return committed(type);
}

MPI_Datatype make_interior(int planes, int rows, int columns)
{
    MPI_Datatype type;
    OK(MPI_Type_create_subarray(3, (int[]){planes + 2, rows + 2, columns + 2},
                                (int[]){planes, rows, columns}, (int[]){1, 1, 1}, MPI_ORDER_C,
                                MPI_INT, &type));
    return committed(type);
}

void run_random_round_trips(int trip_count)
{
    struct random random = {1};
    for (int done = 0; done < trip_count;) {
        const int unit = (int[]){1, 2, 3, 4, 8, 16, 32}[random_below(&random, 7)];
        /* Open MPI mistakes a stride of -1 byte for the default stride. */
        const bool is_backwards = unit > 1 && one_in(&random, 2);
        const struct typemap *leaf =
            typemap_strided(CONTIGUOUS, unit, 1, 0, typemap_basic(KIND_BYTE, NATIVE));
        struct recipe recipe = {{random_next(&random)}, leaf, unit, is_backwards, false, true};
        const struct typemap *map =
            generate_type(&recipe, random_between(&random, 1, 4), random_size(&random, 2000));
        const int64_t span = map->high - map->low;
        if (map->size > 0 && span < MIB) {
            const int count = random_size(&random, 3 * MIB / span);
            map = typemap_resized(map, map->low, span + unit * random_below(&random, 3));
            set_context("random type %d: %d of %s", done, count, map->text);
            run_round_trip((struct round_trip){done++ % (IAT_ALL + 1), committed(map->type), count,
                                               .file_extent = one_in(&random, 2) * (int)map->size});
        }
        typemap_free_all();
    }
}

static MPI_File open_private_file(char name[static 16], const char *hints)
{
    (void)snprintf(name, 16, "file%d", rank);
    return open_file(MPI_COMM_SELF, name, NEW_FILE, hints);
}

void run_concurrent_requests(void)
{
    enum { REQUEST_COUNT = 12, SIZE = MIB + 4104, TOTAL = REQUEST_COUNT * SIZE };
    MPI_Request requests[REQUEST_COUNT];
    MPI_Status statuses[REQUEST_COUNT];
    char name[16], *buffer = allocate_buffer(TOTAL);
    unsigned char *expected = allocate(TOTAL), *actual = allocate(TOTAL);
    MPI_File file = open_private_file(name, "");
    random_fill(&(struct random){1}, expected, TOTAL);
    upload_bytes(buffer, expected, TOTAL);
    for (int64_t i = 0; i < REQUEST_COUNT; i++)
        OK(MPI_File_iwrite_at(file, i * SIZE, buffer + i * SIZE, SIZE, MPI_BYTE, &requests[i]));
    OK(MPI_Waitall(REQUEST_COUNT, requests, statuses));
    upload_bytes(buffer, actual, TOTAL);
    for (int64_t i = 0; i < REQUEST_COUNT; i++)
        OK(MPI_File_iread_at(file, i * SIZE, buffer + i * SIZE, SIZE, MPI_BYTE, &requests[i]));
    OK(MPI_Waitall(REQUEST_COUNT, requests, statuses));
    close_file(&file);
    FILE_EQUALS(name, expected, TOTAL);
    download_bytes(actual, buffer, TOTAL);
    SAME_BYTES(expected, actual, TOTAL);
    free_buffer(buffer, TOTAL);
    free(expected);
    free(actual);
}

void run_scattered_round_trip(char *const *addresses, int count)
{
    MPI_Aint *displacements = allocate(count * (int64_t)sizeof *displacements);
    unsigned char *expected = new_pattern(4LL * count, 1), actual[4];
    MPI_Datatype type;
    char name[16];
    for (int64_t i = 0; i < count; i++) {
        displacements[i] = (MPI_Aint)addresses[i];
        upload_bytes(addresses[i], expected + 4 * i, 4);
    }
    OK(MPI_Type_create_hindexed_block(count, 4, displacements, MPI_BYTE, &type));
    type = committed(type);
    MPI_File file = open_private_file(name, "");
    struct call call = {&accesses[AT], true, false, file, 0, MPI_BOTTOM, 1, .type = type};
    run_gpu_call(&call);
    for (int i = 0; i < count; i++)
        upload_bytes(addresses[i], (char[4]){0}, 4);
    call.write = false;
    run_gpu_call(&call);
    close_file(&file);
    FILE_EQUALS(name, expected, 4LL * count);
    for (int64_t i = 0; i < count; i++) {
        download_bytes(actual, addresses[i], 4);
        SAME_BYTES(expected + 4 * i, actual, 4);
    }
    EQUAL(0, remove(name));
    OK(MPI_Type_free(&type));
    free(displacements);
    free(expected);
}
