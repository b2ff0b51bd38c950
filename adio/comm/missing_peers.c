/*
 * missing_peers.c - diagnose an open that waits for ranks which run without Brio.
 *
 * No message can tell such a rank from a late one, since it would reach the application's receives.
 * But /proc shows what the ranks on this node have loaded. Those on others are found only
 * if their messages collide with Brio's; else the open prints a warning.
 */
#include "adio/comm/missing_peers.h"
#include "adio/base/clock.h"
#include "adio/base/launcher_rank.h"
#include "adio/base/libc_hook.h"
#include "adio/base/symbol.h"
#include "adio/comm/peer_process.h"
#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_CHECK_NS NS_PER_SECOND
#define WARNING_NS (60 * NS_PER_SECOND)

static const char remedy[] = "A job needs Brio on all of its ranks or on none: put 'brio run' "
                             "before each program in the launcher's command";

static atomic_bool is_job_verified;

/* Returns 0 unless the world model is initialized. */
static int get_world_size(void)
{
    int is_initialized = 0, is_finalized = 1, size = 0;
    if (PMPI_Initialized(&is_initialized) || !is_initialized || PMPI_Finalized(&is_finalized) ||
        is_finalized || PMPI_Comm_size(MPI_COMM_WORLD, &size))
        return 0;
    return size;
}

static bool contains_world_rank(MPI_Comm comm, int world_rank)
{
    MPI_Group world, group;
    int rank = MPI_UNDEFINED;
    if (world_rank >= get_world_size() || PMPI_Comm_group(MPI_COMM_WORLD, &world))
        return false;
    if (PMPI_Comm_group(comm, &group) == MPI_SUCCESS) {
        if (PMPI_Group_translate_ranks(world, 1, &world_rank, group, &rank))
            rank = MPI_UNDEFINED;
        (void)PMPI_Group_free(&group);
    }
    (void)PMPI_Group_free(&world);
    return rank != MPI_UNDEFINED;
}

/* The launcher's ranks are those of MPI_COMM_WORLD only if this process's own two agree. */
static void abort_if_local_peer_lacks_brio(MPI_Comm comm)
{
    int world_rank;
    ENTER_INTERNAL_SCOPE();
    if (!get_world_size() || PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank) ||
        world_rank != launcher_get_rank())
        return;
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct peer_process peer;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && peer_process_lacks_brio(pid, &peer) && peer.rank != world_rank &&
            contains_world_rank(comm, peer.rank)) {
            (void)dprintf(STDERR_FILENO,
                          "brio: MPI_File_open cannot complete: rank %d has Brio, but rank %d "
                          "(pid %d) %s. %s\n",
                          world_rank, peer.rank, (int)pid, peer.cause, remedy);
            (void)NEXT(PMPI_Abort)(MPI_COMM_WORLD, EXIT_FAILURE);
            break;
        }
    }
    (void)closedir(processes);
}

void missing_peers_verify_result(MPI_Comm comm, uint64_t zero_word)
{
    int size;
    if (zero_word) {
        abort_if_local_peer_lacks_brio(comm);
        (void)dprintf(STDERR_FILENO,
                      "brio: MPI_File_open cannot complete: another rank runs without Brio, or is "
                      "in a different collective call. %s\n",
                      remedy);
        (void)NEXT(PMPI_Abort)(comm, EXIT_FAILURE);
    } else if (!is_job_verified && PMPI_Comm_size(comm, &size) == MPI_SUCCESS &&
               size == get_world_size()) {
        is_job_verified = true;
    }
}

void missing_peers_check(MPI_Comm comm, uint64_t waited_ns, uint64_t *next_check_ns)
{
    static atomic_bool has_warned;
    int rank;
    if (is_job_verified || waited_ns < FIRST_CHECK_NS || waited_ns < *next_check_ns)
        return;
    *next_check_ns = waited_ns < WARNING_NS / 4 ? 4 * waited_ns : WARNING_NS;
    abort_if_local_peer_lacks_brio(comm);
    if (waited_ns < WARNING_NS)
        return;
    *next_check_ns = UINT64_MAX;
    if (PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == 0 &&
        !atomic_exchange(&has_warned, true))
        (void)dprintf(STDERR_FILENO,
                      "brio: warning: MPI_File_open has waited %d s for other ranks, which are "
                      "late or run without Brio. %s\n",
                      (int)(waited_ns / NS_PER_SECOND), remedy);
}
