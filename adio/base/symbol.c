/* symbol.c - the MPI library's definition of a function that Brio defines too. */
#include "adio/base/symbol.h"
#include <dlfcn.h>
#include <stddef.h>

/* Defined by libbrio.so.1, which represents this code in the search order. NULL with libbrio.a. */
__attribute__((weak)) void *brio_next_definition(const char *name);

any_function *symbol_find_next(const char *name, any_function **cache)
{
    any_function *function = (any_function *)(brio_next_definition ? brio_next_definition(name)
                                                                   : dlsym(RTLD_NEXT, name));
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    return function;
}
