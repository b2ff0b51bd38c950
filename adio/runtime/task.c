/* task.c - background work: one service thread with timers, and a pool of workers. */
#include "adio/runtime/task.h"
#include "adio/base/arithmetic.h"
#include "adio/base/mutex.h"
#include "adio/base/signals.h"
#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

enum task_state { TASK_UNREGISTERED, TASK_IDLE, TASK_QUEUED, TASK_RUNNING };

static struct mutex registration_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct task *_Atomic tasks; /* the timer queue; it is short, so it is not sorted */
static bool has_service_thread, has_worker;
static atomic_uint schedule_count; /* the futex on which the service thread sleeps */

/* Whoever queues a task first reserves an idle worker, and then posts the semaphore once. */
static atomic_int idle_worker_count;
static sem_t queued_tasks;

static bool create_thread(void *(*run)(void *), const char *name)
{
    BLOCK_SIGNALS_IN_SCOPE();
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) != 0)
        return false;
    (void)pthread_setname_np(thread, name); /* only for debuggers */
    (void)pthread_detach(thread);
    return true;
}

static bool change_state(struct task *task, int expected, int next)
{
    return atomic_compare_exchange_strong(&task->state, &expected, next);
}

static void wake_service_thread(void)
{
    int errnum = errno;
    schedule_count++;
    (void)syscall(SYS_futex, &schedule_count, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = errnum;
}

static void *run_worker(void *unused)
{
    for (;;) {
        if (sem_wait(&queued_tasks) != 0)
            continue;
        struct task *task = tasks;
        while (!change_state(task, TASK_QUEUED, TASK_RUNNING))
            task = task->next ? task->next : tasks;
        task->due_ns = 0;
        task->run();
        ASSERT(!mutex_is_any_held(0));
        idle_worker_count++;
        task->state = TASK_IDLE;
        if (task->due_ns)
            wake_service_thread();
    }
    return unused;
}

static bool add_worker(void)
{
    bool is_created = create_thread(run_worker, "brio-worker");
    idle_worker_count += is_created;
    return is_created;
}

/* Returns false if no worker is idle. */
static bool queue_task(struct task *task)
{
    int count = idle_worker_count;
    while (count && !atomic_compare_exchange_weak(&idle_worker_count, &count, count - 1)) {
    }
    if (count && change_state(task, TASK_IDLE, TASK_QUEUED))
        (void)sem_post(&queued_tasks);
    else if (count)
        idle_worker_count++;
    return count;
}

/* Starts the task if it is due. Returns the time until it needs the service thread again. */
static uint64_t dispatch_task(struct task *task)
{
    if (task->state != TASK_IDLE) /* before due_ns, which a worker clears */
        return UINT64_MAX;
    uint64_t due_ns = task->due_ns, now = clock_nanoseconds();
    if (!due_ns || due_ns > now)
        return due_ns ? due_ns - now : UINT64_MAX;
    return queue_task(task) || add_worker() ? 0 : NS_PER_MILLISECOND;
}

static void *run_service_thread(void *unused)
{
    for (;;) {
        unsigned seen_count = schedule_count;
        uint64_t sleep_ns = UINT64_MAX;
        for (struct task *task = tasks; task; task = task->next)
            sleep_ns = min_u64(sleep_ns, dispatch_task(task));
        struct timespec timeout = clock_make_timespec(sleep_ns);
        if (sleep_ns) /* any result leads to another pass */
            (void)syscall(SYS_futex, &schedule_count, FUTEX_WAIT_PRIVATE, seen_count,
                          sleep_ns == UINT64_MAX ? NULL : &timeout, NULL, 0);
    }
    return unused;
}

/* The mutex is reset, since a thread that held it does not exist in the child. */
static void reset_in_child(void)
{
    for (struct task *task = atomic_exchange(&tasks, NULL); task; task = task->next) {
        task->state = TASK_UNREGISTERED;
        task->due_ns = 0;
    }
    has_service_thread = has_worker = false;
    idle_worker_count = 0;
    mutex_init(&registration_mutex, MUTEX_LEAF);
}

static bool start_threads(void)
{
    static bool has_fork_handler;
    has_fork_handler = has_fork_handler || pthread_atfork(NULL, NULL, reset_in_child) == 0;
    if (has_fork_handler && !has_service_thread)
        has_service_thread = create_thread(run_service_thread, "brio-service");
    if (has_service_thread && !has_worker)
        has_worker = sem_init(&queued_tasks, 0, 0) == 0 && add_worker();
    return has_worker;
}

bool task_is_registered(const struct task *task)
{
    return task->state != TASK_UNREGISTERED;
}

bool task_register(struct task *task)
{
    if (task_is_registered(task))
        return true;
    mutex_lock(&registration_mutex);
    if (!task_is_registered(task) && start_threads()) {
        task->next = tasks;
        tasks = task;
        task->state = TASK_IDLE;
        wake_service_thread(); /* it may have been scheduled after a failed registration */
    }
    mutex_unlock(&registration_mutex);
    return task_is_registered(task);
}

void task_schedule(struct task *task, uint64_t delay_ns)
{
    uint64_t due_ns = clock_nanoseconds() + delay_ns, previous_ns = task->due_ns;
    do {
        if (previous_ns && previous_ns <= due_ns)
            return;
    } while (!atomic_compare_exchange_weak(&task->due_ns, &previous_ns, due_ns));
    if (task->state != TASK_IDLE) /* its worker reads due_ns after setting the state */
        return;
    if (delay_ns || !queue_task(task))
        wake_service_thread();
}
