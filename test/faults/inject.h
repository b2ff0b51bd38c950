/*
 * inject.h - makes the Nth system call, allocation or MPI call of the shipped libbrio fail.
 *
 * The library holds no hook for this. The MPI library and the test keep the real functions.
 */
#ifndef TEST_INJECT_H
#define TEST_INJECT_H

#include <stdbool.h>
#include <stdint.h>

enum effect {
    FAIL_CALL,       /* a system call, or a queued transfer, fails with `errnum` */
    FAIL_ALLOCATION, /* the heap is exhausted */
    SHORTEN,         /* a transfer moves only some of its bytes */
    TRUNCATE_FILE,   /* just before a call, as if by another process */
    REMOVE_FILE,
    FAIL_THREAD,  /* no thread can be made */
    REJECT_MPI,   /* an MPI call does nothing, and returns an error */
    LOSE_MESSAGE, /* a send or a receive completes with an error */
    EFFECTS
};

struct fault {
    const char *name;
    enum effect effect;
    int errnum;         /* an errno value */
    bool is_persistent; /* later calls fail too: all that release no resource, or that MPI function
                         */
};

/* Then ranks cannot agree on an outcome, and Brio leaks memory that MPI may still be using. */
static inline bool fault_revokes(const struct fault *fault)
{
    return fault->effect == LOSE_MESSAGE || (fault->effect == REJECT_MPI && fault->is_persistent);
}

/* `name` is the file that the test works on. */
void inject_install(const char *name);

/* The fault is injected into call `call_index`, counting from 0. NULL is no fault. */
void inject_prepare(const struct fault *fault, int call_index);
/* Calls are counted, and can fail, only while this is on. */
void inject_enable(bool on);

/* For inject_mpi.c: counts a call if the fault has this effect, and returns whether it must fail.
 */
bool inject_should_fail(enum effect effect, const char *function, bool may_persist);
void inject_install_mpi(void);

struct injection {
    int count;
    const char *function; /* of the first */
    bool data_at_risk;    /* fsync or close failed on the file, so Brio must report it */
    bool removal_failed;
};

struct injection inject_get_result(void);

/* Blocks of the heap, mappings and segments that the library holds now. */
int64_t inject_count_resources(void);

#endif
