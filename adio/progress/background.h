/* background.h - the task that runs transfers while the application computes. */
#ifndef ADIO_BACKGROUND_H
#define ADIO_BACKGROUND_H

#include <stdbool.h>

/* Registers the task, unless it is registered. Returns false if no thread can be created. */
bool progress_thread_start(void);
bool progress_thread_exists(void);

/* Call after submitting a transfer. */
void progress_thread_wake(void);

/* Counts the application's threads that step the transfers themselves. The task defers to them. */
void progress_thread_count_waiting(int change);

/* After this call the task starts no step that calls MPI. */
void progress_thread_leave_mpi(void);
bool progress_thread_has_left_mpi(void);

#endif
