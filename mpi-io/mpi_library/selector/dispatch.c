/* dispatch.c - route an entry to Brio or to the MPI library, directly or through measure.c. */
#include "adio/base/disable.h"
#include "adio/base/measurement.h"
#include "mpi-io/mpi_library/selector/measure.h"
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <stdatomic.h>

enum { STATE_UNREAD, STATE_ENABLED, STATE_DISABLED };
static atomic_int state;

/* Read once, so that a later setenv cannot split one file's calls between two libraries. */
bool selector_is_disabled(void)
{
    if (state == STATE_UNREAD)
        state = is_disabled_by_environment() ? STATE_DISABLED : STATE_ENABLED;
    return state == STATE_DISABLED;
}

void brio_set_disabled(bool is_disabled)
{
    state = is_disabled ? STATE_DISABLED : STATE_ENABLED;
    for (size_t index = 0; index < entry_count; index++) {
        entries[index]->target = entries[index]->unbound_target;
        entries[index]->measured_target = NULL;
    }
}

word call_unbound_entry(struct entry_point *entry, const word *arguments)
{
    if (__atomic_load_n(&entry->measured_target, __ATOMIC_ACQUIRE))
        return measure_call(entry, arguments);
    entry_function *target = (entry_function *)selector_bind(entry->name);
    return target && measure_attach(entry, target) ? measure_call(entry, arguments)
                                                   : bind_entry_and_call(entry, target, arguments);
}

static void forward_variable(const char *name, const char *forwarded_name)
{
    const char *value = getenv(name);
    if (value)
        (void)setenv(forwarded_name, value, 1);
}

/*
 * A job hangs if only the ranks on the launcher's node are disabled. Other processes get no copy,
 * since it would outlive an `unset BRIO_DISABLE` in a shell.
 */
__attribute__((constructor)) static void forward_variables_in_launcher(void)
{
    if ((getenv(DISABLE_VARIABLE) || getenv(MEASURE_VARIABLE)) &&
        (dlsym(RTLD_DEFAULT, "orte_init") || dlsym(RTLD_DEFAULT, "prte_init"))) {
        forward_variable(DISABLE_VARIABLE, FORWARDED_PREFIX DISABLE_VARIABLE);
        forward_variable(MEASURE_VARIABLE, FORWARDED_PREFIX MEASURE_VARIABLE);
    }
    (void)dlerror();
}
