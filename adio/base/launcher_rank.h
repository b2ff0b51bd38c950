/* launcher_rank.h - the rank from the launcher's environment, for code that cannot call MPI. */
#ifndef ADIO_LAUNCHER_RANK_H
#define ADIO_LAUNCHER_RANK_H

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

/* Returns -1 unless `variable` is set to a nonnegative integer. */
static inline int get_integer_variable(const char *variable)
{
    const char *text = getenv(variable);
    char *end;
    long value = text && *text ? strtol(text, &end, 10) : -1;
    return value >= 0 && value <= INT_MAX && !*end ? (int)value : -1;
}

/*
 * Returns the variable that has the rank, or NULL if no known launcher started the process.
 * SLURM_PROCID comes last, because an mpiexec inside an allocation passes it on unchanged. Outside
 * a job step it is the batch script's, and is the same for every application that this starts.
 */
static inline const char *launcher_find_rank_variable(void)
{
    static const char *const variables[] = {"PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                            "PMI_ID", "PALS_RANKID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (get_integer_variable(variables[i]) >= 0)
            return variables[i];
    return get_integer_variable("SLURM_STEP_ID") >= 0 ? "SLURM_PROCID" : NULL;
}

/* Returns the rank in MPI_COMM_WORLD, or -1. */
static inline int launcher_get_rank(void)
{
    const char *variable = launcher_find_rank_variable();
    return variable ? get_integer_variable(variable) : -1;
}

/* Returns the size of MPI_COMM_WORLD, or -1. */
static inline int launcher_get_size(void)
{
    const char *rank_variable = launcher_find_rank_variable();
    int size = get_integer_variable("OMPI_COMM_WORLD_SIZE");
    if (size < 0)
        size = get_integer_variable("PMI_SIZE");
    bool is_from_srun = rank_variable &&
                        get_integer_variable(rank_variable) == get_integer_variable("SLURM_PROCID");
    return size < 0 && is_from_srun ? get_integer_variable("SLURM_STEP_NUM_TASKS") : size;
}

/* Returns the number of the job's ranks on this node, or -1 if the launcher does not say. */
static inline int launcher_get_local_size(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE"};
    int size = -1;
    for (size_t i = 0; size < 0 && i < sizeof variables / sizeof *variables; i++)
        size = get_integer_variable(variables[i]);
    int node_count = size < 0 ? get_integer_variable("SLURM_STEP_NUM_NODES") : 0;
    int task_count = node_count > 0 ? get_integer_variable("SLURM_STEP_NUM_TASKS") : 0;
    return task_count > 0 ? (task_count - 1) / node_count + 1 : size;
}

#endif
