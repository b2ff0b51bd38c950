/* entry.h - one exported function of the selector or of libbrio.a. entries.h defines them. */
#ifndef MPIIO_SELECTOR_ENTRY_H
#define MPIIO_SELECTOR_ENTRY_H

typedef long word;

#define PARAMETERS                                                                          \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, \
        word l, word m, word n, word o, word p
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

typedef word entry_function(PARAMETERS);

enum { FALLBACK_ERROR_CLASS = 16 }; /* MPI_ERR_OTHER, or MPI_ERR_INTERN in MPICH */

struct entry_point {
    entry_function *target; /* initially `unbound_target`, which runs call_unbound_entry */
    entry_function *unbound_target;
    const char *name;
    entry_function *measured_target; /* a measured entry stays unbound, and has these two */
    unsigned call_traits;
};

extern struct entry_point *const entries[]; /* entry_count of them */

/* Resolves entry->target, and makes the call. The selector and the archive each define it. */
word call_unbound_entry(struct entry_point *entry, const word *arguments);

static inline word call_function(entry_function *function, const word *words)
{
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                    words[8], words[9], words[10], words[11], words[12], words[13], words[14],
                    words[15]);
}

/* `target` is NULL if nothing implements the entry. */
static inline word bind_entry_and_call(struct entry_point *entry, entry_function *target,
                                       const word *arguments)
{
    if (!target)
        return FALLBACK_ERROR_CLASS;
    __atomic_store_n(&entry->target, target, __ATOMIC_RELEASE);
    return call_function(target, arguments);
}

#endif
