/* round_trip.h - write a GPU buffer and read it back. MPI_Pack on a host copy is the oracle. */
#ifndef TEST_ROUND_TRIP_H
#define TEST_ROUND_TRIP_H

#include "test/mpi/access.h"
#include "test/mpi/cases.h"

/* A program that uses round trips defines these five for its GPU. */
char *allocate_buffer(size_t size);
void free_buffer(char *buffer, size_t size);
void upload_bytes(char *buffer, const void *bytes, size_t size);
void download_bytes(void *bytes, const char *buffer, size_t size);
/* Runs the call, and checks whatever the GPU can observe about it. */
void run_gpu_call(struct call *call);

enum { SHORT_EXTENT = 24, LONG_EXTENT = 85 * SHORT_EXTENT };
enum { LARGE = 5 * MIB / 2 / LONG_EXTENT * LONG_EXTENT };

struct round_trip {
    enum way way;
    MPI_Datatype type; /* of ints if `is_external32` */
    int count;
    int file_extent; /* the ranks' data interleaves in extents of this size; 0 for a range each */
    bool is_external32;
    const char *hints;
};

void run_round_trip(struct round_trip trip);

/* Committed types of ints. Their sizes are multiples of SHORT_EXTENT where `count` is of 6. */
MPI_Datatype make_vector(int count, int length, int stride);
MPI_Datatype make_list(int count, bool is_shuffled);           /* pairs at uneven distances */
MPI_Datatype make_record(void);                                /* three members */
MPI_Datatype make_interior(int planes, int rows, int columns); /* a 3-D array without its ghosts */

/* Round trips of random nested types with extents of any alignment. */
void run_random_round_trips(int trip_count);

/* Many requests at once, in both directions: more than there are pinned buffers for. */
void run_concurrent_requests(void);

/* One MPI_BOTTOM type of `count` extents of 4 bytes, at addresses of any kind. */
void run_scattered_round_trip(char *const *addresses, int count);

#endif
