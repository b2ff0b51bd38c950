/* tasks.c - implements adio/runtime/task.h: a task has an actor while it is scheduled or runs. */
#include "adio/runtime/task.h"
#include "simulation/machine/machine.h"
#include <simgrid/actor.h>
#include <simgrid/host.h>
#include <string.h>

enum { MAX_TASKS = 8, MAX_THREAD_LOCAL_BYTES = 4096 };

/* The linker defines these. */
extern char thread_locals[] __asm__("__start_thread_locals");
extern char thread_locals_end[] __asm__("__stop_thread_locals");

struct task_thread {
    struct thread thread;
    struct task *task;
    bool has_actor, is_running;
    char *inactive_locals; /* the main thread's while the task runs, and else the task's */
};

static struct task_thread task_threads[MAX_TASKS], *active_task_thread;
static char initial_locals[MAX_THREAD_LOCAL_BYTES];

static size_t get_locals_size(void)
{
    return (size_t)(thread_locals_end - thread_locals);
}

__attribute__((constructor(101))) static void save_initial_locals(void)
{
    if (get_locals_size() > sizeof initial_locals)
        fail_simulation("%zu thread-local bytes exceed MAX_THREAD_LOCAL_BYTES", get_locals_size());
    memcpy(initial_locals, thread_locals, get_locals_size());
}

static void swap_locals(struct task_thread *task_thread)
{
    char active_locals[MAX_THREAD_LOCAL_BYTES];
    memcpy(active_locals, thread_locals, get_locals_size());
    memcpy(thread_locals, task_thread->inactive_locals, get_locals_size());
    memcpy(task_thread->inactive_locals, active_locals, get_locals_size());
}

/* The section has the main thread's values unless a task runs, since SMPI also switches actors. */
struct task_thread *leave_thread(void)
{
    struct task_thread *task_thread = active_task_thread;
    if (task_thread)
        swap_locals(task_thread);
    active_task_thread = NULL;
    return task_thread;
}

void resume_thread(struct task_thread *task_thread)
{
    if (task_thread)
        swap_locals(task_thread);
    active_task_thread = task_thread;
}

static void run_actor(int argument_count, char **arguments)
{
    (void)argument_count, (void)arguments;
    struct task_thread *task_thread = sg_actor_self_get_data();
    struct task *task = task_thread->task;
    resume_thread(task_thread);
    own_thread = &task_thread->thread;
    while (task->due_ns) {
        int64_t delay_ns = (int64_t)(task->due_ns - clock_nanoseconds());
        if (delay_ns > 0) {
            pause_until(get_time_ns() + delay_ns);
            continue;
        }
        task->due_ns = 0;
        task_thread->is_running = true;
        task->run();
        task_thread->is_running = false;
        wake_thread(&own_rank->main_thread, get_time_ns());
    }
    task_thread->has_actor = false;
    leave_thread();
}

/* The state of a registered task is one more than its index in task_threads. */
bool task_is_registered(const struct task *task)
{
    return task->state != 0;
}

bool task_register(struct task *task)
{
    static int task_count;
    if (task_is_registered(task))
        return true;
    if (task_count == MAX_TASKS)
        fail_simulation("more than MAX_TASKS = %d tasks", MAX_TASKS);
    struct task_thread *task_thread = &task_threads[task_count++];
    *task_thread = (struct task_thread){.thread = {own_rank->main_thread.next, .wake_ns = NEVER},
                                        .task = task,
                                        .inactive_locals = measure_allocate(get_locals_size())};
    memcpy(task_thread->inactive_locals, initial_locals, get_locals_size());
    own_rank->main_thread.next = &task_thread->thread;
    task->state = task_count;
    return true;
}

void task_schedule(struct task *task, uint64_t delay_ns)
{
    struct task_thread *task_thread = &task_threads[task->state - 1];
    uint64_t due_ns = clock_nanoseconds() + delay_ns;
    if (task->due_ns && task->due_ns <= due_ns)
        return;
    task->due_ns = due_ns;
    if (task_thread->has_actor) {
        if (!task_thread->is_running)
            wake_thread(&task_thread->thread, get_time_ns());
        return;
    }
    task_thread->has_actor = true;
    struct task_thread *caller = leave_thread();
    if (!task_thread->thread.semaphore)
        task_thread->thread.semaphore = sg_sem_init(0);
    sg_actor_t actor = sg_actor_init("task", sg_host_self());
    sg_actor_set_data(actor, task_thread);
    sg_actor_start_(actor, run_actor, 0, NULL);
    resume_thread(caller);
}
