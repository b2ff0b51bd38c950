/* access_calls.c - the data-access entry points: one macro per signature, one line per call. */
#include "mpi-io/access.h"
#include "mpi-io/mpi_library/mpi_library.h"

#define UNWRAP(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and parameter lists
#define DEFINE(name, COUNT, BUFFER, flags, before, after, fields)                       \
    int P##name(MPI_File handle, UNWRAP before BUFFER *buffer, COUNT count,             \
                MPI_Datatype type UNWRAP after)                                         \
    {                                                                                   \
        struct access access = {#name,          flags,        .buffer = (void *)buffer, \
                                .count = count, .type = type, UNWRAP fields};           \
        return access_start(handle, &access);                                           \
    }                                                                                   \
    PROFILED(name)
// NOLINTEND(bugprone-macro-parentheses)

#ifdef HAVE_MPI_LARGE_COUNT
#define BOTH(name, ...)             \
    DEFINE(name, int, __VA_ARGS__); \
    DEFINE(name##_c, MPI_Count, __VA_ARGS__)
#else
#define BOTH(name, ...) DEFINE(name, int, __VA_ARGS__)
#endif

#define BLOCKING(name, BUFFER, flags) \
    BOTH(name, BUFFER, flags, (), (, MPI_Status * status), (.status = status))
#define BLOCKING_AT(name, BUFFER, flags)                                      \
    BOTH(name, BUFFER, flags, (MPI_Offset offset, ), (, MPI_Status * status), \
         (.status = status, .offset = offset))
#define NONBLOCKING(name, BUFFER, flags)                                            \
    BOTH(name, BUFFER, (flags) | ACCESS_NONBLOCKING, (), (, MPI_Request * request), \
         (.request = request))
#define NONBLOCKING_AT(name, BUFFER, flags)                                 \
    BOTH(name, BUFFER, (flags) | ACCESS_NONBLOCKING, (MPI_Offset offset, ), \
         (, MPI_Request * request), (.request = request, .offset = offset))
#define BEGIN(name, BUFFER, flags) BOTH(name, BUFFER, (flags) | ACCESS_SPLIT, (), (), ())
#define BEGIN_AT(name, BUFFER, flags) \
    BOTH(name, BUFFER, (flags) | ACCESS_SPLIT, (MPI_Offset offset, ), (), (.offset = offset))
#define END(name, BUFFER, flags)                                                \
    int P##name(MPI_File handle, BUFFER(*buffer), MPI_Status *status)           \
    {                                                                           \
        (void)buffer;                                                           \
        return access_end_split(handle, #name, (flags) | ACCESS_SPLIT, status); \
    }                                                                           \
    PROFILED(name)

enum {
    READ = ACCESS_READ,
    WRITE = ACCESS_WRITE,
    ALL = ACCESS_COLLECTIVE,
    INDIVIDUAL = ACCESS_INDIVIDUAL_POINTER,
    SHARED = ACCESS_SHARED_POINTER
};

BLOCKING_AT(MPI_File_read_at, void, READ);
BLOCKING_AT(MPI_File_read_at_all, void, READ | ALL);
BLOCKING(MPI_File_read, void, READ | INDIVIDUAL);
BLOCKING(MPI_File_read_all, void, READ | INDIVIDUAL | ALL);
BLOCKING(MPI_File_read_shared, void, READ | SHARED);
BLOCKING(MPI_File_read_ordered, void, READ | SHARED | ALL);

BLOCKING_AT(MPI_File_write_at, const void, WRITE);
BLOCKING_AT(MPI_File_write_at_all, const void, WRITE | ALL);
BLOCKING(MPI_File_write, const void, WRITE | INDIVIDUAL);
BLOCKING(MPI_File_write_all, const void, WRITE | INDIVIDUAL | ALL);
BLOCKING(MPI_File_write_shared, const void, WRITE | SHARED);
BLOCKING(MPI_File_write_ordered, const void, WRITE | SHARED | ALL);

NONBLOCKING_AT(MPI_File_iread_at, void, READ);
NONBLOCKING_AT(MPI_File_iread_at_all, void, READ | ALL);
NONBLOCKING(MPI_File_iread, void, READ | INDIVIDUAL);
NONBLOCKING(MPI_File_iread_all, void, READ | INDIVIDUAL | ALL);
NONBLOCKING(MPI_File_iread_shared, void, READ | SHARED);

NONBLOCKING_AT(MPI_File_iwrite_at, const void, WRITE);
NONBLOCKING_AT(MPI_File_iwrite_at_all, const void, WRITE | ALL);
NONBLOCKING(MPI_File_iwrite, const void, WRITE | INDIVIDUAL);
NONBLOCKING(MPI_File_iwrite_all, const void, WRITE | INDIVIDUAL | ALL);
NONBLOCKING(MPI_File_iwrite_shared, const void, WRITE | SHARED);

BEGIN_AT(MPI_File_read_at_all_begin, void, READ | ALL);
BEGIN(MPI_File_read_all_begin, void, READ | INDIVIDUAL | ALL);
BEGIN(MPI_File_read_ordered_begin, void, READ | SHARED | ALL);
END(MPI_File_read_at_all_end, void, READ | ALL);
END(MPI_File_read_all_end, void, READ | INDIVIDUAL | ALL);
END(MPI_File_read_ordered_end, void, READ | SHARED | ALL);

BEGIN_AT(MPI_File_write_at_all_begin, const void, WRITE | ALL);
BEGIN(MPI_File_write_all_begin, const void, WRITE | INDIVIDUAL | ALL);
BEGIN(MPI_File_write_ordered_begin, const void, WRITE | SHARED | ALL);
END(MPI_File_write_at_all_end, const void, WRITE | ALL);
END(MPI_File_write_all_end, const void, WRITE | INDIVIDUAL | ALL);
END(MPI_File_write_ordered_end, const void, WRITE | SHARED | ALL);
