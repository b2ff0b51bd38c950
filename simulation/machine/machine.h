/*
 * machine.h - the simulated machine: its ranks, their threads, and the costs of the model.
 *
 * SMPI loads one copy of the program for each rank, so a global variable belongs to one rank.
 * All copies share one struct machine. Threads are SimGrid actors, and only one runs at a time.
 */
#ifndef SIMULATION_MACHINE_H
#define SIMULATION_MACHINE_H

#include "simulation/measure.h"
#include <simgrid/barrier.h>
#include <simgrid/semaphore.h>

/* Declares the replacement of a function for ld's --wrap, and its original. */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#define NEVER INT64_MAX

enum { WATCH_BITS = 8192, TAG_BUCKETS = 16, MAX_SEGMENTS = 65536, MAX_TARGETS = 2000 };

struct thread {
    struct thread *next; /* of the same rank */
    sg_sem_t semaphore;
    bool is_paused;
    int64_t wake_ns;       /* the earliest event that it has not polled for since */
    int64_t idle_since_ns; /* its last event */
    uint64_t
        watched[WATCH_BITS / 64]; /* hashes of the shared addresses read since its last pause */
    int failed_poll_count;
};

struct request_queue {
    struct request *first, *last;
};

struct rank {
    struct thread main_thread; /* the first of a list */
    int node;
    struct request_queue unmatched_sends[TAG_BUCKETS], unmatched_receives[TAG_BUCKETS];
    struct counts counts;
    uint64_t *peers; /* a bit for each rank */
};

struct node {
    int64_t sending_until_ns, receiving_until_ns;
};

/* A storage target of the simulated Lustre. */
struct target {
    int64_t busy_until_ns;
    int writing_node; /* that holds its lock, or -1 */
};

struct machine {
    int rank_count, ranks_per_node;
    int64_t latency_ns;
    double bytes_per_ns;
    sg_bar_t barrier;
    int64_t phase_start_ns;
    struct rank *ranks;
    struct node *nodes;
    int stripe_count; /* of the simulated Lustre; 0 for a filesystem without stripes */
    struct target targets[MAX_TARGETS];
    int segment_count;
    struct shared_segment {
        char *address;
        size_t size;
        int attach_count;
    } segments[MAX_SEGMENTS];
};

extern struct machine *machine;
extern struct rank *own_rank;
extern _Thread_local struct thread *own_thread;
extern int thread_level;

__attribute__((noreturn, format(printf, 1, 2))) void fail_simulation(const char *format, ...);

/* threads.c */
int64_t get_time_ns(void);
void sleep_until(int64_t time_ns);
void pause_until(int64_t deadline_ns); /* or until an earlier event */
void pause_thread(void);
void wake_thread(struct thread *thread, int64_t time_ns);
void record_progress(void);
void record_failed_poll(int64_t retry_ns);

/* tasks.c: call these around each call of SimGrid that may switch to another actor. */
struct task_thread *leave_thread(void);
void resume_thread(struct task_thread *task_thread);

/* process.c */
void run_progress_hook(void);

/* memory.c */
extern int64_t heap_bytes;
int64_t get_resident_shared_bytes(void);

/* messages.c */
int send_standard(const void *buffer, int size, MPI_Datatype type, int destination, int tag,
                  MPI_Comm comm, MPI_Request *handle);
__typeof__(send_standard) send_synchronous;
int post_receive(void *buffer, int size, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                 MPI_Request *handle);
int probe_message(int source, int tag, MPI_Comm comm, int *is_found, MPI_Status *status);
int probe_matched(int source, int tag, MPI_Comm comm, int *is_found, MPI_Message *message,
                  MPI_Status *status);
int receive_matched(void *buffer, int size, MPI_Datatype type, MPI_Message *message,
                    MPI_Request *handle);
int get_request_status(MPI_Request handle, int *is_complete, MPI_Status *status);
int test_request(MPI_Request *handle, int *is_complete, MPI_Status *status);
int wait_for_request(MPI_Request *handle, MPI_Status *status);
int cancel_request(MPI_Request *handle);
int free_request(MPI_Request *handle);

#endif
