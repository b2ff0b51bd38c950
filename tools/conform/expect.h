/* expect.h - comparisons that fail the running check with the expected and the actual value. */
#ifndef CONFORM_EXPECT_H
#define CONFORM_EXPECT_H

#include <stdbool.h>
#include <stddef.h>

/* An MPI call that must succeed; a POSIX condition that must hold, or errno says why not. */
#define OK(call) expect_success(#call, call)
#define POSIX(condition) expect_posix(#condition, condition)

void expect_success(const char *call, int code);
bool expect_posix(const char *source_text, bool condition);
void expect_class(const char *label, int class, int code);
void expect_either_class(const char *label, int class, int other_class, int code);
void expect_error(const char *label, int code);
void expect_equal(const char *label, long long expected, long long actual);
void expect_true(const char *label, bool condition);
void expect_text(const char *label, const char *expected, const char *actual);
void expect_ints(const char *label, const int *expected, const int *actual, int count);
void expect_bytes(const char *label, const void *expected, const void *actual, size_t size);

/* The index of the first byte that differs, or `size`. */
size_t find_first_difference(const void *first, const void *second, size_t size);

#endif
