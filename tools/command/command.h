/* command.h - the parts of the brio command. None of them starts MPI. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <stdbool.h>

/* The last three are those of env(1) and timeout(1), which applications rarely use. */
enum {
    EXIT_USAGE = 2,
    EXIT_CANNOT_PRELOAD = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Each takes the arguments after its own name, ended by NULL, and returns the exit status. */
int command_run(char **arguments);
int command_compare(char **arguments);
int command_info(char **arguments);

/* Prints the help and exits if `argument` is -h or --help. */
void handle_help_option(const char *argument);

__attribute__((format(printf, 1, 2))) _Noreturn void usage_error(const char *format, ...);

/* The library of this command's own installation or build tree, or NULL. Static storage. */
const char *find_library(void);

/* Prints `label` and the MPIs for which builds are installed beside find_library(). */
void print_installed_builds(const char *label);

/* Adds find_library() to LD_PRELOAD, or exits with the reason why it cannot. */
void preload_library(void);

/* Calls preload_library, and makes I/O libraries use MPI-IO. */
void prepare_application_environment(void);

/* Replaces this process, or exits with the reason why it cannot. */
_Noreturn void exec_program(char **program);

/* The absolute path of the directory for a job's temporary records. Static storage. */
const char *find_spool_parent(void);

/* Adds an item to the end of an environment variable's list. Exits if allocation fails. */
void append_to_variable(const char *name, char separator, const char *item);

/* Whether the application that execvp would run is linked statically. */
bool program_is_static(const char *name);

#endif
