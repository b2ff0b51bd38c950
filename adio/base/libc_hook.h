/*
 * libc_hook.h - the interface between the wrappers of the C library's functions and the engine.
 *
 * The wrappers are in mpi-io/mpi_library/selector/libc_wrappers.c, which includes this file too.
 */
#ifndef ADIO_LIBC_HOOK_H
#define ADIO_LIBC_HOOK_H

#include <stdbool.h>

enum libc_event {
    LIBC_OPEN,      /* may create a descriptor */
    LIBC_OBSERVE,   /* may read or change a file by name, or through another process */
    LIBC_SIGNAL,    /* reads or changes the disposition of a signal */
    LIBC_SYSTEM,    /* both of these */
    LIBC_LIMIT,     /* may change a resource limit */
    LIBC_EXEC,      /* replaces the process, or a child of vfork */
    LIBC_MESSAGE,   /* flushes stderr, perhaps to explain the end of the process */
    LIBC_EXIT,      /* ends the process, after its atexit handlers and destructors */
    LIBC_QUICK_EXIT /* ends it without those */
};

/* Runs before and after each wrapped call, perhaps in a signal handler or in the child of vfork. */
typedef void libc_hook(enum libc_event event, bool has_returned);

/* Defined by the wrappers. `hook` may be NULL. */
void brio_set_libc_hook(libc_hook *hook);

/* While this is positive, the thread's calls of the C library are Brio's, not the application's. */
extern _Thread_local int internal_scope_depth;

static inline void leave_internal_scope(const int *unused)
{
    (void)unused;
    internal_scope_depth--;
}

/* Makes the hook ignore this thread until the end of the enclosing block, except for an exit. */
#define ENTER_INTERNAL_SCOPE() \
    __attribute__((cleanup(leave_internal_scope), unused)) int scope_depth_ = ++internal_scope_depth

#endif
