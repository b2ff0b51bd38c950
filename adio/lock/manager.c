/* manager.c - create and destroy lock managers, and poll them in a background task. */
#include "adio/lock/manager.h"
#include "adio/base/arithmetic.h"
#include "adio/base/poller.h"
#include "adio/comm/mpi_calls.h"
#include "adio/comm/wait.h"
#include "adio/lock/protocol.h"
#include "adio/runtime/task.h"
#include <stdlib.h>

/*
 * The poll interval is a fraction of the time since the last message; most files never have one.
 * Below MIN_TIMER_NS the task sleeps in its worker, which saves two thread switches per poll.
 */
enum {
    MIN_POLL_NS = 50000,
    MIN_TIMER_NS = 500000,
    MAX_POLL_NS = 10000000,
    UNUSED_POLL_NS = 50000000, /* until the first message */
    POLLS_PER_IDLE_TIME = 8
};

/* The task probes once for each manager, so further files use the filesystem's locks. */
enum { MAX_MANAGER_COUNT = 16 };

static void poll_managers(void);

/* An MPI call may block, and may run transfers through the MPI library's progress hook. */
static struct task poll_task = {.run = poll_managers};

static struct mutex manager_list_mutex = MUTEX_INITIALIZER(MUTEX_LOCK_MANAGER_LIST);
static struct lock_manager *managers;
static atomic_int manager_count;
static atomic_bool are_servers_enabled;

/* Clients poll for their own grants, so other ranks than 0 need the task only to finish unlocks. */
static bool needs_task(const struct lock_manager *manager)
{
    return manager->comm.context->rank == 0 || manager->clients[LOCK_ATOMIC].state > HELD ||
           manager->clients[LOCK_POINTER].state > HELD;
}

static void poll_managers(void)
{
    static uint64_t last_progress_ns;
    for (;;) {
        bool is_needed = false;
        mutex_lock(&manager_list_mutex);
        for (struct lock_manager *manager = managers; manager && are_servers_enabled;
             manager = manager->next) {
            if (needs_task(manager) && lock_protocol_poll(manager))
                last_progress_ns = clock_nanoseconds();
            is_needed |= needs_task(manager);
        }
        mutex_unlock(&manager_list_mutex);
        if (!is_needed)
            return;
        uint64_t interval_ns = (clock_nanoseconds() - last_progress_ns) / POLLS_PER_IDLE_TIME;
        if (interval_ns >= MIN_TIMER_NS) {
            task_schedule(&poll_task,
                          last_progress_ns ? min_u64(interval_ns, MAX_POLL_NS) : UNUSED_POLL_NS);
            return;
        }
        poller_pause(&(struct poller){.min_sleep_ns =
                                          interval_ns > MIN_POLL_NS ? interval_ns : MIN_POLL_NS});
    }
}

void lock_schedule_poll(void)
{
    if (are_servers_enabled && task_register(&poll_task))
        task_schedule(&poll_task, MIN_TIMER_NS);
}

static void free_manager(struct lock_manager *manager)
{
    free(manager->server.tables[0].entries);
    free(manager->server.replies);
    free(manager);
}

static bool init_server(struct lock_server *server, int rank_count)
{
    struct lock_entry *entries = calloc((size_t)rank_count * LOCK_COUNT, sizeof *entries);
    for (int id = 0; entries && id < LOCK_COUNT; id++)
        server->tables[id].entries = entries + (size_t)id * (size_t)rank_count;
    server->replies = calloc((size_t)rank_count * LOCK_COUNT, sizeof *server->replies);
    return entries && server->replies && task_register(&poll_task);
}

/* A context without may_idle can end before MPI_Finalize, with its session or its connection. */
bool lock_create_manager(struct file_locks *locks)
{
    struct comm_context *context = locks->comm->context;
    bool is_possible = !file_comm_is_one_node(locks->comm) &&
                       locks->storage->hints->value[HINT_LOCK_MANAGER] && are_servers_enabled &&
                       manager_count < MAX_MANAGER_COUNT && context->threads_call_mpi &&
                       context->may_idle;
    struct lock_manager *manager = is_possible ? calloc(1, sizeof *manager) : NULL;
    if (!manager)
        return false;
    if (context->rank == 0 && !init_server(&manager->server, context->size)) {
        free_manager(manager);
        return false;
    }
    file_comm_init(&manager->comm, context, locks->comm->index, false, NULL);
    mutex_init(&manager->protocol_mutex, MUTEX_LOCK_PROTOCOL);
    manager->server.sender = -1;
    manager->server.request = manager->notice_request = MPI_REQUEST_NULL;
    for (int id = 0; id < LOCK_COUNT; id++)
        manager->clients[id].request = MPI_REQUEST_NULL;
    mutex_lock(&manager_list_mutex);
    manager->next = managers;
    locks->manager = managers = manager;
    manager_count++;
    mutex_unlock(&manager_list_mutex);
    if (context->rank == 0)
        lock_schedule_poll();
    return true;
}

/* In a revoked context the MPI library may still use the buffers, so they are not freed. */
void lock_destroy_manager(struct file_locks *locks)
{
    static struct lock_manager *abandoned_managers;
    struct lock_manager *manager = locks->manager, **link = &managers;
    if (!manager)
        return;
    locks->manager = NULL;
    mutex_lock(&manager_list_mutex);
    while (*link != manager)
        link = &(*link)->next;
    *link = manager->next;
    manager_count--;
    bool is_revoked = manager->comm.context->revoked_by;
    if (is_revoked) {
        manager->next = abandoned_managers;
        abandoned_managers = manager;
    }
    mutex_unlock(&manager_list_mutex);
    for (int id = 0; id < LOCK_COUNT; id++)
        comm_abandon(&manager->clients[id].request);
    comm_abandon(&manager->server.request);
    comm_abandon(&manager->notice_request);
    if (!is_revoked)
        free_manager(manager);
}

bool lock_has_server(const struct file_locks *locks)
{
    return locks->manager && !locks->manager->is_shut_down;
}

static void wait_until_drained(struct lock_manager *manager, int64_t sent_count,
                               bool expects_notice)
{
    struct waiter waiter = {.comm = &manager->comm};
    while (!lock_protocol_try_drain(manager, sent_count, expects_notice))
        waiter_poll(&waiter);
}

void lock_close_manager(struct file_locks *locks, struct error *error)
{
    struct lock_manager *manager = locks->manager;
    if (!manager)
        return;
    wait_until_drained(manager, 0, false);
    uint32_t is_stopped = manager->server.state != SERVER_RUNNING;
    struct reduction traffic = {.error = error,
                                .record = &is_stopped,
                                .size = sizeof is_stopped,
                                .combine = combine_flags,
                                .sum = manager->sent_count};
    reduce(locks->comm, &traffic);
    wait_until_drained(manager, traffic.sum, is_stopped);
}

void lock_enable_servers(void)
{
    are_servers_enabled = true;
}

/* One file's holder may be waiting for another file's lock, so each pass polls every manager. */
void lock_shut_down(void)
{
    struct poller poller = {.max_sleep_ns = MIN_TIMER_NS};
    lease_shut_down();
    are_servers_enabled = false;
    DEBUG_LOG(DEBUG_LOCK, "shutdown: leases have ended, manager_count=%d", (int)manager_count);
    for (;; poller_pause(&poller)) {
        bool is_done = true;
        mutex_lock(&manager_list_mutex);
        for (struct lock_manager *manager = managers; manager; manager = manager->next) {
            if (manager->comm.context->rank == 0 && manager->server.state == SERVER_RUNNING)
                manager->server.state = SERVER_DRAINING;
            is_done &= lock_protocol_try_drain(manager, 0, false);
        }
        mutex_unlock(&manager_list_mutex);
        if (is_done)
            return;
    }
}
