/* disable.h - the variable BRIO_DISABLE, for the libraries and the tools. */
#ifndef ADIO_DISABLE_H
#define ADIO_DISABLE_H

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

#define DISABLE_VARIABLE "BRIO_DISABLE"

/* Open MPI's launcher passes only variables with this prefix to other nodes. */
#define FORWARDED_PREFIX "OMPI_MCA_"

/* Returns the variable `name`, a string literal, or else the copy that the launcher forwarded. */
#define GET_FORWARDED_VARIABLE(name) (getenv(name) ? getenv(name) : getenv(FORWARDED_PREFIX name))

/* `value` is NULL for an unset variable. */
static inline bool is_disabling_value(const char *value)
{
    static const char *const false_values[] = {"", "0", "false", "no", "off"};
    for (size_t i = 0; value && i < sizeof false_values / sizeof *false_values; i++)
        if (strcasecmp(value, false_values[i]) == 0)
            return false;
    return value != NULL;
}

static inline bool is_disabled_by_environment(void)
{
    return is_disabling_value(GET_FORWARDED_VARIABLE(DISABLE_VARIABLE));
}

/*
 * Defined by libbrio.so.1, for brio-bench. Overrides the variable, and binds every call again.
 * All ranks must call it, with no file open and no other thread in MPI. MPI must be initialized
 * and finalized with `is_disabled` false.
 */
void brio_set_disabled(bool is_disabled);

#endif
