#include "test/faults/scenario.h"
#include "brio.h"
#include "test/mpi/harness.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANK_BYTES = 18 * 1024, SKIPPED = -1, GUARD = 0x7f };

static const char *const step_names[STEPS] = {
    "open",        "set_atomicity", "set_view",    "the write",    "sync",
    "seek_shared", "the read",      "the queries", "the resizing", "close"};

/* What one rank saw. Only ints, so that it can be sent as they are. */
struct outcome {
    int class[STEPS];
    int was_injected, data_at_risk, removal_failed;
};

struct run {
    const struct scenario *scenario;
    MPI_Comm comm;
    MPI_File file;
    int extent_size;
    unsigned char written[2 * RANK_BYTES], read[2 * RANK_BYTES];
    int64_t read_count;
    struct outcome outcome;
};

/*
 * The file has a slot for each rank and one that nobody writes. With the shared pointer, all ranks
 * use the first of two slots, and rank r's block is the rth if their calls are ordered.
 */
static int get_slot_count(const struct run *run)
{
    return run->scenario->access->pointer == SHARED ? 2 : ranks + 1;
}

static int64_t get_offset(const struct run *run, int block, int64_t position)
{
    int slot = run->scenario->overlaps ? 0 : block;
    if (run->scenario->access->pointer == SHARED) {
        position += (int64_t)block * RANK_BYTES;
        slot = 0;
    }
    return (position / run->extent_size * get_slot_count(run) + slot) * run->extent_size +
           position % run->extent_size;
}

static int64_t get_full_size(const struct run *run)
{
    return get_offset(run, ranks - 1, RANK_BYTES - 1) + 1;
}

/* The write lengthens the file. */
static int64_t get_old_size(const struct run *run)
{
    return run->scenario->creates ? 0 : get_full_size(run) * 2 / 3;
}

/* The top bit tells new bytes from old ones. All ranks write the same. */
static unsigned char get_old_byte(int64_t offset)
{
    return (unsigned char)(offset % 113 + 1);
}

static unsigned char get_new_byte(int64_t position)
{
    return (unsigned char)(position % 127 + 128);
}

/* Where a byte of the transfer lies in the buffer: converted data is every second short. */
static int64_t get_buffer_index(const struct run *run, int64_t position)
{
    if (run->scenario->shape != CONVERTED)
        return position;
    return position / 2 * 4 + (position % 2 ^ (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__));
}

/* ---- The steps ---- */

static int transfer(struct run *run, bool write)
{
    struct call call = {run->scenario->access,
                        write,
                        false,
                        run->file,
                        0,
                        write ? run->written : run->read,
                        RANK_BYTES,
                        .type = MPI_BYTE};
    if (run->scenario->shape == CONVERTED) {
        MPI_Type_vector(RANK_BYTES / 2, 1, 2, MPI_SHORT, &call.type);
        MPI_Type_commit(&call.type);
        call.count = 1;
    }
    int code = call_run(&call);
    if (call.access->completion == NONBLOCKING)
        CHECK(call.request == MPI_REQUEST_NULL);
    if (code == MPI_SUCCESS && write)
        EQUAL(RANK_BYTES, get_byte_count(&call.status));
    if (code == MPI_SUCCESS && !write)
        run->read_count = get_byte_count(&call.status);
    if (call.type != MPI_BYTE)
        MPI_Type_free(&call.type);
    return code;
}

static int query(MPI_File file)
{
    MPI_Offset offset;
    MPI_Info info;
    int code = MPI_File_get_size(file, &offset);
    if (code == MPI_SUCCESS)
        code = MPI_File_get_position_shared(file, &offset);
    if (code == MPI_SUCCESS)
        code = MPI_File_seek(file, 0, MPI_SEEK_END);
    if (code == MPI_SUCCESS && (code = MPI_File_get_info(file, &info)) == MPI_SUCCESS)
        MPI_Info_free(&info);
    return code;
}

static int resize(const struct run *run)
{
    int code = MPI_File_preallocate(run->file, get_full_size(run));
    return code ? code : MPI_File_set_size(run->file, get_full_size(run));
}

static int run_step(struct run *run, enum step step)
{
    const struct scenario *scenario = run->scenario;
    bool shared = scenario->access->pointer == SHARED;
    switch (step) {
    case OPEN:
        return try_open(run->comm, SCENARIO_FILE, NEW_FILE, scenario->hints, &run->file);
    case PREPARE:
        return scenario->atomic ? MPI_File_set_atomicity(run->file, 1) : SKIPPED;
    case VIEW:
        return try_set_interleaved_view(
            run->file, run->extent_size, shared || scenario->overlaps ? 0 : rank,
            get_slot_count(run), scenario->shape == CONVERTED ? "external32" : "native");
    case WRITE:
        return transfer(run, true);
    case SYNC:
        return MPI_File_sync(run->file);
    case REWIND:
        OK(MPI_File_seek(run->file, 0, MPI_SEEK_SET));
        return shared ? MPI_File_seek_shared(run->file, 0, MPI_SEEK_SET) : SKIPPED;
    case READ:
        return run->outcome.class[REWIND] > 0 ? SKIPPED : transfer(run, false);
    case QUERY:
        return scenario->transfers_only ? SKIPPED : query(run->file);
    case RESIZE:
        return scenario->transfers_only ? SKIPPED : resize(run);
    default:
        return MPI_File_close(&run->file);
    }
}

static int get_expected_class(const struct fault *fault)
{
    if (fault->effect == REMOVE_FILE)
        return MPI_ERR_NO_SUCH_FILE;
    if (fault->effect >= FAIL_THREAD)
        return fault->effect == FAIL_THREAD ? MPI_SUCCESS : MPI_ERR_OTHER;
    switch (fault->errnum) {
    case 0:
    case EINTR:
        return MPI_SUCCESS;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

static void run_steps(struct run *run, const struct fault *fault)
{
    int *class = run->outcome.class;
    for (enum step step = OPEN; step < STEPS; step++) {
        bool possible =
            step == OPEN || (class[OPEN] == MPI_SUCCESS &&
                             (step <= VIEW || step == CLOSE || class[VIEW] == MPI_SUCCESS));
        set_detail("in %s, after a fault in %s", step_names[step], inject_get_result().function);
        inject_enable(!run->scenario->transfers_only || (step >= WRITE && step <= READ));
        class[step] = possible ? run_step(run, step) : SKIPPED;
        inject_enable(false);
        if (class[step] <= 0)
            continue;
        set_detail("in %s, after a fault in %s", step_names[step], inject_get_result().function);
        /* The holder of a lease has had the fault, and other ranks cannot learn its errno. */
        if (strstr(brio_last_error(), "could not store the shared file pointer")) {
            CLASS(MPI_ERR_IO, class[step]);
            continue;
        }
        CLASS(get_expected_class(fault), class[step]);
        if (fault->effect == FAIL_CALL)
            CONTAINS(brio_last_error(), strerror(fault->errnum));
        if (fault->effect >= REJECT_MPI)
            CONTAINS(brio_last_error(), "the MPI library failed");
    }
    struct injection injection = inject_get_result();
    set_detail("after a fault in %s", injection.function);
    CHECK(run->file == MPI_FILE_NULL);
    run->outcome.was_injected = injection.count;
    run->outcome.data_at_risk = injection.data_at_risk;
    run->outcome.removal_failed = injection.removal_failed;
}

/* ---- The guarantees ---- */

/*
 * Where nothing would advance its messages while the application is in another MPI call, a
 * nonblocking or split collective is done independently, and each rank has its own outcome.
 */
static bool has_collective_outcome(const struct scenario *scenario)
{
#if defined(BRIO_HOST_OPENMPI) || defined(HAVE_MPIX_ASYNC_START)
    bool progresses = true;
#else
    bool progresses = !strstr(scenario->hints, "brio_shared_memory=false");
#endif
    return scenario->access->collective && (progresses || scenario->access->completion == BLOCKING);
}

static void check_agreement(const struct run *run, const struct outcome *outcomes)
{
    bool reported = false;
    for (enum step step = OPEN; step < STEPS; step++) {
        bool collective = step != QUERY && ((step != WRITE && step != READ) ||
                                            has_collective_outcome(run->scenario));
        if (collective && outcomes[0].class[step] != run->outcome.class[step])
            FAIL("%s gave class %d here and %d on rank 0", step_names[step],
                 run->outcome.class[step], outcomes[0].class[step]);
        reported |= run->outcome.class[step] > 0;
    }
    CHECK(reported || !run->outcome.data_at_risk);
}

static bool block_was_read(const struct run *run, int block, const unsigned char *actual)
{
    for (int64_t i = 0; i < run->read_count; i++)
        if (run->read[get_buffer_index(run, i)] != actual[get_offset(run, block, i)])
            return false;
    return true;
}

/* Puts the old bytes back in `found` where the block has new ones. Returns whether it had all. */
static bool undo_block(const struct run *run, int block, unsigned char *actual)
{
    bool complete = true;
    for (int64_t extent_size = 0; extent_size < RANK_BYTES; extent_size += run->extent_size) {
        int64_t offset = get_offset(run, block, extent_size);
        int64_t old_end = get_old_size(run);
        for (int64_t i = extent_size; i < extent_size + run->extent_size; i++, offset++) {
            if (actual[offset] == get_new_byte(i))
                actual[offset] = offset < old_end ? get_old_byte(offset) : 0;
            else
                complete = false;
        }
    }
    return complete;
}

static void check_bytes_in_file(const struct run *run, const struct outcome *outcomes)
{
    const struct access *access = run->scenario->access;
    bool any_order = access->pointer == SHARED && !access->collective;
    bool overlaps = run->scenario->overlaps;
    int64_t size = file_size(SCENARIO_FILE);
    CHECK(size >= get_old_size(run) && size <= get_full_size(run));
    unsigned char *actual = allocate(get_full_size(run));
    get_file(SCENARIO_FILE, 0, actual, size);

    int successes = 0;
    int complete = 0;
    bool is_read_correct = run->outcome.class[READ] != MPI_SUCCESS;
    for (int r = 0; r < ranks; r++) {
        bool succeeded =
            outcomes[r].class[WRITE] == MPI_SUCCESS &&
            (!run->scenario->has_write_behind || outcomes[r].class[SYNC] == MPI_SUCCESS);
        if (!is_read_correct && (any_order || overlaps || r == rank))
            is_read_correct = block_was_read(run, r, actual);
        bool is_complete = overlaps && r ? complete > 0 : undo_block(run, r, actual);
        if (succeeded && !is_complete && !any_order)
            FAIL("the write of rank %d succeeded, but its bytes are not in the file", r);
        successes += succeeded;
        complete += is_complete;
    }
    CHECK(complete >= successes && is_read_correct);
    if (successes == ranks && run->outcome.class[READ] == MPI_SUCCESS)
        EQUAL(RANK_BYTES, run->read_count);
    for (int64_t offset = 0, old_end = get_old_size(run); offset < size; offset++)
        if (actual[offset] != (offset < old_end ? get_old_byte(offset) : 0))
            FAIL("byte %d of the file is neither the old one nor the new one", (int)offset);
    free(actual);
}

static void check_buffers(const struct run *run)
{
    unsigned char written[2 * RANK_BYTES];
    unsigned char read[2 * RANK_BYTES];
    memcpy(written, run->written, sizeof written);
    memcpy(read, run->read, sizeof read);
    for (int64_t i = 0; i < RANK_BYTES; i++) {
        written[get_buffer_index(run, i)] ^= get_new_byte(i) ^ GUARD;
        read[get_buffer_index(run, i)] = GUARD;
    }
    for (int64_t i = 0; i < 2 * RANK_BYTES; i++)
        CHECK(written[i] == GUARD && read[i] == GUARD);
}

static void check_file_after(const struct run *run, const struct fault *fault,
                             const struct outcome *outcomes)
{
    bool removal_failed = false;
    for (int r = 0; r < ranks; r++)
        removal_failed |= outcomes[r].removal_failed;
    bool exists = file_exists(SCENARIO_FILE);
    if (!removal_failed && !fault_revokes(fault))
        EQUAL(exists, count_entries("."));
    if (fault->effect == TRUNCATE_FILE || fault->effect == REMOVE_FILE)
        return;
    if (run->scenario->creates && run->outcome.class[OPEN] != MPI_SUCCESS)
        CHECK(!exists || removal_failed || fault_revokes(fault));
    else
        check_bytes_in_file(run, outcomes);
}

static void make_old_file(const struct run *run)
{
    remove_entries(".");
    if (run->scenario->creates)
        return;
    int64_t size = get_old_size(run);
    unsigned char *bytes = allocate(size);
    for (int64_t offset = 0; offset < size; offset++)
        bytes[offset] = get_old_byte(offset);
    put_file(SCENARIO_FILE, bytes, size);
    free(bytes);
}

bool scenario_run(const struct scenario *scenario, const struct fault *fault)
{
    static const int extent_sizes[SHAPES] = {RANK_BYTES, RANK_BYTES / 3, 48, RANK_BYTES / 2};
    struct run run = {scenario, MPI_COMM_WORLD, MPI_FILE_NULL,
                      .extent_size = extent_sizes[scenario->shape]};
    memset(run.written, GUARD, sizeof run.written);
    memset(run.read, GUARD, sizeof run.read);
    for (int64_t i = 0; i < RANK_BYTES; i++)
        run.written[get_buffer_index(&run, i)] = get_new_byte(i);
    if (rank == 0)
        make_old_file(&run);
    barrier();
    if (scenario->new_communicator)
        MPI_Comm_dup(MPI_COMM_WORLD, &run.comm);
    run_steps(&run, fault);
    if (scenario->new_communicator)
        MPI_Comm_free(&run.comm);

    struct outcome *outcomes = allocate(ranks * (int64_t)sizeof *outcomes);
    MPI_Request request;
    MPI_Iallgather(&run.outcome, sizeof *outcomes, MPI_BYTE, outcomes, sizeof *outcomes, MPI_BYTE,
                   MPI_COMM_WORLD, &request);
    wait_with_yield(&request);
    if (!fault_revokes(fault))
        check_agreement(&run, outcomes);
    check_buffers(&run);
    check_file_after(&run, fault, outcomes);
    bool was_injected = false;
    for (int r = 0; r < ranks; r++)
        was_injected |= outcomes[r].was_injected > 0;
    for (enum step step = OPEN; step < STEPS; step++)
        CHECK(was_injected || run.outcome.class[step] <= 0);
    free(outcomes);
    return was_injected;
}
