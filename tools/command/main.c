/* main.c - the brio command: its usage, and the choice of subcommand. */
#include "adio/hints/hints.h"
#include "tools/command/command.h"
#include "tools/hints_manual.h"
#include "tools/report/report.h"
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: brio run [--report[=FILE]] [--builtin] [--hint KEY=VALUE]... [--] PROGRAM...\n"
    "       brio compare [--runs N] [--html OUT] [--file PATH]... [--no-verify] [--] COMMAND...\n"
    "       brio report [--html OUT] [--job N] [--json] [--all] FILE...\n"
    "       brio info [PATH]\n"
    "       brio hints\n"
    "\n"
    "Brio is an MPI-IO library that replaces the MPI library's own.\n"
    "\n"
    "Commands:\n"
    "  run      run an MPI application on Brio: mpiexec -n 4 brio run ./app\n"
    "  compare  time a job on the MPI's own MPI-IO and on Brio, and compare its files:\n"
    "           brio compare -- mpiexec -n 4 ./app\n"
    "  report   explain a job's I/O from the records that --report=FILE or\n"
    "           BRIO_REPORT=FILE wrote\n"
    "  info     show the version, the MPI and the queue back ends; for a PATH, also\n"
    "           its filesystem, its driver and the hints in effect\n"
    "  hints    list the hints, with their values and defaults\n"
    "\n"
    "Options of run:\n"
    "  --report[=FILE]   end with a summary of the job's I/O; append its records to FILE\n"
    "  --builtin         use the MPI's own MPI-IO, as BRIO_DISABLE=1 does\n"
    "  --hint KEY=VALUE  set a hint for every file, overriding the application\n"
    "  --quiet           do not warn about a statically linked PROGRAM\n"
    "\n"
    "Options of compare:\n"
    "  --runs N          run the job N times on each (default: 3)\n"
    "  --html OUT        also draw the result in the new file OUT\n"
    "  --file PATH       also compare this file, besides those written through MPI-IO\n"
    "  --no-verify       do not read the files\n"
    "\n"
    "Options of report:\n"
    "  --html OUT        also write a page with plots\n"
    "  --job N           of several jobs in FILE, the Nth (default: the last)\n"
    "  --json            print the advice as JSON, a line for each finding, and no summary\n"
    "  --all             also give advice that would save under 1% of the job's time\n"
    "\n"
    "Options:\n"
    "  -h, --help        print this help\n"
    "  -V, --version     print the version\n";

/* Output that could not be written is a failure, as with a full disk behind a redirection. */
static int flush_output(int status)
{
    if (fflush(stdout) == EOF || ferror(stdout))
        errx(EXIT_FAILURE, "cannot write the output");
    return status;
}

void handle_help_option(const char *argument)
{
    if (argument && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)) {
        fputs(help, stdout);
        exit(flush_output(EXIT_SUCCESS));
    }
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
    fputs("Try 'brio --help' for the usage.\n", stderr);
    exit(EXIT_USAGE);
}

static void reject_arguments(char **arguments)
{
    handle_help_option(*arguments);
    if (*arguments)
        usage_error("unexpected argument '%s'", *arguments);
}

static int command_hints(char **arguments)
{
    reject_arguments(arguments);
    hints_print_table(stdout, HINTS_TEXT);
    return EXIT_SUCCESS;
}

static int command_version(char **arguments)
{
    reject_arguments(arguments);
    puts("brio " PACKAGE_VERSION " (for " BRIO_HOST_NAME ")");
    return EXIT_SUCCESS;
}

static const struct {
    const char *name;
    int (*run)(char **arguments);
} commands[] = {
    {"run", command_run},           {"info", command_info},  {"hints", command_hints},
    {"--version", command_version}, {"-V", command_version}, {"report", command_report},
    {"compare", command_compare},
};

int main(int argc, char **argv)
{
    /* Whole lines, so that the messages of many ranks do not mix. */
    setlinebuf(stderr);
    if (argc < 2)
        usage_error("a command is needed: run, compare, report, info or hints");
    handle_help_option(argv[1]);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return flush_output(commands[i].run(argv + 2));
    usage_error("unknown %s '%s'", argv[1][0] == '-' ? "option" : "command", argv[1]);
}
