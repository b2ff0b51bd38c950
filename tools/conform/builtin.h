/* builtin.h - reach the MPI library's own MPI-IO from a program that is linked with Brio. */
#ifndef CONFORM_BUILTIN_H
#define CONFORM_BUILTIN_H

/* Call before MPI_Init. Returns only in a process whose MPI_File_ names are the MPI library's. */
void use_builtin_io(char **argv);

#endif
