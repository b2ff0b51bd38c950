/*
 * archive.h - the entries of libbrio.a, which let BRIO_DISABLE bypass the code beside them.
 *
 * packaging/local.mk renames each MPI function of the archive to archived_NAME, and generates
 * ENTRIES from those names.
 */
#include "adio/base/disable.h"
#include "adio/base/measurement.h"
#include "mpi-io/mpi_library/selector/entries.h"
#include <dlfcn.h>
#include <stdatomic.h>

#define DECLARE_IMPLEMENTATION(name) extern entry_function archived_##name;
ENTRIES(DECLARE_IMPLEMENTATION)

#define LIST_IMPLEMENTATION(name) archived_##name,
static entry_function *const implementations[] = {ENTRIES(LIST_IMPLEMENTATION)};

/* Only a preloaded libbrio.so.1 can measure, so it takes over under `brio compare`. */
static bool is_bypassed(void)
{
    static atomic_int cached_result = -1;
    if (cached_result < 0)
        cached_result = is_disabled_by_environment() || (GET_FORWARDED_VARIABLE(MEASURE_VARIABLE) &&
                                                         dlsym(RTLD_NEXT, "brio_version"));
    return cached_result;
}

word call_unbound_entry(struct entry_point *entry, const word *arguments)
{
    size_t index = 0;
    while (entries[index] != entry)
        index++;
    /* A static MPI library has no functions to bypass to. */
    bool can_bypass = is_bypassed() && dlsym(RTLD_NEXT, "PMPI_Comm_rank");
    entry_function *target =
        can_bypass ? (entry_function *)dlsym(RTLD_NEXT, entry->name) : implementations[index];
    return bind_entry_and_call(entry, target, arguments);
}
