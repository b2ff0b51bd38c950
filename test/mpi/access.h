/* access.h - every data access call of MPI-IO behind one interface, so that tests can loop. */
#ifndef TEST_ACCESS_H
#define TEST_ACCESS_H

#include <mpi.h>
#include <stdbool.h>

#ifdef HAVE_MPI_LARGE_COUNT
#define MPI_LIBRARY_HAS_LARGE_COUNTS 1
#else
#define MPI_LIBRARY_HAS_LARGE_COUNTS 0
#endif

enum pointer { EXPLICIT, INDIVIDUAL, SHARED };
enum completion { BLOCKING, NONBLOCKING, SPLIT };

/* One of the standard's data access routines, for both read and write. */
struct access {
    const char *suffix; /* of the function's name */
    enum pointer pointer;
    enum completion completion;
    bool collective;
};

enum way {
    AT,
    IAT,
    AT_ALL,
    IAT_ALL,
    AT_ALL_BEGIN,
    OWN,
    IOWN,
    ALL,
    IALL,
    ALL_BEGIN,
    COMMON,
    ICOMMON,
    ORDERED,
    ORDERED_BEGIN,
    ACCESSES
};

extern const struct access accesses[ACCESSES];

struct call {
    const struct access *access;
    bool write;
    bool large; /* use the _c form if the MPI library has one */
    MPI_File file;
    MPI_Offset offset;
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Status status;
};

/* The result is valid until the thread's next call. */
const char *call_name(const struct call *call);

int call_start(struct call *call);
/* Only after a start that succeeded. */
int call_finish(struct call *call);
/* Both; returns the first error. */
int call_run(struct call *call);

#endif
