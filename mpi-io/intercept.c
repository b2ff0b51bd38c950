/*
 * intercept.c - flush before, and acquire after, every MPI call that can order two ranks.
 *
 * A wrapper only forwards its arguments. Each is an integer or a pointer, which a 64-bit Linux
 * passes in one word. So the table needs no prototypes, which differ between MPI libraries; the
 * compiler checks the number of arguments against <mpi.h>.
 */
#include "mpi-io/intercept.h"
#include "adio/base/launcher_rank.h"
#include "adio/base/symbol.h"
#include "adio/file/collective_flush.h"
#include "mpi-io/handle.h"
#include <dlfcn.h>
#include <stdlib.h>

#ifdef HAVE_MPI_EXT_H
#include <mpi-ext.h>
#endif

static atomic_bool has_other_job; /* perhaps: as its parent, or through an intercommunicator */
static atomic_bool has_connected, has_intercepted_init, has_unintercepted_calls;

/* For a call that Brio does not intercept, or whose effect comes at a time that it cannot see. */
void brio_record_unintercepted_call(void)
{
    if (!atomic_exchange(&has_unintercepted_calls, true))
        cache_bypass_count++;
    cache_flush("unintercepted call");
}

void intercept_begin_connect(void)
{
    has_connected = true;
    handle_visit_open_files(file_prepare_connect);
    file_flush_all(FLUSH_WAIT_FOR_PEERS, "spawn or connect");
}

// clang-format off
#define EACH_1(f) f(a)
#define EACH_2(f) EACH_1(f), f(b)
#define EACH_3(f) EACH_2(f), f(c)
#define EACH_4(f) EACH_3(f), f(d)
#define EACH_5(f) EACH_4(f), f(e)
#define EACH_6(f) EACH_5(f), f(g)
#define EACH_7(f) EACH_6(f), f(h)
#define EACH_8(f) EACH_7(f), f(i)
#define EACH_9(f) EACH_8(f), f(j)
#define EACH_10(f) EACH_9(f), f(k)
#define EACH_11(f) EACH_10(f), f(l)
#define EACH_12(f) EACH_11(f), f(m)
#define EACH_13(f) EACH_12(f), f(n)
// clang-format on
#define PARAMETER(name) uintptr_t name
#define ARGUMENT(name) name
#define ZERO(name) 0

/*
 * In a passive-target epoch, a store to the window can order two ranks before any MPI call.
 * So the caches are bypassed from before the epoch's first call until it has ended.
 */
static void begin_epoch(void)
{
    cache_bypass_count++;
    file_flush_all(FLUSH_COLLECTIVE, "passive-target epoch");
}

/*
 * The communicator of a call that has begun and not succeeded. A profiler may pass the call on to
 * its PMPI_ name, and a rank may repeat it after an error. It must still count once.
 */
static _Thread_local uintptr_t entered_comm;

/* With a `count` of 0 the MPI library may return at once, so a program may omit the call. */
static void begin_synchronizing(MPI_Comm comm, int count, const char *name)
{
    if (count && entered_comm != (uintptr_t)comm)
        flush_points_enter_call(comm, has_connected || has_other_job, name);
    if (!entered_comm)
        entered_comm = (uintptr_t)comm;
    file_flush_all(FLUSH_WAIT_FOR_PEERS, name);
}

static void end_synchronizing(MPI_Comm comm, int result)
{
    if (result == MPI_SUCCESS && entered_comm == (uintptr_t)comm)
        entered_comm = 0;
}

/* A root may return before the others have called, so the broadcast orders nothing before it. */
static bool is_broadcast_root(MPI_Comm comm, int root)
{
    int rank, is_inter;
    return visibility.caching_handles && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS &&
           rank == root && PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS && !is_inter;
}

/* Each name is forwarded to the same name, so that a profiler loaded after Brio still sees the
 * call. */
#define WRAP(attributes, name, each, before, after, has_received)      \
    attributes int intercepted_##name(each(PARAMETER)) __asm__(#name); \
    attributes int intercepted_##name(each(PARAMETER))                 \
    {                                                                  \
        _Static_assert(sizeof name(each(ZERO)) == sizeof(int), #name); \
        __typeof__(intercepted_##name) *next = (void *)NEXT(name);     \
        before;                                                        \
        int result = next(each(ARGUMENT));                             \
        after;                                                         \
        if (has_received)                                              \
            visibility_acquire();                                      \
        return result;                                                 \
    }
#define WRAP_BOTH(name, count, ...)            \
    WRAP(, P##name, EACH_##count, __VA_ARGS__) \
    WRAP(__attribute__((weak)), name, EACH_##count, __VA_ARGS__)
#define INTERCEPT(name, count, before, after) WRAP_BOTH(name, count, before, after, true)

#define COLLECTIVE(name, count) \
    INTERCEPT(MPI_##name, count, file_flush_all(FLUSH_WAIT_FOR_PEERS, "MPI_" #name), (void)0)
#define BROADCAST(name, count)                                                                \
    WRAP_BOTH(MPI_##name, count, file_flush_all(FLUSH_WAIT_FOR_PEERS, "MPI_" #name), (void)0, \
              result != MPI_SUCCESS || !is_broadcast_root((MPI_Comm)e, (int)d))
#define SYNCHRONIZING(name, count, comm, element_count)                                  \
    INTERCEPT(MPI_##name, count,                                                         \
              begin_synchronizing((MPI_Comm)(comm), (int)(element_count), "MPI_" #name), \
              end_synchronizing((MPI_Comm)(comm), result))
#define INTERCOMM(name, count)                                                       \
    INTERCEPT(MPI_##name, count, file_flush_all(FLUSH_WAIT_FOR_PEERS, "MPI_" #name), \
              has_other_job = true)
#define MESSAGE(name, count) \
    INTERCEPT(MPI_##name, count, file_flush_all(FLUSH_COLLECTIVE, "MPI_" #name), (void)0)
#define CONNECT(name, count) INTERCEPT(MPI_##name, count, intercept_begin_connect(), (void)0)
#define PROBE(name, count) INTERCEPT(MPI_##name, count, (void)0, (void)0)
#define ABORT(name, count) INTERCEPT(MPI_##name, count, cache_flush_for_exit(), (void)0)
#define EPOCH_BEGIN(name, count) \
    INTERCEPT(MPI_##name, count, begin_epoch(), cache_bypass_count -= result != MPI_SUCCESS)
#define EPOCH_END(name, count)                                                   \
    INTERCEPT(MPI_##name, count, file_flush_all(FLUSH_COLLECTIVE, "MPI_" #name), \
              cache_bypass_count -= result == MPI_SUCCESS)
#define EXTENSION(name, count) \
    INTERCEPT(MPIX_##name, count, file_flush_all(FLUSH_COLLECTIVE, "MPIX_" #name), (void)0)
#define ENQUEUE(name, count) \
    INTERCEPT(MPIX_##name, count, brio_record_unintercepted_call(), (void)0)
#include "mpi-io/intercepted_calls.h"

void intercept_record_init(void)
{
    MPI_Comm parent;
    int is_initialized = 0;
    has_intercepted_init = true;
    if (PMPI_Initialized(&is_initialized) ||
        (is_initialized && (PMPI_Comm_get_parent(&parent) || parent != MPI_COMM_NULL)))
        has_other_job = true;
}

/*
 * A binding that takes MPI_Init from dlsym on the MPI library takes its other calls there too. A
 * library that is loaded before Brio, or beside it, has its calls bound to the MPI library.
 */
bool intercept_begin_open(void)
{
    static atomic_bool is_checked;
    if (!is_checked && (!has_intercepted_init ||
                        dlsym(RTLD_DEFAULT, "PMPI_Barrier") == (void *)NEXT(PMPI_Barrier)))
        brio_record_unintercepted_call();
    is_checked = true;
    file_flush_all(FLUSH_COLLECTIVE, "MPI_File_open");
    return !has_unintercepted_calls;
}

/* Returns the size of MPI_COMM_WORLD, or 0 if the job may have processes outside it. */
static int get_job_size(void)
{
    MPI_Comm parent;
    int initialized = 0, size;
    if (has_connected || PMPI_Initialized(&initialized) || !initialized ||
        PMPI_Comm_size(MPI_COMM_WORLD, &size) || PMPI_Comm_get_parent(&parent) ||
        parent != MPI_COMM_NULL)
        return 0;
    return size;
}

bool intercept_job_has_other_ranks(MPI_Comm comm)
{
    int size;
    return PMPI_Comm_size(comm, &size) || size != get_job_size();
}

/* MPI cannot report how many nodes a job has without a collective call, but launchers do. */
bool intercept_job_has_other_nodes(MPI_Comm comm)
{
    int job_size = get_job_size();
    return !job_size || (intercept_job_has_other_ranks(comm) &&
                         get_integer_variable("OMPI_COMM_WORLD_LOCAL_SIZE") != job_size &&
                         get_integer_variable("MPI_LOCALNRANKS") != job_size &&
                         get_integer_variable("SLURM_STEP_NUM_NODES") != 1);
}
