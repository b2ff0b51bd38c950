/*
 * harness.h - shared by the MPI tests: assertions, hints, and file access without MPI-IO.
 *
 * A failed assertion prints one line and ends the job, since the other ranks would hang.
 */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define KIB ((int64_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define NEW_FILE (MPI_MODE_CREATE | MPI_MODE_RDWR)

extern int rank, ranks;

/* harness.h ---- Assertions ---- */

/* These set the text that the message of a failure or a hang begins with. */
__attribute__((format(printf, 1, 2))) void set_context(const char *format, ...);
__attribute__((format(printf, 1, 2))) void set_detail(const char *format, ...);
/* Fails the test if it is still running after `seconds`. */
void set_deadline(unsigned seconds);

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line,
                                                             const char *format, ...);
void check_equal(const char *file, int line, const char *expression, int64_t expected,
                 int64_t actual);
void check_class(const char *file, int line, const char *expression, int expected, int code);
void check_bytes(const char *file, int line, const void *expected, const void *actual, size_t size);
void check_text(const char *file, int line, const char *text, const char *part);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define EQUAL(expected, actual) \
    check_equal(__FILE__, __LINE__, #actual, (int64_t)(expected), (int64_t)(actual))
#define CLASS(expected, call) check_class(__FILE__, __LINE__, #call, expected, call)
#define OK(call) CLASS(MPI_SUCCESS, call)
#define SAME_BYTES(expected, actual, size) \
    check_bytes(__FILE__, __LINE__, expected, actual, (size_t)(size))
#define CONTAINS(text, part) check_text(__FILE__, __LINE__, text, part)

/* ---- Memory and files, by POSIX calls ---- */

/* Zeroed memory; never NULL. */
void *allocate(int64_t size);
void *reallocate(void *memory, int64_t size);

/* Never zero, and never the same for two salts below 251 at one offset. */
unsigned char get_pattern_byte(int64_t offset, int salt);
unsigned char *new_pattern(int64_t size, int salt);

void put_file(const char *name, const void *bytes, int64_t size);
void get_file(const char *name, int64_t offset, void *bytes, int64_t size);
int64_t file_size(const char *name);
bool file_exists(const char *name);
void check_file(const char *file, int line, const char *name, const void *bytes, int64_t size);
#define FILE_EQUALS(name, bytes, size) check_file(__FILE__, __LINE__, name, bytes, size)

int count_entries(const char *directory);
void remove_entries(const char *directory);
double get_time_seconds(void);

/* ---- MPI ---- */

/* Yields the CPU while it waits, which MPICH's barrier does not. */
void barrier(void);
void wait_with_yield(MPI_Request *request);
int64_t reduce(int64_t value, MPI_Op operation);

/* Registers a "key=value" that make_hints adds to every set of hints. */
void add_common_hint(const char *pair);
/* From "key=value key=value". The common hints override these. */
MPI_Info make_hints(const char *pairs);
/* Returns the value that `file` reports for `key`, or "". Valid until the thread's next call. */
const char *get_hint_value(MPI_File file, const char *key);

int try_open(MPI_Comm comm, const char *name, int amode, const char *hints, MPI_File *file);
/* Also checks that it was Brio that opened the file. */
MPI_File open_file(MPI_Comm comm, const char *name, int amode, const char *hints);
void close_file(MPI_File *file);
void sync_barrier_sync(MPI_File file);

MPI_Datatype committed(MPI_Datatype type);
/* Sets a view of bytes that selects extent `slot` of every `slots`. */
int try_set_interleaved_view(MPI_File file, int extent_size, int slot, int slots,
                             const char *datarep);
void interleaved_view(MPI_File file, int extent_size, int slot, int slots);
/* Returns the bytes of `file_data` that such a view selects, packed. */
unsigned char *extract_interleaved(const unsigned char *file_data, int64_t size, int extent_size,
                                   int slot, int slots);

int64_t get_byte_count(const MPI_Status *status);
MPI_Offset get_individual_position(MPI_File file);
MPI_Offset get_shared_position(MPI_File file);

#endif
