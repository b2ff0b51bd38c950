/* checks.h - what the tests on the mock share. */
#ifndef TEST_DRIVERS_CHECKS_H
#define TEST_DRIVERS_CHECKS_H

#include "test/drivers/mock/state.h"
#include "test/mpi/harness.h"

/* Runs a test, unless ONLY_TEST in the environment names another. */
#define RUN(test) (is_test_selected(#test) ? (set_context(#test), (test)()) : (void)0)
bool is_test_selected(const char *name);

/* Starts MPI, in the mock's top directory. */
void start_on_mock(void);

void check_hint(const char *source, int line, MPI_File file, const char *key, const char *expected);
#define HINT(file, key, expected) check_hint(__FILE__, __LINE__, file, key, expected)

/* A copy of what the servers know of a file. It lasts until the next call. */
const struct state *get_state(const char *name);

/* Makes a file's or a directory's lustre.lov these bytes, in hexadecimal with any blanks. */
void set_layout_bytes(const char *name, const char *hexadecimal);

/* Collective: makes a Lustre directory with that default layout. */
void make_directory_with_layout(const char *name, const char *hexadecimal);

/* Parts of lustre.lov, in hexadecimal. */
#define ZEROS_8 "0000000000000000"
#define ID ZEROS_8 ZEROS_8
#define STRIPED "01000000"
#define OVERSTRIPED "01020000"
#define PLAIN(pattern, rest) "d00bd10b" pattern ID rest
#define PART(flags, start, end, offset) "01000000" flags start end offset ID "00000000"

/* lfs setstripe -E 1M -L mdt -E -1 -c 2 -S 128K */
#define DATA_ON_MDT                                                                         \
    "d00bd60b c0000000 00000000 0000 0200" ID PART("00000000", ZEROS_8, "0000100000000000", \
                                                   "80000000")                              \
        PART("00000000", "0000100000000000", "ffffffffffffffff", "a0000000")                \
            PLAIN("00010000", "00001000 0000 ffff") PLAIN(STRIPED, "00000200 0200 ffff")

/* Checks a node's requests, one "NAME HEXADECIMAL" a line. Blanks do not count. */
void check_requests(const char *source, int line, const char *name, int node, const char *expected);
#define REQUESTS(name, node, expected) check_requests(__FILE__, __LINE__, name, node, expected)

/* Collective: the ranks write `size` bytes in turns of `extent` bytes, in one call, and close. */
void write_interleaved(MPI_File file, int64_t size, int extent_size);
void check_interleaved(const char *name, int64_t size);

#endif
