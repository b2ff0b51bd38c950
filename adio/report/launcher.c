/*
 * launcher.c - the job id, from the launcher's environment.
 *
 * MPI has no job id. The ranks could agree on one only by a collective call over
 * MPI_COMM_WORLD, which would hang unless all of them had Brio and the report.
 */
#include "adio/report/launcher.h"
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool copy_id_variable(const char *variable, char *id)
{
    const char *value = getenv(variable);
    return value && snprintf(id, LAUNCHER_ID_SIZE, "%s", value) > 0;
}

/* MPICH's Hydra sets no variable for the job. Its proxy has mpiexec's address as an argument. */
static bool read_hydra_id(char *id)
{
    static const char option[] = "--control-port";
    char path[64], arguments[PATH_MAX + 256] = "";
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    int pmi_fd = get_integer_variable("PMI_FD");
    if (pmi_fd < 0 || getsockopt(pmi_fd, SOL_SOCKET, SO_PEERCRED, &proxy, &size) < 0)
        return false;
    (void)snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy.pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, arguments, sizeof arguments - 1);
    (void)close(fd);
    const char *found =
        length > 0 ? memmem(arguments, (size_t)length, option, sizeof option) : NULL;
    return found && snprintf(id, LAUNCHER_ID_SIZE, "%.127s", found + sizeof option) > 0;
}

void launcher_get_job_id(char id[LAUNCHER_ID_SIZE])
{
    id[0] = '\0';
    if (!copy_id_variable("PMIX_NAMESPACE", id) && !copy_id_variable("I_MPI_HYDRA_UUID", id) &&
        !read_hydra_id(id) && !copy_id_variable("PALS_APID", id) &&
        copy_id_variable("SLURM_JOB_ID", id) && get_integer_variable("SLURM_STEP_ID") >= 0)
        (void)snprintf(id, LAUNCHER_ID_SIZE, "%d.%d", get_integer_variable("SLURM_JOB_ID"),
                       get_integer_variable("SLURM_STEP_ID"));
    for (char *cursor = id; *cursor; cursor++)
        if (!isascii(*cursor) || (!isalnum(*cursor) && *cursor != '.' && *cursor != '-'))
            *cursor = '_';
}
