#include "test/mpi/access.h"
#include <stdio.h>
#include <string.h>

const struct access accesses[ACCESSES] = {
    [AT] = {"_at", EXPLICIT, BLOCKING, false},
    [IAT] = {"_at", EXPLICIT, NONBLOCKING, false},
    [AT_ALL] = {"_at_all", EXPLICIT, BLOCKING, true},
    [IAT_ALL] = {"_at_all", EXPLICIT, NONBLOCKING, true},
    [AT_ALL_BEGIN] = {"_at_all_begin", EXPLICIT, SPLIT, true},
    [OWN] = {"", INDIVIDUAL, BLOCKING, false},
    [IOWN] = {"", INDIVIDUAL, NONBLOCKING, false},
    [ALL] = {"_all", INDIVIDUAL, BLOCKING, true},
    [IALL] = {"_all", INDIVIDUAL, NONBLOCKING, true},
    [ALL_BEGIN] = {"_all_begin", INDIVIDUAL, SPLIT, true},
    [COMMON] = {"_shared", SHARED, BLOCKING, false},
    [ICOMMON] = {"_shared", SHARED, NONBLOCKING, false},
    [ORDERED] = {"_ordered", SHARED, BLOCKING, true},
    [ORDERED_BEGIN] = {"_ordered_begin", SHARED, SPLIT, true},
};

const char *call_name(const struct call *call)
{
    static _Thread_local char name[64];
    (void)snprintf(name, sizeof name, "MPI_File_%s%s%s%s",
                   call->access->completion == NONBLOCKING ? "i" : "",
                   call->write ? "write" : "read", call->access->suffix,
                   call->large && MPI_LIBRARY_HAS_LARGE_COUNTS ? "_c" : "");
    return name;
}

#define DEFINE_START(verb, form, count_type)                                                      \
    static int start_##verb##form(struct call *c)                                                 \
    {                                                                                             \
        MPI_File file = c->file;                                                                  \
        void *data = c->buffer;                                                                   \
        count_type n = (count_type)c->count;                                                      \
        switch ((enum way)(c->access - accesses)) {                                               \
        case AT:                                                                                  \
            return MPI_File_##verb##_at##form(file, c->offset, data, n, c->type, &c->status);     \
        case IAT:                                                                                 \
            return MPI_File_i##verb##_at##form(file, c->offset, data, n, c->type, &c->request);   \
        case AT_ALL:                                                                              \
            return MPI_File_##verb##_at_all##form(file, c->offset, data, n, c->type, &c->status); \
        case IAT_ALL:                                                                             \
            return MPI_File_i##verb##_at_all##form(file, c->offset, data, n, c->type,             \
                                                   &c->request);                                  \
        case AT_ALL_BEGIN:                                                                        \
            return MPI_File_##verb##_at_all_begin##form(file, c->offset, data, n, c->type);       \
        case OWN:                                                                                 \
            return MPI_File_##verb##form(file, data, n, c->type, &c->status);                     \
        case IOWN:                                                                                \
            return MPI_File_i##verb##form(file, data, n, c->type, &c->request);                   \
        case ALL:                                                                                 \
            return MPI_File_##verb##_all##form(file, data, n, c->type, &c->status);               \
        case IALL:                                                                                \
            return MPI_File_i##verb##_all##form(file, data, n, c->type, &c->request);             \
        case ALL_BEGIN:                                                                           \
            return MPI_File_##verb##_all_begin##form(file, data, n, c->type);                     \
        case COMMON:                                                                              \
            return MPI_File_##verb##_shared##form(file, data, n, c->type, &c->status);            \
        case ICOMMON:                                                                             \
            return MPI_File_i##verb##_shared##form(file, data, n, c->type, &c->request);          \
        case ORDERED:                                                                             \
            return MPI_File_##verb##_ordered##form(file, data, n, c->type, &c->status);           \
        default:                                                                                  \
            return MPI_File_##verb##_ordered_begin##form(file, data, n, c->type);                 \
        }                                                                                         \
    }

DEFINE_START(read, , int)
DEFINE_START(write, , int)
#if MPI_LIBRARY_HAS_LARGE_COUNTS
DEFINE_START(read, _c, MPI_Count)
DEFINE_START(write, _c, MPI_Count)
#endif

int call_start(struct call *call)
{
    /* A fill pattern, so that a status which the library does not set fails the check. */
    memset(&call->status, 0x55, sizeof call->status);
#if MPI_LIBRARY_HAS_LARGE_COUNTS
    if (call->large)
        return call->write ? start_write_c(call) : start_read_c(call);
#endif
    return call->write ? start_write(call) : start_read(call);
}

static int end_split(struct call *call)
{
    if (call->write) {
        int (*const end[])(MPI_File, const void *, MPI_Status *) = {
            MPI_File_write_at_all_end, MPI_File_write_all_end, MPI_File_write_ordered_end};
        return end[call->access->pointer](call->file, call->buffer, &call->status);
    }
    int (*const end[])(MPI_File, void *, MPI_Status *) = {
        MPI_File_read_at_all_end, MPI_File_read_all_end, MPI_File_read_ordered_end};
    return end[call->access->pointer](call->file, call->buffer, &call->status);
}

int call_finish(struct call *call)
{
    if (call->access->completion == NONBLOCKING)
        return MPI_Wait(&call->request, &call->status);
    return call->access->completion == SPLIT ? end_split(call) : MPI_SUCCESS;
}

int call_run(struct call *call)
{
    int code = call_start(call);
    return code == MPI_SUCCESS ? call_finish(call) : code;
}
