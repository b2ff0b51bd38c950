/*
 * spawn.c - propagate a preloaded Brio to the processes that the application spawns.
 *
 * They inherit the launcher's environment, which lacks what `brio run` added for the parent. They
 * would use the MPI library's own MPI-IO, which cannot share a file with Brio. No info key sets a
 * variable in every MPI, so each command is started through env(1).
 */
#include "adio/base/text.h"
#include "mpi-io/intercept.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char env_program[] = "/usr/bin/env";

struct command {
    char *program, **arguments;
    MPI_Info info;
};

/* Returns the position of the file name of Brio's library in LD_PRELOAD, or NULL. */
static const char *find_preload(void)
{
    Dl_info brio;
    const char *preload = getenv("LD_PRELOAD");
    if (!preload || !dladdr(dlsym(RTLD_DEFAULT, "brio_version"), &brio))
        return NULL;
    return strstr(preload, basename(brio.dli_fname));
}

static bool should_propagate(const char *setting)
{
    if (has_prefix(setting, "LD_LIBRARY_PATH=")) /* needed only to find a bare name */
        return find_preload()[-1] != '/';
    return has_prefix(setting, "LD_PRELOAD=") || has_prefix(setting, "BRIO_") ||
           has_prefix(setting, "PNETCDF_HINTS=");
}

/* MPICH sends arguments as lines, so newlines become semicolons and comments are removed. */
static char *copy_setting(const char *setting)
{
    char *copy = strdup(setting), *to = copy;
    if (!copy || !has_prefix(setting, "BRIO_HINTS="))
        return copy;
    for (const char *from = setting; *from; from++) {
        if (*from == '#' || has_prefix(from, "//"))
            from += strcspn(from, "\r\n") - 1;
        else
            *to++ = (char)(strchr("\r\n", *from) ? ';' : *from);
    }
    *to = '\0';
    return copy;
}

/* `directories` is a list like PATH, and may be NULL. */
static bool search_path(const char *directories, const char *program, char path[PATH_MAX])
{
    for (const char *next = directories; next && *next; next += strspn(next, ":")) {
        int length = (int)strcspn(next, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", length, next, program) < PATH_MAX &&
            access(path, X_OK) == 0)
            return true;
        next += length;
    }
    return false;
}

/*
 * Returns the name by which env will find the program, or NULL. Launchers search more directories
 * than env. A missing program is left to MPI, which reports it; a failure of env would be silent.
 */
static char *resolve_program(const struct command *command)
{
    char path[PATH_MAX], hint[MPI_MAX_INFO_VAL + 1];
    const char *program = command->program;
    if (*program == '/')
        return access(program, X_OK) == 0 ? strdup(program) : NULL;
    if (mpi_library_get_info_value(command->info, "path", hint) && search_path(hint, program, path))
        return realpath(path, NULL);
    if (!strchr(program, '/') && search_path(getenv("PATH"), program, path))
        return strdup(program);
    if (search_path(mpi_library_get_info_value(command->info, "wdir", hint) ? hint : ".", program,
                    path))
        return realpath(path, NULL);
    return NULL;
}

static size_t count_strings(char *const *strings)
{
    size_t count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

static void free_strings(char **strings, size_t count)
{
    for (size_t i = 0; strings && i < count; i++)
        free(strings[i]);
    free(strings);
}

/* Returns NULL if out of memory. */
static char **build_env_arguments(const char *program, char *const *arguments)
{
    /* env would parse a program name that contains '=' as another variable. */
    static const char *const shell[] = {"/bin/sh", "-c", "exec \"$0\" \"$@\""};
    enum { SHELL_ARGUMENTS = sizeof shell / sizeof *shell };
    size_t count = 0, argument_count = count_strings(arguments);
    char **strings =
        calloc(count_strings(environ) + SHELL_ARGUMENTS + 1 + argument_count + 1, sizeof *strings);
    if (!strings)
        return NULL;
    for (char **setting = environ; *setting; setting++)
        if (should_propagate(*setting))
            strings[count++] = copy_setting(*setting);
    for (size_t i = 0; strchr(program, '=') && i < SHELL_ARGUMENTS; i++)
        strings[count++] = strdup(shell[i]);
    strings[count++] = strdup(program);
    for (size_t i = 0; i < argument_count; i++)
        strings[count++] = strdup(arguments[i]);
    if (count_strings(strings) == count)
        return strings;
    free_strings(strings, count);
    return NULL;
}

/* MPICH would prepend the info's "path" to the name of env. */
static bool drop_path(MPI_Info *info)
{
    char path[MPI_MAX_INFO_VAL + 1];
    MPI_Info copy;
    if (!mpi_library_get_info_value(*info, "path", path))
        return true;
    if (PMPI_Info_dup(*info, &copy) != MPI_SUCCESS)
        return false;
    if (PMPI_Info_delete(copy, "path") != MPI_SUCCESS) {
        (void)PMPI_Info_free(&copy);
        return false;
    }
    *info = copy;
    return true;
}

/* The other ranks are already in the call, so on failure this returns `original` unchanged. */
static struct command wrap_in_env(struct command original)
{
    struct command wrapped = {env_program, NULL, original.info};
    char *program = original.program ? resolve_program(&original) : NULL;
    if (program)
        wrapped.arguments = build_env_arguments(program, original.arguments);
    free(program);
    if (wrapped.arguments && drop_path(&wrapped.info))
        return wrapped;
    free_strings(wrapped.arguments, count_strings(wrapped.arguments));
    return original;
}

static void release_command(struct command used, struct command original)
{
    if (used.arguments != original.arguments)
        free_strings(used.arguments, count_strings(used.arguments));
    if (used.info != original.info)
        (void)PMPI_Info_free(&used.info);
}

/* Only the root's commands are significant; the other ranks' may be invalid pointers. */
static bool should_wrap_commands(int root, MPI_Comm comm)
{
    int rank;
    return find_preload() && comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS &&
           rank == root;
}

static int spawn(__typeof__(PMPI_Comm_spawn) *next, const char *program, char *arguments[],
                 int processes, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *children,
                 int codes[])
{
    struct command original = {(char *)program, arguments, info};
    struct command used = should_wrap_commands(root, comm) ? wrap_in_env(original) : original;
    intercept_begin_connect();
    int result =
        next(used.program, used.arguments, processes, used.info, root, comm, children, codes);
    visibility_acquire();
    release_command(used, original);
    return result;
}

/* The arrays that MPI_Comm_spawn_multiple takes. `arguments` may be MPI_ARGVS_NULL. */
struct commands {
    char **programs, ***arguments;
    MPI_Info *infos;
};

static struct command get_command(struct commands commands, int index)
{
    static char *none[] = {NULL};
    return (struct command){commands.programs[index],
                            commands.arguments ? commands.arguments[index] : none,
                            commands.infos[index]};
}

static int spawn_multiple(__typeof__(PMPI_Comm_spawn_multiple) *next, int count, char *programs[],
                          char **arguments[], const int processes[], const MPI_Info infos[],
                          int root, MPI_Comm comm, MPI_Comm *children, int codes[])
{
    struct commands original = {programs, arguments, (MPI_Info *)infos},
                    copies = {NULL, NULL, NULL};
    if (should_wrap_commands(root, comm) && count > 0 && programs && infos)
        copies = (struct commands){calloc((size_t)count, sizeof(char *)),
                                   calloc((size_t)count, sizeof(char **)),
                                   calloc((size_t)count, sizeof(MPI_Info))};
    bool is_wrapped = copies.programs && copies.arguments && copies.infos;
    for (int i = 0; is_wrapped && i < count; i++) {
        struct command wrapped = wrap_in_env(get_command(original, i));
        copies.programs[i] = wrapped.program;
        copies.arguments[i] = wrapped.arguments;
        copies.infos[i] = wrapped.info;
    }
    struct commands used = is_wrapped ? copies : original;
    intercept_begin_connect();
    int result = next(count, used.programs, used.arguments, processes, used.infos, root, comm,
                      children, codes);
    visibility_acquire();
    for (int i = 0; is_wrapped && i < count; i++)
        release_command(get_command(copies, i), get_command(original, i));
    free(copies.programs);
    free(copies.arguments);
    free(copies.infos);
    return result;
}

/* Each wrapper forwards to its own name, so that a profiler loaded after Brio sees the call. */
#define SPAWN_CALLS(attributes, name)                                                              \
    attributes int name(const char *program, char *arguments[], int processes, MPI_Info info,      \
                        int root, MPI_Comm comm, MPI_Comm *children, int codes[])                  \
    {                                                                                              \
        return spawn(NEXT(name), program, arguments, processes, info, root, comm, children,        \
                     codes);                                                                       \
    }                                                                                              \
    attributes int name##_multiple(int count, char *programs[], char **arguments[],                \
                                   const int processes[], const MPI_Info infos[], int root,        \
                                   MPI_Comm comm, MPI_Comm *children, int codes[])                 \
    {                                                                                              \
        return spawn_multiple(NEXT(name##_multiple), count, programs, arguments, processes, infos, \
                              root, comm, children, codes);                                        \
    }
SPAWN_CALLS(, PMPI_Comm_spawn)
SPAWN_CALLS(__attribute__((weak)), MPI_Comm_spawn)
