/*
 * entries.h - defines the selector's exported functions, one for each X(name) in ENTRIES(X).
 *
 * The selector cannot know MPI's prototypes, which differ between ABIs. But all parameters are
 * integers or pointers, so each entry forwards as many words as the longest signature has. With
 * optimisation an entry is one indirect jump. Its first call resolves the target.
 */
#include "mpi-io/mpi_library/selector/entry.h"
#include "mpi-io/mpi_library/selector/selector.h"
#include <stddef.h>

/* Thread-local because all arguments are in use. This TLS model needs no call that spills them. */
static _Thread_local struct entry_point *unbound __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) static word bind_and_call(PARAMETERS)
{
    return call_unbound_entry(unbound, (word[]){ARGUMENTS});
}

/*
 * The target is read like a GOT slot, with a non-atomic load: either value is valid, and GCC copies
 * every argument around an atomic load.
 */
#define DEFINE_ENTRY(name)                                                                 \
    static entry_function first_##name;                                                    \
    static struct entry_point entry_##name = {first_##name, first_##name, #name, NULL, 0}; \
    static word first_##name(PARAMETERS)                                                   \
    {                                                                                      \
        unbound = &entry_##name;                                                           \
        return bind_and_call(ARGUMENTS);                                                   \
    }                                                                                      \
    __attribute__((no_sanitize_thread)) word name(PARAMETERS)                              \
    {                                                                                      \
        return entry_##name.target(ARGUMENTS);                                             \
    }                                                                                      \
    static entry_function local_##name __attribute__((alias(#name)));
ENTRIES(DEFINE_ENTRY)

#define LIST_ENTRY(name) &entry_##name,
struct entry_point *const entries[] = {ENTRIES(LIST_ENTRY)};

#define NAME_ENTRY(name) #name,
const char *const entry_names[] = {ENTRIES(NAME_ENTRY) NULL};

/* By their local aliases, since a profiler that is loaded earlier preempts the exported names. */
#define ADDRESS_ENTRY(name) (const void *)local_##name,
const void *const entry_addresses[] = {ENTRIES(ADDRESS_ENTRY)};
const size_t entry_count = sizeof entry_addresses / sizeof *entry_addresses;
