/* symbol.h - the MPI library's definition of a function that Brio defines too. */
#ifndef ADIO_SYMBOL_H
#define ADIO_SYMBOL_H

typedef void any_function(void);

/* The next definition after Brio's, or NULL if there is none. Stores it in *cache. */
any_function *symbol_find_next(const char *name, any_function **cache);

/* The same, cast to the function's prototype, and cached for each call site. */
#define NEXT(name)                                                                  \
    __extension__({                                                                 \
        static any_function *cache_;                                                \
        any_function *cached_ = __atomic_load_n(&cache_, __ATOMIC_RELAXED);         \
        (__typeof__(name) *)(cached_ ? cached_ : symbol_find_next(#name, &cache_)); \
    })

#endif
