/*
 * libc_wrappers.c - call the engine's hook before and after the functions of libc_calls.h.
 *
 * This is in libbrio.so.1 and libbrio.a, which precede the C library in the search order; a build
 * does not. A process that has opened no file through Brio has no hook, and pays two branches.
 */
#include "adio/base/libc_hook.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef long word;
typedef word libc_function(word first, ...); /* open is variadic */

/* A sanitizer's runtime calls some of these functions before it is initialized. */
#define UNINSTRUMENTED __attribute__((no_sanitize("thread", "address")))

static _Atomic(libc_hook *) current_hook;

void brio_set_libc_hook(libc_hook *hook)
{
    current_hook = hook;
}

static void run_hook(libc_hook *hook, enum libc_event event, bool has_returned)
{
    int saved_errno = errno;
    hook(event, has_returned);
    errno = saved_errno;
}

/* The second run of the hook is paired with the first, except in the child of fork. */
UNINSTRUMENTED static word call_with_hook(libc_function *next, enum libc_event event,
                                          const word arguments[6])
{
    libc_hook *hook = atomic_load_explicit(&current_hook, memory_order_acquire);
    if (event == LIBC_MESSAGE && arguments[0] != (word)stderr)
        hook = NULL;
    if (!next) {
        errno = ENOSYS;
        return -1;
    }
    if (hook)
        run_hook(hook, event, false);
    word result =
        next(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (hook && current_hook)
        run_hook(hook, event, true);
    return result;
}

UNINSTRUMENTED static libc_function *get_next_definition(const char *name,
                                                         _Atomic(libc_function *) *cache)
{
    if (!*cache)
        *cache = (libc_function *)dlsym(RTLD_NEXT, name);
    return *cache;
}

/* Weak, so that an application that is linked with libbrio.a may define these names itself. */
#define LIBC_CALL(event, name)                                                                 \
    static _Atomic(libc_function *) next_##name;                                               \
    __attribute__((weak)) word wrap_##name(word, word, word, word, word, word) __asm__(#name); \
    UNINSTRUMENTED word wrap_##name(word a, word b, word c, word d, word e, word f)            \
    {                                                                                          \
        return call_with_hook(get_next_definition(#name, &next_##name), event,                 \
                              (word[]){a, b, c, d, e, f});                                     \
    }
#define LIBC_EXEC_LIST(name)
#include "mpi-io/mpi_library/selector/libc_calls.h"
#undef LIBC_CALL
#undef LIBC_EXEC_LIST

/* The C library's own execl, execle and execlp call its execve directly. */
static word execute_list(const char *function_name, const char *path, const char *first,
                         va_list list)
{
    va_list copy;
    size_t count = 1;
    va_copy(copy, list);
    for (const char *argument = first; argument; count++)
        argument = va_arg(copy, const char *);
    va_end(copy);
    const char *arguments[count];
    arguments[0] = first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(list, const char *);
    if (strcmp(function_name, "execle") == 0)
        return wrap_execve((word)path, (word)arguments, (word)va_arg(list, char **), 0, 0, 0);
    return (strcmp(function_name, "execlp") == 0 ? wrap_execvp : wrap_execv)(
        (word)path, (word)arguments, 0, 0, 0, 0);
}

#define LIBC_CALL(event, name)
#define LIBC_EXEC_LIST(name)                                                                \
    __attribute__((weak)) word wrap_##name(const char *, const char *, ...) __asm__(#name); \
    word wrap_##name(const char *path, const char *first, ...)                              \
    {                                                                                       \
        va_list list;                                                                       \
        va_start(list, first);                                                              \
        word result = execute_list(#name, path, first, list);                               \
        va_end(list);                                                                       \
        return result;                                                                      \
    }
#include "mpi-io/mpi_library/selector/libc_calls.h"
#undef LIBC_CALL
#undef LIBC_EXEC_LIST

/* dlsym must not first run in a signal handler, or in the child of a fork. */
__attribute__((constructor)) static void find_next_definitions(void)
{
#define LIBC_CALL(event, name) (void)get_next_definition(#name, &next_##name);
#define LIBC_EXEC_LIST(name)
#include "mpi-io/mpi_library/selector/libc_calls.h"
    (void)dlerror();
}
