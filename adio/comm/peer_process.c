/* peer_process.c - examine another process of this job through /proc. */
#include "adio/comm/peer_process.h"
#include "adio/base/disable.h"
#include "adio/base/launcher_rank.h"
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROC_PATH_SIZE = 64 };

static const char *format_proc_path(char path[PROC_PATH_SIZE], pid_t pid, const char *name)
{
    (void)snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", (int)pid, name);
    return path;
}

enum search_result { SEARCH_FAILED, SEARCH_ABSENT, SEARCH_FOUND };

/*
 * Searches /proc/`pid`/`name` for an item that contains `text`. If `suffix` is not NULL, the item
 * must begin with `text`, and *suffix receives the remainder, which the caller frees.
 */
static enum search_result search_proc_file(pid_t pid, const char *name, char delimiter,
                                           const char *text, char **suffix)
{
    char path[PROC_PATH_SIZE], *item = NULL;
    const char *match = NULL;
    size_t capacity = 0;
    FILE *in = fopen(format_proc_path(path, pid, name), "re");
    if (!in)
        return SEARCH_FAILED;
    while (!match && getdelim(&item, &capacity, delimiter, in) > 0) {
        match = strstr(item, text);
        match = suffix && match != item ? NULL : match;
    }
    enum search_result result = feof(in) ? SEARCH_ABSENT : SEARCH_FAILED;
    if (match)
        result = !suffix || (*suffix = strdup(match + strlen(text))) ? SEARCH_FOUND : SEARCH_FAILED;
    free(item);
    (void)fclose(in);
    return result;
}

/* Returns the value of a variable at the process's start, which the caller frees, or NULL. */
static char *read_variable(pid_t pid, const char *variable)
{
    char prefix[PROC_PATH_SIZE], *value = NULL;
    (void)snprintf(prefix, sizeof prefix, "%s=", variable);
    (void)search_proc_file(pid, "environ", '\0', prefix, &value);
    return value;
}

/* Frees `text`. Returns -1 if it is NULL. */
static int consume_integer(char *text)
{
    int value = text ? (int)strtol(text, NULL, 10) : -1;
    free(text);
    return value;
}

static pid_t get_parent(pid_t pid)
{
    char *value = NULL;
    (void)search_proc_file(pid, "status", '\n', "PPid:", &value);
    return consume_integer(value);
}

/* The nearest ancestor whose rank differs, so that wrapper scripts are skipped. */
static pid_t find_launcher(pid_t pid, const char *rank_variable, int rank)
{
    do
        pid = get_parent(pid);
    while (pid > 1 && consume_integer(read_variable(pid, rank_variable)) == rank);
    return pid;
}

static bool has_same_variable(pid_t pid, const char *variable)
{
    const char *local_value = getenv(variable);
    char *value = read_variable(pid, variable);
    bool is_same = strcmp(value ? value : "", local_value ? local_value : "") == 0;
    free(value);
    return is_same;
}

/* A daemon of Open MPI may serve several jobs, which differ in their namespace. */
static int get_rank_in_this_job(pid_t pid)
{
    const char *variable = launcher_find_rank_variable();
    int rank = variable ? consume_integer(read_variable(pid, variable)) : -1;
    pid_t launcher = rank < 0 ? -1 : find_launcher(pid, variable, rank);
    return launcher > 0 && launcher == find_launcher(getpid(), variable, launcher_get_rank()) &&
                   has_same_variable(pid, "PMIX_NAMESPACE")
               ? rank
               : -1;
}

/* The same executable has the same libraries, or as an interpreter may yet load them. */
static bool may_load_brio_later(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    struct stat local, peer;
    const char *preload = getenv("LD_PRELOAD");
    return !(preload && strstr(preload, "libbrio")) &&
           (stat("/proc/self/exe", &local) < 0 ||
            stat(format_proc_path(path, pid, "exe"), &peer) < 0 ||
            (local.st_dev == peer.st_dev && local.st_ino == peer.st_ino));
}

/* An application may change the variable after its start, and has then loaded a build. */
static bool is_disabled(pid_t pid)
{
    char *value = read_variable(pid, DISABLE_VARIABLE);
    bool has_variable = is_disabling_value(value);
    free(value);
    return has_variable &&
           search_proc_file(pid, "maps", '\n', "/libbrio-core", NULL) == SEARCH_ABSENT &&
           search_proc_file(pid, "maps", '\n', "/libbrio.so", NULL) == SEARCH_FOUND;
}

/* A rank's wrappers have no MPI library. libbrio.a leaves its strings in the executable. */
bool peer_process_lacks_brio(pid_t pid, struct peer_process *peer)
{
    peer->rank = get_rank_in_this_job(pid);
    if (peer->rank < 0 || search_proc_file(pid, "maps", '\n', "/libmpi", NULL) != SEARCH_FOUND)
        return false;
    peer->cause = "has " DISABLE_VARIABLE " set";
    if (is_disabled(pid))
        return true;
    peer->cause = "has not loaded it";
    return search_proc_file(pid, "maps", '\n', "/libbrio", NULL) == SEARCH_ABSENT &&
           !may_load_brio_later(pid) &&
           search_proc_file(pid, "exe", '\0', "brio_ignored_hints", NULL) == SEARCH_ABSENT;
}
