/* run.c - brio run: put the options into the environment, and exec the application. */
#include "adio/base/disable.h"
#include "adio/hints/hints.h"
#include "tools/command/command.h"
#include "tools/report/report.h"
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_quiet;

static void add_hint(const char *pair)
{
    const char *equals = pair ? strchr(pair, '=') : NULL;
    if (!equals || equals == pair || !equals[1])
        usage_error("--hint needs KEY=VALUE, not '%s'", pair ? pair : "");

    /* The library would silently ignore a mistyped hint. */
    struct hints parsed;
    hints_init(&parsed);
    hints_parse(&parsed, pair, strlen(pair), SOURCE_ENVIRONMENT);
    if (*parsed.ignored)
        warnx("the hint '%s' will be ignored; 'brio hints' lists the keys and values", pair);

    /* A semicolon would be lost in a comment at the end of the pairs that are there. */
    append_to_variable("BRIO_HINTS", '\n', pair);
}

/* Since version 1.15, PnetCDF does its own I/O unless it is told to use MPI-IO. */
static void select_pnetcdf_mpiio_driver(void)
{
    const char *hints = getenv("PNETCDF_HINTS");
    if (!hints || !strstr(hints, "nc_driver"))
        append_to_variable("PNETCDF_HINTS", ';', "nc_driver=mpiio");
}

void prepare_application_environment(void)
{
    preload_library();
    select_pnetcdf_mpiio_driver();
}

static void disable_brio(void)
{
    if (setenv(DISABLE_VARIABLE, "1", 1) != 0)
        err(EXIT_CANNOT_PRELOAD, "cannot set " DISABLE_VARIABLE);
}

/* Returns the application and its arguments, which are never parsed as options. */
static char **parse_options(char **arguments)
{
    static const char hint_prefix[] = "--hint=", report_prefix[] = "--report=";
    while (*arguments && **arguments == '-') {
        const char *option = *arguments++;
        handle_help_option(option);
        if (strcmp(option, "--") == 0)
            break;
        if (strcmp(option, "--report") == 0)
            report_request(NULL);
        else if (strncmp(option, report_prefix, strlen(report_prefix)) == 0)
            report_request(option + strlen(report_prefix));
        else if (strcmp(option, "--quiet") == 0)
            is_quiet = true;
        else if (strcmp(option, "--builtin") == 0)
            disable_brio();
        else if (strcmp(option, "--hint") == 0)
            add_hint(*arguments++);
        else if (strncmp(option, hint_prefix, strlen(hint_prefix)) == 0)
            add_hint(option + strlen(hint_prefix));
        else
            usage_error("unknown option '%s'", option);
    }
    return arguments;
}

/* Also looks in the working directory, as the launcher would have without `brio run`. */
void exec_program(char **program)
{
    char local_path[PATH_MAX];
    execvp(*program, program);
    if (errno == ENOENT && !strchr(*program, '/') &&
        snprintf(local_path, sizeof local_path, "./%s", *program) < PATH_MAX)
        execvp(local_path, program);
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", *program);
}

int command_run(char **arguments)
{
    char **program = parse_options(arguments);
    if (!*program)
        usage_error("run needs a program");
    prepare_application_environment();

    /* It still runs: it may be a wrapper that starts the real application. */
    if (!is_quiet && program_is_static(*program))
        warnx("%s is statically linked, so Brio cannot be preloaded into it; it runs without Brio "
              "unless it is linked again, dynamically",
              *program);

    report_supervise();
    exec_program(program);
}
