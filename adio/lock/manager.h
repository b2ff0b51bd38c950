/*
 * manager.h - the back end that grants locks by messages: a client on each rank, a server on rank
 * 0.
 *
 * Most networks deliver a message only while its target is inside MPI. So a background task runs
 * the server, and every rank needs MPI_THREAD_MULTIPLE.
 *
 * That task must stop before MPI_Finalize, in whose callbacks libraries still use their files while
 * MPICH is no longer thread-safe. So the server then shuts down: it waits until no lock is held,
 * and notifies all ranks, which switch to the filesystem's locks.
 */
#ifndef ADIO_LOCK_MANAGER_H
#define ADIO_LOCK_MANAGER_H

#include "adio/lock/lock.h"

/* At open: returns whether this rank can take part. A reduction must follow. */
bool lock_create_manager(struct file_locks *locks);

/* Collective, with no lock held. Leaves no message for the next file that has these tags. */
void lock_close_manager(struct file_locks *locks, struct error *error);

void lock_destroy_manager(struct file_locks *locks);

/* Whether the file has a lock server whose shutdown notice this rank has not received. */
bool lock_has_server(const struct file_locks *locks);

/* From MPI_Init: guarantees a call of lock_shut_down. */
void lock_enable_servers(void);

/* Before MPI_Finalize. From then on only the application's own threads may hold a lock. */
void lock_shut_down(void);

#endif
