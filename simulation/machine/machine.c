/* machine.c - implements measure.h on the simulated machine. */
#include "simulation/machine/machine.h"
#include "adio/base/arithmetic.h"
#include <simgrid/host.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

struct machine *machine;
struct rank *own_rank;

void fail_simulation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "simulation: rank %td: ", own_rank ? own_rank - machine->ranks : -1);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

static size_t get_peer_word_count(void)
{
    return (size_t)machine->rank_count / 64 + 1;
}

/* The first rank to run creates it, and leaves it with the first host. */
static void attach_machine(int rank_count)
{
    sg_host_t first_host = sg_host_by_name("node0"), second_host = sg_host_by_name("node1");
    if ((machine = sg_host_get_data(first_host)))
        return;
    machine = measure_allocate(sizeof *machine);
    machine->rank_count = rank_count;
    machine->ranks_per_node = sg_host_core_count(first_host);
    machine->latency_ns = (int64_t)(sg_host_get_route_latency(first_host, second_host) * 1e9 + 0.5);
    machine->bytes_per_ns = sg_host_get_route_bandwidth(first_host, second_host) / 1e9;
    machine->ranks = measure_allocate((size_t)rank_count * sizeof *machine->ranks);
    machine->nodes = measure_allocate((size_t)rank_count * sizeof *machine->nodes);
    for (int rank = 0; rank < rank_count; rank++) {
        machine->ranks[rank].node = rank / machine->ranks_per_node;
        machine->ranks[rank].peers = measure_allocate(get_peer_word_count() * sizeof(uint64_t));
    }
    sg_host_set_data(first_host, machine);
    machine->barrier = sg_barrier_init((unsigned)rank_count);
}

void measure_init(int requested_thread_level)
{
    int rank, rank_count;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL); /* SMPI's default is null */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    attach_machine(rank_count);
    thread_level = requested_thread_level;
    own_rank = &machine->ranks[rank];
    own_thread = &own_rank->main_thread;
    own_thread->semaphore = sg_sem_init(0);
}

/* It takes no simulated time, so all ranks leave it at the same instant. */
void measure_synchronize(void)
{
    sg_barrier_wait(machine->barrier);
}

void measure_set_stripe_count(int stripe_count)
{
    if (own_rank != machine->ranks)
        return;
    machine->stripe_count = (int)min64(stripe_count, MAX_TARGETS);
    for (int index = 0; index < MAX_TARGETS; index++)
        machine->targets[index].writing_node = -1;
}

void measure_begin_phase(MPI_File file)
{
    (void)file;
    measure_synchronize();
    own_rank->counts = (struct counts){.heap_bytes = heap_bytes};
    memset(own_rank->peers, 0, get_peer_word_count() * sizeof *own_rank->peers);
    machine->phase_start_ns = own_thread->idle_since_ns = get_time_ns();
    measure_synchronize();
}

const struct counts *measure_end_phase(MPI_File file)
{
    static struct counts *all_counts;
    struct counts *counts = &own_rank->counts;
    (void)file;
    counts->elapsed_ns = get_time_ns() - machine->phase_start_ns;
    measure_synchronize();
    for (size_t word = 0; word < get_peer_word_count(); word++)
        counts->peers += __builtin_popcountll(own_rank->peers[word]);
    if ((own_rank - machine->ranks) % machine->ranks_per_node == 0)
        counts->shared_bytes = get_resident_shared_bytes();
    measure_synchronize();
    if (own_rank == machine->ranks && !all_counts)
        all_counts = measure_allocate((size_t)machine->rank_count * sizeof *all_counts);
    for (int rank = 0; all_counts && rank < machine->rank_count; rank++)
        all_counts[rank] = machine->ranks[rank].counts;
    measure_synchronize();
    return all_counts;
}
