/* options.h - the command line. */
#ifndef CONFORM_OPTIONS_H
#define CONFORM_OPTIONS_H

#include <stdbool.h>

enum { EXIT_USAGE = 2, MAX_REPEATS = 64, DRIVER_NAME_SIZE = 64 };

struct repeated {
    const char *values[MAX_REPEATS];
    int count;
};

struct options {
    const char *directory;
    const char *driver; /* NULL leaves the choice to Brio */
    const char *json;
    const char *junit;
    struct repeated only, skip, hints;
    int timeout; /* seconds for one check */
    bool builtin, list, threads;
};

extern struct options options;

/* Fills `options`, or ends the process after --help, --version or bad usage. Needs no MPI. */
void options_parse(int argc, char **argv);

/* Whether --only and --skip select this check. */
bool options_select(const char *name, const char *section);

/* Whether the launcher made this process rank 0, or there is no launcher. Needs no MPI. */
bool is_launcher_rank_zero(void);

__attribute__((format(printf, 1, 2))) _Noreturn void usage_error(const char *format, ...);

#endif
