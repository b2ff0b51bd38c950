/*
 * task.h - background work: one service thread with timers, and a pool of workers.
 *
 * A task never runs in two threads at once. The pool grows only when a task is due and all workers
 * are busy, so it has at most one worker for each task. All these threads block every
 * signal, never exit, and do not exist in a forked child.
 */
#ifndef ADIO_TASK_H
#define ADIO_TASK_H

#include "adio/base/clock.h"
#include <stdatomic.h>
#include <stdbool.h>

/* Has static storage. Set `run`, which may block, and zero the rest. */
struct task {
    void (*run)(void);
    _Atomic uint64_t due_ns; /* 0 unless it is scheduled */
    atomic_int state;
    struct task *next;
};

/* Call before task_schedule, any number of times. Returns false if no thread can be created. */
bool task_register(struct task *task);

/* Whether task_register has succeeded, in this process and not before a fork. Async-signal-safe. */
bool task_is_registered(const struct task *task);

/*
 * Has `run` start once after `delay_ns`, or at the earlier time for which it is already scheduled.
 * A task that repeats schedules itself. Async-signal-safe.
 */
void task_schedule(struct task *task, uint64_t delay_ns);

#endif
