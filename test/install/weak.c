/*
 * weak.c - prints which MPI functions a weak reference and dlsym find. NAMES is a list of
 * NAME(function). With WITHOUT_MPI, the program is not linked with an MPI library.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#ifndef NAMES
#define NAMES NAME(MPI_Init) NAME(MPI_Finalize)
#endif

#define NAME(function) __attribute__((weak)) int function();
NAMES
#undef NAME

int main(void)
{
#ifdef WITHOUT_MPI
#define NAME(function) printf("%s: weak %d\n", #function, function != NULL);
#else
    int PMPI_Get_version(int *, int *), version, subversion;
    if (PMPI_Get_version(&version, &subversion) != 0 || MPI_Init(NULL, NULL) != 0)
        return 1;
#define NAME(function)                                             \
    printf("%s: weak %d, dlsym %d\n", #function, function != NULL, \
           dlsym(RTLD_DEFAULT, #function) != NULL);
#endif
    NAMES;
    return MPI_Finalize ? MPI_Finalize() : 0;
}
