/* prelude.h - adapts every source of the simulated build to SMPI. */
#define BRIO_HOST_NAME "SMPI"

/* SMPI's <mpi.h> has a nonstandard MPI_Register_datarep, and a macro that Brio also defines. */
#define MPI_Register_datarep smpi_register_datarep
#define PMPI_Register_datarep smpi_profiled_register_datarep
#include <mpi.h>
#undef MPI_Register_datarep
#undef PMPI_Register_datarep
#undef MPI_CALL

/* All actors share a thread. SMPI gives each rank its globals, and tasks.c swaps this section. */
#define _Thread_local __attribute__((section("thread_locals")))
