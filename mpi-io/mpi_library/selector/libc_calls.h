/*
 * libc_calls.h - the C library's functions through which an application could observe buffered
 * writes or set a limit, with their enum libc_event. Each takes at most six integers or pointers.
 *
 * The includer defines LIBC_CALL(event, name), and LIBC_EXEC_LIST(name) for the functions that take
 * a variable list of arguments.
 */
#include <features.h>

// clang-format off
#define WITH_LARGE_FILES(event, name) LIBC_CALL(event, name) LIBC_CALL(event, name##64)

WITH_LARGE_FILES(LIBC_OPEN, open)
WITH_LARGE_FILES(LIBC_OPEN, openat)
WITH_LARGE_FILES(LIBC_OPEN, creat)
WITH_LARGE_FILES(LIBC_OPEN, fopen)
WITH_LARGE_FILES(LIBC_OPEN, freopen)
WITH_LARGE_FILES(LIBC_OPEN, mkstemp)
WITH_LARGE_FILES(LIBC_OPEN, mkstemps)
WITH_LARGE_FILES(LIBC_OPEN, mkostemp)
WITH_LARGE_FILES(LIBC_OPEN, mkostemps)
LIBC_CALL(LIBC_OPEN, __open_2)
LIBC_CALL(LIBC_OPEN, __open64_2)
LIBC_CALL(LIBC_OPEN, __openat_2)
LIBC_CALL(LIBC_OPEN, __openat64_2)

/* Binaries that were built with an older C library call these in place of the stat functions. */
WITH_LARGE_FILES(LIBC_OBSERVE, __xstat)
WITH_LARGE_FILES(LIBC_OBSERVE, __lxstat)
WITH_LARGE_FILES(LIBC_OBSERVE, __fxstatat)
#if __GLIBC_PREREQ(2, 33)
WITH_LARGE_FILES(LIBC_OBSERVE, stat)
WITH_LARGE_FILES(LIBC_OBSERVE, lstat)
WITH_LARGE_FILES(LIBC_OBSERVE, fstatat)
#endif
LIBC_CALL(LIBC_OBSERVE, statx)
WITH_LARGE_FILES(LIBC_OBSERVE, truncate)
LIBC_CALL(LIBC_OBSERVE, rename)
LIBC_CALL(LIBC_OBSERVE, renameat)
LIBC_CALL(LIBC_OBSERVE, renameat2)
LIBC_CALL(LIBC_OBSERVE, link)
LIBC_CALL(LIBC_OBSERVE, linkat)
LIBC_CALL(LIBC_OBSERVE, symlink)
LIBC_CALL(LIBC_OBSERVE, symlinkat)
LIBC_CALL(LIBC_OBSERVE, mkdir)
LIBC_CALL(LIBC_OBSERVE, mkdirat)
LIBC_CALL(LIBC_OBSERVE, access)
LIBC_CALL(LIBC_OBSERVE, faccessat)
LIBC_CALL(LIBC_OBSERVE, unlink)
LIBC_CALL(LIBC_OBSERVE, unlinkat)
LIBC_CALL(LIBC_OBSERVE, remove)
LIBC_CALL(LIBC_OBSERVE, chmod)
LIBC_CALL(LIBC_OBSERVE, fchmodat)
LIBC_CALL(LIBC_OBSERVE, utime)
LIBC_CALL(LIBC_OBSERVE, utimes)
LIBC_CALL(LIBC_OBSERVE, utimensat)
LIBC_CALL(LIBC_OBSERVE, sync)

/* vfork cannot be wrapped, but its child shares the parent's memory and calls an exec function. */
LIBC_CALL(LIBC_OBSERVE, fork)
LIBC_CALL(LIBC_OBSERVE, posix_spawn)
LIBC_CALL(LIBC_OBSERVE, posix_spawnp)
LIBC_CALL(LIBC_SYSTEM, system)
LIBC_CALL(LIBC_OBSERVE, popen)
LIBC_CALL(LIBC_OBSERVE, pclose)
LIBC_CALL(LIBC_EXEC, execv)
LIBC_CALL(LIBC_EXEC, execve)
LIBC_CALL(LIBC_EXEC, execvp)
LIBC_CALL(LIBC_EXEC, execvpe)
LIBC_CALL(LIBC_EXEC, fexecve)
LIBC_EXEC_LIST(execl)
LIBC_EXEC_LIST(execle)
LIBC_EXEC_LIST(execlp)
LIBC_CALL(LIBC_OBSERVE, wait)
LIBC_CALL(LIBC_OBSERVE, wait4)
LIBC_CALL(LIBC_OBSERVE, waitid)
LIBC_CALL(LIBC_OBSERVE, waitpid)

LIBC_CALL(LIBC_SIGNAL, sigaction)
LIBC_CALL(LIBC_SIGNAL, signal)
LIBC_CALL(LIBC_SIGNAL, __sysv_signal)

WITH_LARGE_FILES(LIBC_LIMIT, setrlimit)
WITH_LARGE_FILES(LIBC_LIMIT, prlimit)
LIBC_CALL(LIBC_LIMIT, ulimit)

/* After a fatal error MPICH flushes stderr, and then has its launcher send SIGKILL. */
LIBC_CALL(LIBC_MESSAGE, fflush)

LIBC_CALL(LIBC_EXIT, exit)
LIBC_CALL(LIBC_QUICK_EXIT, _exit)
LIBC_CALL(LIBC_QUICK_EXIT, _Exit)
LIBC_CALL(LIBC_QUICK_EXIT, quick_exit)
// clang-format on

#undef WITH_LARGE_FILES
