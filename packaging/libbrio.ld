/* GNU ld script
   This file is for the linker. To preload Brio, name libbrio.so.1 or use `brio run`.
   The object refers to Brio, so that --as-needed keeps the library even in a program that
   reaches MPI-IO only through Fortran's bindings or through a library such as HDF5.
   ldconfig passes over a script only if it has the first line above. */
INPUT(libbrio-keep.o libbrio.so.1)
