/*
 * sweep.c - fails the Nth system call, allocation and MPI call, for every N. See cases.h for usage.
 *
 * --long takes every combination of scenario, fault and faulty ranks. Without it, each
 * scenario takes a few of them in rotation.
 */
#include "test/faults/scenario.h"
#include "test/mpi/cases.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { EVERY_RANK = -1, RUN_SECONDS = 60, LEAK_REPEATS = 4, MAX_CALL_INDEX = 2000 };

static const struct fault errors[] = {
    {"EIO", FAIL_CALL, EIO, false},
    {"ENOSPC", FAIL_CALL, ENOSPC, false},
    {"EDQUOT", FAIL_CALL, EDQUOT, false},
    {"ESTALE", FAIL_CALL, ESTALE, false},
    {"EMFILE", FAIL_CALL, EMFILE, false},
    {"persistent EIO", FAIL_CALL, EIO, true},
    {"persistent ENOSPC", FAIL_CALL, ENOSPC, true},
};
static const struct fault interruptions[] = {
    {"EINTR", FAIL_CALL, EINTR, false},      {"a short transfer", SHORTEN, 0, false},
    {"truncation", TRUNCATE_FILE, 0, false}, {"persistent short transfers", SHORTEN, 0, true},
    {"removal", REMOVE_FILE, 0, false},
};
static const struct fault exhaustions[] = {
    {"a failed allocation", FAIL_ALLOCATION, ENOMEM, false},
    {"persistent failed allocations", FAIL_ALLOCATION, ENOMEM, true},
};
static const struct fault mpi_faults[] = {
    {"a rejected MPI call", REJECT_MPI, 0, false},
    {"an MPI function that stays broken", REJECT_MPI, 0, true},
    {"a lost message", LOSE_MESSAGE, 0, false},
};

static const char *const drivers[] = {"generic", "nfs", "scalable", "failsafe"};
static const char *const queues[] = {"io_uring", "libaio", "plain"};
static const char *const paths[] = {"brio_shared_memory=true", "brio_shared_memory=false"};

static int64_t runs_by_effect[EFFECTS];

static int64_t count_resources(void)
{
    return inject_count_resources() + count_entries("/proc/self/fd");
}

static void install_once(void)
{
    static bool installed;
    if (!installed)
        inject_install(SCENARIO_FILE);
    installed = true;
}

/* A cache may grow once. Growth on every repetition of one fault is a leak. */
static bool run_without_leak(const struct scenario *scenario, const struct fault *fault,
                             int faulty_rank, int call_index)
{
    set_context("%s at call %d on rank %d; %s, shape %d,%s%s%s %s", fault->name, call_index,
                faulty_rank, call_name(&(struct call){.access = scenario->access, .write = true}),
                scenario->shape, scenario->atomic ? " atomic," : "",
                scenario->creates ? " new file," : "",
                scenario->transfers_only ? " transfers only," : "", scenario->hints);
    set_deadline(RUN_SECONDS);
    install_once();
    bool was_injected = false;
    for (int repeat = 0; repeat < LEAK_REPEATS; repeat++) {
        int64_t before = count_resources();
        inject_prepare(faulty_rank == EVERY_RANK || faulty_rank == rank ? fault : NULL, call_index);
        was_injected |= scenario_run(scenario, fault);
        if (reduce(count_resources() - before, MPI_SUM) <= 0 || fault_revokes(fault))
            return was_injected;
    }
    FAIL("memory, a mapping or a descriptor leaks");
}

static void sweep(const struct scenario *scenario, const struct fault *fault, int faulty_rank)
{
    for (int call_index = 0; run_without_leak(scenario, fault, faulty_rank, call_index);
         call_index++) {
        runs_by_effect[fault->effect]++;
        CHECK(call_index < MAX_CALL_INDEX);
    }
}

static void sweep_faults(const struct scenario *scenario, const struct fault *faults, int count,
                         int rotation)
{
    const int faulty_ranks[] = {0, ranks - 1, EVERY_RANK};
    for (int f = 0; f < count; f++)
        for (int c = 0; c < LENGTH(faulty_ranks); c++)
            if (long_run || (f == rotation % count && c == rotation % LENGTH(faulty_ranks)))
                sweep(scenario, &faults[f], faulty_ranks[c]);
}

static void sweep_scenario(const struct scenario *scenario)
{
    static int rotation;
    /* Allocations come first, while the library has yet to make what it makes only once. */
    sweep_faults(scenario, exhaustions, LENGTH(exhaustions), rotation + rotation / 2);
    sweep_faults(scenario, errors, LENGTH(errors), rotation);
    sweep_faults(scenario, interruptions, LENGTH(interruptions), rotation + 1);
    rotation++;
}

static void report_counts(enum effect one, enum effect other)
{
    static const char *const names[] = {
        "failed calls", "failed allocations", "short transfers",    "truncations",
        "removals",     "failed threads",     "rejected MPI calls", "lost messages"};
    CHECK(runs_by_effect[one] > 0 && runs_by_effect[other] > 0);
    for (int i = 0; i < LENGTH(names); i++) {
        if (rank == 0)
            printf("%" PRId64 " %s%s", runs_by_effect[i], names[i],
                   i + 1 < LENGTH(names) ? ", " : "\n");
        runs_by_effect[i] = 0;
    }
}

/* Faults anywhere from open to close. */
static void faults_from_open_to_close(void)
{
    const char *const extras[] = {"", "romio_no_indep_rw=true cb_nodes=1", "file_perm=0640",
                                  "direct_read=true direct_write=true"};
    const enum way ways[] = {AT_ALL, IOWN, ORDERED};
    for (int i = 0; i < LENGTH(drivers) * LENGTH(paths) * (long_run ? LENGTH(extras) : 1); i++) {
        struct scenario scenario = {&accesses[ways[i % LENGTH(ways)]], COARSE, .atomic = i % 5 == 2,
                                    .creates = (i + i / 8) % 4 < 2, .new_communicator = true};
        (void)snprintf(scenario.hints, sizeof scenario.hints, "brio_driver=%s %s %s",
                       drivers[i / 2 % LENGTH(drivers)], paths[i % 2],
                       extras[(i + i / 8) % LENGTH(extras)]);
        sweep_scenario(&scenario);
    }
    report_counts(FAIL_CALL, FAIL_ALLOCATION);
}

/* Faults in each kind of write and read, and in the sync between them. */
static void faults_in_transfers(void)
{
    int rounds = long_run ? LENGTH(drivers) : 1;
    for (int i = 0; i < ACCESSES * LENGTH(paths) * rounds; i++) {
        int way = i / 2 % ACCESSES;
        int round = i / 2 / ACCESSES;
        struct scenario scenario = {&accesses[way], (enum shape)((way + i % 2 + round) % SHAPES),
                                    .atomic = i % 5 == 3, .transfers_only = true};
        /* Only the generic and scalable drivers write short extents in a few system calls. */
        const char *driver =
            drivers[(scenario.shape == FINE ? 2 * way : way / 2 + round) % LENGTH(drivers)];
        (void)snprintf(scenario.hints, sizeof scenario.hints,
                       "brio_driver=%s brio_queue=%s %s cb_buffer_size=32768 %s", driver,
                       queues[(i + i / 6) % LENGTH(queues)], paths[i % 2],
                       i % 3 ? "romio_cb_write=enable romio_cb_read=enable" : "");
        sweep_scenario(&scenario);
    }
    report_counts(FAIL_CALL, FAIL_ALLOCATION);
}

/* Faults while writes are buffered and flushed collectively, and in read-ahead. */
static void faults_with_write_behind(void)
{
    const enum way ways[] = {AT, IOWN, COMMON};
    const enum shape shapes[] = {FINE, COARSE, CONVERTED, COARSE, WHOLE, COARSE};
    for (int i = 0; i < LENGTH(ways) * LENGTH(paths); i++) {
        struct scenario scenario = {&accesses[ways[i / 2]], shapes[i], .has_write_behind = true,
                                    .transfers_only = i != 3};
        (void)snprintf(scenario.hints, sizeof scenario.hints, "brio_write_behind=true %s",
                       paths[i % 2]);
        sweep_scenario(&scenario);
    }
    report_counts(FAIL_CALL, FAIL_ALLOCATION);
}

/* Brio makes its thread once, so this must be the first case. Every call must work without it. */
static void faults_in_thread_creation(void)
{
    const struct fault no_threads = {"no threads", FAIL_THREAD, EAGAIN, true};
    for (int i = 0; i < ACCESSES * LENGTH(paths); i++) {
        struct scenario scenario = {&accesses[i / 2], COARSE, .atomic = i % 3 == 0};
        (void)snprintf(scenario.hints, sizeof scenario.hints, "%s", paths[i % 2]);
        runs_by_effect[FAIL_THREAD] += run_without_leak(&scenario, &no_threads, EVERY_RANK, 0);
    }
    report_counts(FAIL_THREAD, FAIL_THREAD);
}

/* Faults in the messages of every step, and in what an open does to find its ranks and nodes. */
static void faults_in_mpi_calls(void)
{
    const enum way ways[] = {AT_ALL, IAT_ALL, ORDERED};
    for (int i = 0; i < LENGTH(ways); i++) {
        struct scenario scenario = {&accesses[ways[i]], COARSE, .transfers_only = i > 0};
        (void)snprintf(scenario.hints, sizeof scenario.hints,
                       "%s cb_buffer_size=32768 romio_cb_write=enable romio_cb_read=enable %s",
                       paths[1], i ? "" : "cb_config_list=*:*");
        for (int f = 0; f < LENGTH(mpi_faults); f++)
            sweep(&scenario, &mpi_faults[f], (i + f) % 2 ? 0 : ranks - 1);
    }
    report_counts(REJECT_MPI, LOSE_MESSAGE);
}

/*
 * For nodes of two ranks, so that rank 0 is a relay and rank 1 sends through it. In the second
 * scenario the first pass is direct, and the pass that resolves the overlaps is routed.
 */
static void faults_in_a_routed_exchange(void)
{
    const struct fault *faults[] = {&exhaustions[0], &mpi_faults[2], &errors[0],
                                    &mpi_faults[0],  &mpi_faults[1], &exhaustions[1]};
    for (int i = 0; i < 2 * LENGTH(faults) * ranks; i++) {
        int fault_index = i / 2 % LENGTH(faults), faulty_rank = i / 2 / LENGTH(faults);
        bool overlaps = i % 2;
        struct scenario scenario = {&accesses[AT_ALL], COARSE, .atomic = overlaps,
                                    .overlaps = overlaps, .transfers_only = true};
        (void)snprintf(scenario.hints, sizeof scenario.hints,
                       "cb_buffer_size=%d romio_cb_write=enable romio_cb_read=enable %s",
                       long_run ? 16384 : 65536, overlaps ? "" : "brio_exchange_radix=2");
        if (long_run || (fault_index < 3 - 2 * overlaps && faulty_rank == fault_index % 2))
            sweep(&scenario, faults[fault_index], faulty_rank);
    }
    report_counts(FAIL_ALLOCATION, LOSE_MESSAGE);
}

/* The shared pointer in atomic mode takes both of the manager's locks. */
static void faults_at_the_lock_manager(void)
{
    for (int faulty_rank = 0; faulty_rank < ranks; faulty_rank++) {
        const struct scenario scenario = {&accesses[faulty_rank ? COMMON : ICOMMON], COARSE,
                                          .atomic = true, .hints = "brio_shared_memory=false"};
        sweep(&scenario, &exhaustions[0], faulty_rank);
        for (int f = 0; f < LENGTH(mpi_faults); f++)
            sweep(&scenario, &mpi_faults[f], faulty_rank);
    }
    report_counts(REJECT_MPI, LOSE_MESSAGE);
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {CASE(faults_in_thread_creation, 1),
                                      CASE(faults_from_open_to_close, 1),
                                      CASE(faults_in_transfers, 1),
                                      CASE(faults_with_write_behind, 1),
                                      CASE(faults_in_mpi_calls, 2),
                                      CASE(faults_in_a_routed_exchange, 2),
                                      THREADED_CASE(faults_at_the_lock_manager),
                                      {0}};
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
