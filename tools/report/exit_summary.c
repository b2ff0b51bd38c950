/* exit_summary.c - what brio run --report prints when the application has exited. */
#include "tools/report/exit_summary.h"
#include "tools/report/arena.h"
#include "tools/report/reader.h"
#include "tools/report/summary.h"
#include <err.h>
#include <string.h>
#include <sys/wait.h>

const bool can_read_records = true;

/* The library at the highest layer comes first. */
static const struct {
    const char *library, *cause;
} causes[] = {
    {"h5py", "h5py uses MPI-IO only if it was built for MPI, and for files that are opened with "
             "driver='mpio'"},
    {"netCDF", "netCDF uses MPI-IO only for files from nc_create_par and nc_open_par (in Python, "
               "parallel=True)"},
    {"PnetCDF", "from 1.15 on, PnetCDF uses MPI-IO only with the hint nc_driver=mpiio; look for "
                "another value in PNETCDF_HINTS or in the application"},
    {"HDF5", "HDF5 uses MPI-IO only for files that are opened with H5Pset_fapl_mpio"},
    {"ADIOS2", "the BP engines of ADIOS2 do not use MPI-IO"},
};

static const char *find_cause_in_diagnostics(const json_t *diagnostics)
{
    const json_t *libraries = json_object_get(diagnostics, "libraries");
    if (json_number_value(json_object_get(diagnostics, "opened")) > 0)
        return "files were opened, but their records could not be written in time";
    for (size_t i = 0; i < LENGTH(causes); i++)
        if (json_object_get(libraries, causes[i].library))
            return causes[i].cause;
    return "the application started MPI but opened no file with MPI_File_open; Brio does not see "
           "POSIX, stdio or Fortran I/O";
}

static const char *find_likely_cause(const json_t *diagnostics, int status)
{
    if (diagnostics)
        return find_cause_in_diagnostics(diagnostics);
    if (WIFSIGNALED(status))
        return arena_printf(
            "the application was terminated by a signal (%s) before it closed a file",
            strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        return arena_printf("the application failed with status %d before it closed a file",
                            WEXITSTATUS(status));
    return "the application did not start MPI with Brio loaded: it does not use MPI, is linked "
           "statically, uses an MPI that Brio was not built for, or a wrapper cleared LD_PRELOAD";
}

void print_exit_summary(const char *spool, int status)
{
    static struct jobs jobs = {.may_be_empty = true};
    read_report(spool, &jobs);

    /* Under an unknown launcher every rank calls this, and rank 0 of a file has its record. */
    if (!jobs.count && json_number_value(json_object_get(jobs.diagnostics, "rank")) <= 0)
        warnx("no I/O went through Brio to report on. Likely cause: %s",
              find_likely_cause(jobs.diagnostics, status));
    for (struct job *job = jobs.first; job; job = job->next) {
        job_compute_totals(job);
        print_summary(stderr, job, run_checks(job, false));
    }
}
