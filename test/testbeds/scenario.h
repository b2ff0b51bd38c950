/*
 * scenario.h - checks that need a testbed's special conditions, written like those of brio-conform.
 *
 *   scenario SUITE DIR DRIVER...    runs one suite's checks through each driver
 */
#ifndef TESTBEDS_SCENARIO_H
#define TESTBEDS_SCENARIO_H

#include "tools/conform/check.h"
#include "tools/conform/expect.h"
#include "tools/conform/job.h"
#include "tools/conform/scratch.h"
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCENARIO(name, function) \
    {                            \
        name, .run = (function)  \
    }
#define NEW_FILE (MPI_MODE_CREATE | MPI_MODE_RDWR)

extern const struct check unshared_checks[], shared_checks[], cache_checks[], full_disk_checks[],
    flush_checks[], lock_checks[], mount_checks[], connect_checks[], lustre_checks[],
    growth_checks[], own_write_checks[];

/* The driver under test, or "automatic". */
extern const char *driver;

/* A name in the running check's directory, which every node has and which starts empty. */
char *get_path(const char *name);

/* The names in that directory as this node sees it, sorted, each followed by a space. */
const char *list_directory(void);

/* Collective. `hint` is a key to set to "true", or NULL. */
int try_open(const char *name, int amode, const char *hint, MPI_File *file);
MPI_File open_or_fail(const char *name, int amode, const char *hint);

/* Collective: a view of ints that the ranks own cyclically. Returns this rank's first indices. */
int *set_interleaved_view(MPI_File file, int count);

/* By POSIX calls on this node: the file is given, or must contain, the ints 0 to count - 1. */
void store_sequence(const char *name, int count);
void expect_sequence(const char *name, int count);

#endif
