/* workloads.c - the access patterns that Brio's speed is judged on, in standard MPI only. */
#include "bench/common/workloads.h"

enum { ROW = 32 /* words in an extent of rows-indep and small-views */ };

#define ACCESS(run, suffix, ...)                                  \
    check_io((run)->writing ? MPI_File_write##suffix(__VA_ARGS__) \
                            : MPI_File_read##suffix(__VA_ARGS__))
#define START(run, suffix, ...)                                    \
    check_io((run)->writing ? MPI_File_iwrite##suffix(__VA_ARGS__) \
                            : MPI_File_iread##suffix(__VA_ARGS__))

static MPI_File open_file(const struct run *run, bool writing)
{
    MPI_File file = MPI_FILE_NULL;
    int mode = writing ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY;
    if (run->workload->traits & UNIQUE_OPEN)
        mode |= MPI_MODE_UNIQUE_OPEN;
    check_io(MPI_File_open(MPI_COMM_WORLD, run->contents.path, mode, MPI_INFO_NULL, &file));
    return file;
}

static MPI_File open_with_view(const struct run *run)
{
    MPI_File file = open_file(run, run->writing);
    check_io(MPI_File_set_view(file, run->share.displacement, MPI_UINT64_T, run->share.filetype,
                               run->contents.big_endian ? "external32" : "native", MPI_INFO_NULL));
    return file;
}

/* The words of a call that starts at word `first` of the buffer. */
static int get_call_length(const struct run *run, long first, int max_value)
{
    return run->share.words - first < max_value ? (int)(run->share.words - first) : max_value;
}

static void collective(const struct run *run)
{
    MPI_Status status;
    MPI_File file = open_with_view(run);
    ACCESS(run, _all, file, run->buffer, run->share.count, run->share.memtype, &status);
    if (run->workload->traits & DURABLE)
        check_io(MPI_File_sync(file));
    check_io(MPI_File_close(&file));
}

static void independent(const struct run *run)
{
    MPI_Status status;
    MPI_File file = open_with_view(run);
    ACCESS(run, , file, run->buffer, run->share.count, run->share.memtype, &status);
    check_io(MPI_File_close(&file));
}

static void nonblocking_collective(const struct run *run)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File file = open_with_view(run);
    START(run, _all, file, run->buffer, run->share.count, run->share.memtype, &request);
    MPI_Wait(&request, &status);
    check_io(MPI_File_close(&file));
}

static void access_in_small_calls(const struct run *run, bool atomic)
{
    enum { CALL = 512 / WORD };
    MPI_Status status;
    MPI_File file = open_with_view(run);
    if (atomic)
        check_io(MPI_File_set_atomicity(file, true));
    for (long i = 0; i < run->share.words; i += CALL)
        ACCESS(run, _at, file, i, run->buffer + i, get_call_length(run, i, CALL), MPI_UINT64_T,
               &status);
    check_io(MPI_File_close(&file));
}

static void small_calls(const struct run *run)
{
    access_in_small_calls(run, false);
}

static void atomic_calls(const struct run *run)
{
    access_in_small_calls(run, true);
}

/* A new view for each 16 KiB collective call, as HDF5 and PnetCDF set one for each variable. */
static void small_views(const struct run *run)
{
    enum { ROWS = 64, CALL = ROW * ROWS };
    MPI_File file = open_with_view(run);
    for (long i = 0; i < run->share.words; i += CALL) {
        MPI_Datatype view;
        MPI_Type_vector(ROWS, ROW, ROW * ranks, MPI_UINT64_T, &view);
        MPI_Type_commit(&view);
        check_io(MPI_File_set_view(file, run->share.file_index[i] * WORD, MPI_UINT64_T, view,
                                   "native", MPI_INFO_NULL));
        ACCESS(run, _at_all, file, 0, run->buffer + i, get_call_length(run, i, CALL), MPI_UINT64_T,
               MPI_STATUS_IGNORE);
        MPI_Type_free(&view);
    }
    check_io(MPI_File_close(&file));
}

/* No view: a call for each extent, at its own offset. */
static void access_each_extent(const struct run *run, bool is_collective)
{
    const struct share *share = &run->share;
    MPI_File file = open_file(run, run->writing);
    for (long i = 0; i < share->words; i += share->extent_words)
        if (is_collective)
            ACCESS(run, _at_all, file, share->file_index[i] * WORD, run->buffer + i,
                   share->extent_words, MPI_UINT64_T, MPI_STATUS_IGNORE);
        else
            ACCESS(run, _at, file, share->file_index[i] * WORD, run->buffer + i,
                   share->extent_words, MPI_UINT64_T, MPI_STATUS_IGNORE);
    check_io(MPI_File_close(&file));
}

static void independent_extents(const struct run *run)
{
    access_each_extent(run, false);
}

static void collective_extents(const struct run *run)
{
    access_each_extent(run, true);
}

static void async_calls(const struct run *run)
{
    enum { CALL = 65536 / WORD, DEPTH = 32 };
    MPI_Request pending[DEPTH];
    MPI_Status statuses[DEPTH];
    MPI_File file = open_with_view(run);
    for (long i = 0; i < run->share.words;) {
        int started = 0;
        for (; started < DEPTH && i < run->share.words; started++, i += CALL) {
            pending[started] = MPI_REQUEST_NULL;
            START(run, _at, file, i, run->buffer + i, get_call_length(run, i, CALL), MPI_UINT64_T,
                  &pending[started]);
        }
        MPI_Waitall(started, pending, statuses);
    }
    check_io(MPI_File_close(&file));
}

static void write_log(const struct run *run, __typeof__(MPI_File_write_shared) *append)
{
    MPI_Status status;
    MPI_File file = open_with_view(run);
    for (long i = 0; i < run->share.words; i += RECORD)
        check_io(append(file, run->buffer + i, RECORD, MPI_UINT64_T, &status));
    check_io(MPI_File_close(&file));
}

static void shared_log(const struct run *run)
{
    write_log(run, MPI_File_write_shared);
}

static void ordered_log(const struct run *run)
{
    write_log(run, MPI_File_write_ordered);
}

static void open_close(const struct run *run)
{
    enum { MAX_OPENS = 200 }; /* a tiny file gets fewer, so that brio-bench can scale this down */
    for (int i = 0; i < MAX_OPENS && i < run->share.words / 2; i++) {
        MPI_File file = open_file(run, run->writing);
        check_io(MPI_File_close(&file));
    }
    collective(run);
}

static const struct workload workloads[] = {
    {"slab", slab, 0, 1, collective, 0},
    {"block3d", block3d, 0, 1, collective, 0},
    {"ghost3d", ghost3d, 0, 1, collective, 0},
    {"cells", round_robin, 5, 1, collective, 0},
    {"cyclic", round_robin, 1, 4, collective, 0},
    {"mesh", mesh, 0, 1, collective, 0},
    {"field", field, 0, 4, collective, 0},
    {"rows-indep", round_robin, ROW, 1, independent, 0},
    {"external32", slab, 0, 1, independent, BIG_ENDIAN_FILE},
    {"block3d-nb", block3d, 0, 1, nonblocking_collective, 0},
    {"block3d-sync", block3d, 0, 1, collective, WRITE_ONLY | DURABLE},
    {"small-calls", slab, 0, 8, small_calls, 0},
    {"small-views", round_robin, ROW, 8, small_views, FIXED_EXTENT},
    {"async-calls", slab, 0, 1, async_calls, 0},
    {"atomic-calls", slab, 0, 8, atomic_calls, WRITE_ONLY},
    {"shared-log", log_records, 0, 64, shared_log, WRITE_ONLY | ANY_ORDER},
    {"ordered-log", log_records, 0, 64, ordered_log, WRITE_ONLY | ANY_ORDER},
    {"open-close", slab, 0, 256, open_close, WRITE_ONLY},
    {"records", round_robin, 47008 / WORD, 1, independent_extents, 0},
    {"crumbs", round_robin, 1000 / WORD, 8, independent_extents, 0},
    {"ticks", round_robin, 64 / WORD, 256, collective_extents, 0},
    {"holey", holey, 5, 16, collective, PRESERVES_HOLES},
    {"holey-unique", holey, 5, 16, collective, WRITE_ONLY | PRESERVES_HOLES | UNIQUE_OPEN},
    {0},
};

static bool inspect(const struct run *run, const char **implementation)
{
    MPI_File file = open_file(run, false);
    *implementation = get_implementation(file);
    check_io(MPI_File_close(&file));
    if (rank != 0 || !run->writing)
        return true;
    return run->workload->traits & ANY_ORDER ? verify_log(&run->contents, run->share.total)
                                             : verify_file(&run->contents, run->share.total);
}

const struct suite pattern_suite = {workloads, inspect};
