/* signals.h - block signals while a data structure that a signal handler reads is inconsistent. */
#ifndef ADIO_SIGNALS_H
#define ADIO_SIGNALS_H

#include <pthread.h>
#include <signal.h>

static inline sigset_t signals_block_all(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &previous); /* fails only for a bad first argument */
    return previous;
}

static inline void signals_restore_mask(const sigset_t *previous)
{
    (void)pthread_sigmask(SIG_SETMASK, previous, NULL);
}

/* Blocks all signals in this thread until the end of the enclosing block. */
#define BLOCK_SIGNALS_IN_SCOPE()                                                     \
    __attribute__((cleanup(signals_restore_mask), unused)) sigset_t previous_mask_ = \
        signals_block_all()

#endif
