/*
 * brio.h - what Brio offers beyond the MPI standard.
 *
 * A program needs this header only to ask for Brio's version, the detail of an error or a
 * file's counters. All I/O goes through the MPI_File_ functions of <mpi.h>.
 */
#ifndef BRIO_H
#define BRIO_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BRIO_VERSION "1.2.0"

/* The version of the library that is loaded. Needs no MPI_Init. */
const char *brio_version(void);

/* The call, file, rank, host and cause of this thread's last MPI-IO error; "" if it had none. */
const char *brio_last_error(void);

enum brio_direction { BRIO_READ, BRIO_WRITE, BRIO_DIRECTIONS };
enum brio_kind { BRIO_INDEPENDENT, BRIO_COLLECTIVE, BRIO_KINDS };

/* Requests of under 512 B, 4 KiB, 64 KiB, 1 MiB and 16 MiB, and all larger ones. */
enum { BRIO_SIZE_CLASSES = 6 };

struct brio_access_stats {
    uint64_t calls;
    uint64_t bytes;
    uint64_t nanoseconds; /* from the start of each call to its completion */
    uint64_t sizes[BRIO_SIZE_CLASSES];
};

/*
 * One rank's use of one open file. Times stay zero unless the report or the hint brio_timing is
 * on. Later releases add fields only at the end.
 */
struct brio_stats {
    struct brio_access_stats access[BRIO_DIRECTIONS][BRIO_KINDS];
    uint64_t copy_nanoseconds;       /* packing, unpacking and converting */
    uint64_t wait_nanoseconds;       /* waiting for other ranks */
    uint64_t filesystem_nanoseconds; /* in system calls on the file */
    uint64_t filesystem_calls;       /* reads and writes given to the kernel */
    uint64_t messages;               /* sent to other ranks through MPI */
    uint64_t message_bytes;
};

/* Fills *stats; pass sizeof *stats as size. Local. Returns MPI_SUCCESS or an MPI error class. */
int brio_file_stats(MPI_File file, struct brio_stats *stats, size_t size);

#ifdef __cplusplus
}
#endif
#endif
