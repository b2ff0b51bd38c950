/* layers.c - ranks that interleave only in pairs, each pair in its own layer of the file. */
#include "brio.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <string.h>

enum { DOMAIN = 8192, HEADER = 5001 }; /* so that domain boundaries split items */

static const char *const small_domains = "cb_config_list=*:* cb_buffer_size=8192 "
                                         "romio_cb_write=enable romio_cb_read=enable";

/* With an odd number of ranks the last has no data. */
struct layers {
    int extent_size, size; /* of one rank's data */
    int64_t start;         /* of this rank's layer */
    int64_t file_size;
    unsigned char *file_data, *local_data;
};

static struct layers make_layers(int extent_size, int extent_count)
{
    int64_t layer = 2 * (int64_t)extent_size * extent_count;
    struct layers layers = {.extent_size = extent_size,
                            .size = rank / 2 < ranks / 2 ? extent_size * extent_count : 0,
                            .start = HEADER + rank / 2 * layer,
                            .file_size = HEADER + ranks / 2 * layer};
    layers.file_data = new_pattern(layers.file_size + layer, extent_size);
    layers.local_data =
        extract_interleaved(layers.file_data + layers.start, layer, extent_size, rank % 2, 2);
    return layers;
}

/* The pair's extents come first in each `period` bytes from `start` on. */
static void set_pair_view(MPI_File file, int64_t start, int extent_size, int period,
                          const char *datarep)
{
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, &period, &extent_size, (int[]){rank % 2 * extent_size}, MPI_ORDER_C,
                             MPI_BYTE, &filetype);
    OK(MPI_File_set_view(file, start, MPI_BYTE, committed(filetype), datarep, MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

static MPI_File open_layers(const struct layers *layers, const char *datarep)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, small_domains);
    set_pair_view(file, layers->start, layers->extent_size, 2 * layers->extent_size, datarep);
    return file;
}

static void free_layers(struct layers *layers)
{
    free(layers->file_data);
    free(layers->local_data);
}

static int64_t count_local_bytes_below(const struct layers *layers, int64_t end)
{
    int64_t bytes = 0;
    for (int64_t offset = 0; layers->start + offset < end && bytes < layers->size; offset++)
        bytes += offset / layers->extent_size % 2 == rank % 2;
    return bytes;
}

static void write_layers(MPI_File file, const struct layers *layers, MPI_Datatype item)
{
    MPI_Status status;
    int item_size;
    MPI_Type_size(item, &item_size);
    if (rank == 0)
        put_file("file", layers->file_data, HEADER);
    barrier();
    OK(MPI_File_write_at_all(file, 0, layers->local_data, layers->size / item_size, item, &status));
    EQUAL(layers->size, get_byte_count(&status));
    sync_barrier_sync(file);
}

static void read_layers(MPI_File file, const struct layers *layers, int64_t end)
{
    MPI_Status status;
    unsigned char *found = allocate(layers->size), *untouched = allocate(layers->size);
    int64_t expected = count_local_bytes_below(layers, end);
    OK(MPI_File_set_size(file, end));
    OK(MPI_File_read_at_all(file, 0, found, layers->size, MPI_BYTE, &status));
    EQUAL(expected, get_byte_count(&status));
    SAME_BYTES(layers->local_data, found, expected);
    SAME_BYTES(untouched, found + expected, layers->size - expected);
    free(found);
    free(untouched);
}

static void layers_are_written_and_read_to_the_end_of_the_file(void)
{
    static const int extent_sizes[] = {1, 40, 512, 3001, DOMAIN + 8};
    for (int i = 0; i < LENGTH(extent_sizes); i++) {
        set_detail("extents of %d bytes", extent_sizes[i]);
        struct layers layers = make_layers(extent_sizes[i], (3 + i) * DOMAIN / extent_sizes[i] + 1);
        MPI_File file = open_layers(&layers, "native");
        write_layers(file, &layers, MPI_BYTE);
        FILE_EQUALS("file", layers.file_data, layers.file_size);
        barrier();
        for (int sevenths = 7; sevenths >= 0; sevenths--)
            read_layers(file, &layers, layers.file_size * sevenths / 7);
        close_file(&file);
        free_layers(&layers);
    }
}

static void layers_are_converted(void)
{
    struct layers layers = make_layers(40, 1000);
    MPI_File file = open_layers(&layers, "external32");
    unsigned char *found = allocate(layers.size);
    write_layers(file, &layers, MPI_UINT16_T);
    OK(MPI_File_read_at_all(file, 0, found, layers.size / 2, MPI_UINT16_T, MPI_STATUS_IGNORE));
    SAME_BYTES(layers.local_data, found, layers.size);
    free(found);
    for (int64_t offset = HEADER; offset < layers.file_size; offset += 2) {
        uint16_t item;
        memcpy(&item, layers.file_data + offset, sizeof item);
        layers.file_data[offset] = (unsigned char)(item >> 8);
        layers.file_data[offset + 1] = (unsigned char)item;
    }
    FILE_EQUALS("file", layers.file_data, layers.file_size);
    close_file(&file);
    free_layers(&layers);
}

static int64_t next_position;

static int convert_in_order(void *buffer, MPI_Datatype type, int count, void *file,
                            MPI_Offset position, void *writing)
{
    char *local_data = (char *)buffer + position;
    (void)type;
    EQUAL(next_position, position);
    next_position += count;
    memcpy(*(bool *)writing ? file : local_data, *(bool *)writing ? local_data : file,
           (size_t)count);
    return MPI_SUCCESS;
}

static int get_byte_extent(MPI_Datatype type, MPI_Aint *extent, void *unused)
{
    (void)type, (void)unused;
    *extent = 1;
    return MPI_SUCCESS;
}

static void layers_reach_conversion_functions_in_order(void)
{
    static bool writing;
    struct layers layers = make_layers(40, 1000);
    OK(MPI_Register_datarep("in-order", convert_in_order, convert_in_order, get_byte_extent,
                            &writing));
    MPI_File file = open_layers(&layers, "in-order");
    writing = true;
    write_layers(file, &layers, MPI_BYTE);
    EQUAL(layers.size, next_position);
    FILE_EQUALS("file", layers.file_data, layers.file_size);
    barrier();
    writing = false;
    next_position = 0;
    read_layers(file, &layers, layers.file_size);
    EQUAL(layers.size, next_position);
    close_file(&file);
    free_layers(&layers);
}

/* Rank 0 reads a trailer and the others share a header: nearly as many bytes as the range has. */
static void layers_with_a_gap_occupy_every_aggregator(void)
{
    int size = 4 * ranks * DOMAIN, end = size * ranks;
    unsigned char *file_data = new_pattern(end, 1), *found = allocate(size);
    struct brio_stats stats;
    if (rank == 0)
        put_file("file", file_data, end);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, "file", MPI_MODE_RDONLY, small_domains);
    int offset = rank == 0 ? end - 8 : 0, count = rank == 0 ? 8 : size;
    OK(MPI_File_read_at_all(file, offset, found, count, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(file_data + offset, found, count);
    OK(brio_file_stats(file, &stats, sizeof stats));
    CHECK(stats.filesystem_calls >= 4);
    close_file(&file);
    free(file_data);
    free(found);
}

const struct test_case layer_cases[] = {CASE(layers_are_written_and_read_to_the_end_of_the_file, 2),
                                        CASE(layers_are_converted, 2),
                                        CASE(layers_reach_conversion_functions_in_order, 2),
                                        CASE(layers_with_a_gap_occupy_every_aggregator, 4),
                                        {0}};
