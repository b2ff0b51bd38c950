/* wait.c - how an application thread waits inside Brio without stalling anything else. */
#include "adio/comm/wait.h"
#include "adio/base/arithmetic.h"
#include "adio/base/mutex.h"
#include "adio/comm/missing_peers.h"
#include "adio/comm/mpi_calls.h"

/* About the time of a few system calls, which is the delay that a running peer causes. */
enum { SPINS = 512 };

static _Atomic(wait_work *) other_work;
_Thread_local struct wait_observer *reduce_bits_observer;

void wait_set_work(wait_work *work)
{
    other_work = work;
}

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool do_other_work(void)
{
    wait_work *work = other_work;
    return work && work();
}

/* A sleep delays the application's messages too, so only a wait of over a second sleeps. */
uint64_t wait_pause(struct poller *poller)
{
    enum { SLEEP_DIVISOR = 1024, MAX_SLEEP_NS = 10000000 };
    uint64_t elapsed_ns = poller_pause(poller);
    poller->max_sleep_ns = elapsed_ns < NS_PER_SECOND
                               ? 0
                               : (uint64_t)min64((int64_t)elapsed_ns / SLEEP_DIVISOR, MAX_SLEEP_NS);
    return elapsed_ns;
}

void waiter_poll(struct waiter *waiter)
{
    ASSERT(!mutex_is_any_held(0));
    const struct file_comm *comm = waiter->comm;
    if (waiter->attempt_count++ == 0 && comm->stats)
        waiter->since = stats_get_timestamp(comm->stats);
    if (waiter->attempt_count < SPINS && file_comm_is_one_node(comm) &&
        !comm->context->is_oversubscribed) {
        relax();
        return;
    }
    /* The rank that this one waits for may itself be waiting for its message or request. */
    comm_poll(comm->context);
    bool must_sleep = waiter->for_filesystem && waiter->attempt_count > YIELDS_BEFORE_SLEEPING &&
                      !file_comm_is_one_node(comm);
    waiter->poller.min_sleep_ns = must_sleep ? FILESYSTEM_SLEEP_NS : 0;
    if (do_other_work())
        waiter->poller = (struct poller){0};
    else
        (void)wait_pause(&waiter->poller);
}

void waiter_finish(struct waiter *waiter)
{
    if (waiter->since) {
        struct brio_stats *counters = &waiter->comm->stats->counters;
        stats_add_time(waiter->for_filesystem ? &counters->filesystem_nanoseconds
                                              : &counters->wait_nanoseconds,
                       waiter->since);
    }
    *waiter = (struct waiter){waiter->comm, .for_filesystem = waiter->for_filesystem};
}

int reduce(struct file_comm *comm, struct reduction *reduction)
{
    struct waiter waiter = {.comm = comm};
    reduction_start(comm, reduction);
    while (!reduction_test(comm))
        waiter_poll(&waiter);
    waiter_finish(&waiter);
    return reduction->error->class;
}

int reduce_record(struct file_comm *comm, void *record, size_t size, combine_function *combine,
                  struct error *error)
{
    return reduce(comm, &(struct reduction){
                            .error = error, .record = record, .size = size, .combine = combine});
}

int reduce_error(struct file_comm *comm, struct error *error)
{
    return reduce_record(comm, NULL, 0, NULL, error);
}

int reduce_bits(MPI_Comm comm, void *bytes, size_t size, struct error *error)
{
    enum { TESTS_BEFORE_YIELDING = 32 };
    MPI_Request request;
    struct poller poller = {0};
    uint64_t next_check_ns = 0;
    ASSERT(!mutex_is_any_held(0));
    if (!MPI_CALL(error, MPI_Iallreduce, MPI_IN_PLACE, bytes, (int)size, MPI_BYTE, MPI_BOR, comm,
                  &request))
        return error->class;
    for (uint64_t tests = 0; !mpi_request_has_ended(&request, error); tests++) {
        uint64_t waited_ns =
            tests >= TESTS_BEFORE_YIELDING && !do_other_work() ? wait_pause(&poller) : 0;
        missing_peers_check(comm, waited_ns, &next_check_ns);
        if (reduce_bits_observer)
            reduce_bits_observer->poll(reduce_bits_observer);
    }
    if (error->class) /* as when a message of the MPI library's own open is truncated */
        missing_peers_check(comm, NS_PER_SECOND, &(uint64_t){0});
    return error->class;
}
