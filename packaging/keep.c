/* keep.c - the references that keep Brio in a program linked with --as-needed; see libbrio.ld. */
#include <mpi.h>

/* lld counts only the references that survive --gc-sections. */
#if __has_attribute(retain)
#define KEPT __attribute__((used, retain))
#else
#define KEPT __attribute__((used))
#endif

/* Not the MPI_ name, which a profiler earlier on the command line would satisfy. */
KEPT static __typeof__(PMPI_File_open) *const keeps_brio = PMPI_File_open;

/* Brio does not bring the MPI library, and may itself define every call that a program makes. */
KEPT static __typeof__(PMPI_Get_library_version) *const keeps_mpi = PMPI_Get_library_version;
