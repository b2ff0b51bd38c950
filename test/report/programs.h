/* programs.h - for each check of brio report, a program that must trigger it. */
#ifndef TEST_REPORT_PROGRAMS_H
#define TEST_REPORT_PROGRAMS_H

#include "test/mpi/harness.h"

struct program {
    const char *check;
    void (*run)(bool fixed); /* fixed: with the check's fix applied */
};

/* Each list ends with a program that has no name. */
extern const struct program call_programs[], rank_programs[], file_programs[], hint_programs[];

enum { BUFFER_SIZE = 16 << 20 };

extern char buffer[BUFFER_SIZE];
extern int scale; /* multiplies the number of calls, for measurements */

/* The file "data" on all ranks. */
MPI_File open_data(int amode, const char *hints);

/* The same, read-only, and `size` bytes long. */
MPI_File open_input(int64_t size, const char *hints);

void write_at(MPI_File file, int64_t offset, int64_t size);
void read_at(MPI_File file, int64_t offset, int64_t size);
void write_at_all(MPI_File file, int64_t offset, int64_t size);
void read_at_all(MPI_File file, int64_t offset, int64_t size);

#endif
