/*
 * check.h - the interface of a check, and how it records its outcome.
 *
 * Every rank runs every check. A failed expectation is recorded and the check continues, so that
 * the ranks stay synchronised; a check must therefore make the same collective calls whatever it
 * finds. Only `require_no_failure` and `skip_unless`, which are collective, end a check early.
 */
#ifndef CONFORM_CHECK_H
#define CONFORM_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Sections for checks that the standard does not require. */
#define FILESYSTEM "posix"
#define BRIO_GUARANTEE "brio" /* skipped under --builtin */

#define GLUSTER_UNCACHED                                                               \
    "mount with direct-io-mode=enable,attribute-timeout=0 and set the volume options " \
    "performance.quick-read=off and performance.write-behind=off"

/* The consequences of a failed probe of the filesystem. */
struct weakness {
    const char *effect;
    const char
        *affected_drivers;    /* Brio's drivers that rely on what is missing, separated by spaces */
    bool affects_all_drivers; /* loadable drivers too */
    bool is_tolerated_with_local_lock; /* every driver tolerates it if the mount options declare it
                                        */
    const char *nfs_fix, *gluster_fix;
};

struct check {
    const char *name;
    const char *section; /* of MPI 4.1, or one of the above */
    void (*run)(void);
    const char *summary;
    const void *argument;            /* for a function that serves several checks */
    const struct weakness *weakness; /* what a probe of the filesystem looks for */
};

struct suite {
    const char *feature;        /* what is unsafe if one of the checks fails */
    const struct check *checks; /* ends with an empty one */
};

/* By ascending severity. A check's outcome is the maximum over the ranks. */
enum outcome { PASSED, SKIPPED, FINDING, FAILED, OUTCOME_COUNT };
enum { DETAIL_SIZE = 600 };

struct check_status {
    enum outcome outcome;
    char detail[DETAIL_SIZE];
};

/* Collective: runs the check, and returns the same status on all ranks. */
struct check_status check_run(const struct check *check);

const void *get_check_argument(void);

/* Names the part of the check that the following failures belong to. */
__attribute__((format(printf, 1, 2))) void set_context(const char *format, ...);

__attribute__((format(printf, 1, 2))) void fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) void record_weakness(const char *format, ...);

/* Collective: ends the check on all ranks if one has failed so far. */
void require_no_failure(void);
/* Collective: ends the check, as not tested, unless the condition holds on all ranks. */
void skip_unless(bool condition, const char *reason);

#endif
