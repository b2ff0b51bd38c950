/*
 * calls.h - shorthands for the MPI calls that most checks make. Each fails the running check if its
 * call does, and what it creates is released when the check ends.
 */
#ifndef CONFORM_CALLS_H
#define CONFORM_CALLS_H

#include <mpi.h>

#define NEW_FILE (MPI_MODE_CREATE | MPI_MODE_RDWR)

/* "key=value key=value", or NULL, overridden by the command line's driver and hints. */
MPI_Info make_info(const char *pairs);
/* The value of one of a file's hints, or "". */
const char *get_hint(MPI_File file, const char *key);

/* Opens a name in the check's directory on MPI_COMM_WORLD, and returns the code. */
int try_open(const char *name, int amode, const char *pairs, MPI_File *file);

/* All ranks call these, whatever `comm` is. If one fails, the check ends on all. */
MPI_File open_on_comm(MPI_Comm comm, const char *name, int amode, const char *pairs);
MPI_File open_file(const char *name, int amode);
void close_file(MPI_File file);

void set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
              const char *datarep);
void set_int_view(MPI_File file, MPI_Datatype filetype);
/* A view of ints in which the ranks' blocks alternate. */
void set_interleaved_view(MPI_File file, int block);

/* Blocking and independent, at an explicit offset; expects the full count. */
void write_ints(MPI_File file, MPI_Offset offset, const int *values, int count);
int *read_ints(MPI_File file, MPI_Offset offset, int count);

void sync_barrier_sync(MPI_File file);

MPI_Offset get_position(MPI_File file);
/* Collective: the shared pointer, read while no rank updates it. */
MPI_Offset get_shared_position(MPI_File file);
MPI_Offset get_byte_offset(MPI_File file, MPI_Offset offset);
MPI_Offset get_size(MPI_File file);
int get_count(const MPI_Status *status, MPI_Datatype type);

/* Commits a new datatype. */
MPI_Datatype commit_type(MPI_Datatype type);
MPI_Datatype make_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent);
MPI_Datatype make_contiguous(int count, MPI_Datatype item);
MPI_Datatype make_vector(int count, int block, int stride, MPI_Datatype item);
/* A portable type of `slots` blocks of `block` items, of which only index `slot` is visible. */
MPI_Datatype make_slot_type(MPI_Datatype item, int block, int slot, int slots);

/* Where the first `count` ints of make_slot_type(MPI_INT, ...), or of set_interleaved_view(), lie
 * in the file. */
int *get_slot_indices(int count, int block, int slot, int slots);
int *get_local_indices(int count, int block);

#endif
