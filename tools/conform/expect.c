/* expect.c - comparisons that fail the running check with the expected and the actual value. */
#include "tools/conform/expect.h"
#include "tools/conform/check.h"
#include "tools/conform/scratch.h"
#include <errno.h>
#include <mpi.h>
#include <string.h>

#define NAMED(class)  \
    {                 \
        class, #class \
    }
static const struct {
    int class;
    const char *name;
} class_names[] = {
    NAMED(MPI_SUCCESS),
    NAMED(MPI_ERR_ACCESS),
    NAMED(MPI_ERR_AMODE),
    NAMED(MPI_ERR_ARG),
    NAMED(MPI_ERR_BAD_FILE),
    NAMED(MPI_ERR_CONVERSION),
    NAMED(MPI_ERR_COUNT),
    NAMED(MPI_ERR_DUP_DATAREP),
    NAMED(MPI_ERR_FILE),
    NAMED(MPI_ERR_FILE_EXISTS),
    NAMED(MPI_ERR_FILE_IN_USE),
    NAMED(MPI_ERR_INTERN),
    NAMED(MPI_ERR_IO),
    NAMED(MPI_ERR_NO_MEM),
    NAMED(MPI_ERR_NO_SPACE),
    NAMED(MPI_ERR_NO_SUCH_FILE),
    NAMED(MPI_ERR_NOT_SAME),
    NAMED(MPI_ERR_OTHER),
    NAMED(MPI_ERR_QUOTA),
    NAMED(MPI_ERR_READ_ONLY),
    NAMED(MPI_ERR_TYPE),
    NAMED(MPI_ERR_UNSUPPORTED_DATAREP),
    NAMED(MPI_ERR_UNSUPPORTED_OPERATION),
};

static int get_error_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &class);
    return class;
}

static const char *get_class_name(int class)
{
    for (int i = 0; i < LENGTH(class_names); i++)
        if (class_names[i].class == class)
            return class_names[i].name;
    return scratch_printf("error class %d", class);
}

static const char *describe_error(int code)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (code == MPI_SUCCESS)
        return get_class_name(code);
    MPI_Error_string(code, message, &length);
    return scratch_printf("%s (%s)", get_class_name(get_error_class(code)), message);
}

void expect_success(const char *call, int code)
{
    if (code != MPI_SUCCESS)
        fail("%.*s: expected MPI_SUCCESS, got %s", (int)strcspn(call, "("), call,
             describe_error(code));
}

bool expect_posix(const char *source_text, bool condition)
{
    if (!condition)
        fail("expected %s, got: %s", source_text, strerror(errno));
    return condition;
}

void expect_either_class(const char *label, int class, int other_class, int code)
{
    if (get_error_class(code) != other_class)
        expect_class(label, class, code);
}

void expect_class(const char *label, int class, int code)
{
    if (get_error_class(code) != class)
        fail("%s: expected %s, got %s", label, get_class_name(class), describe_error(code));
}

void expect_error(const char *label, int code)
{
    if (code == MPI_SUCCESS)
        fail("%s: expected an error, got MPI_SUCCESS", label);
}

void expect_equal(const char *label, long long expected, long long actual)
{
    if (expected != actual)
        fail("%s: expected %lld, got %lld", label, expected, actual);
}

void expect_true(const char *label, bool condition)
{
    if (!condition)
        fail("%s: expected true, got false", label);
}

void expect_text(const char *label, const char *expected, const char *actual)
{
    if (strcmp(expected, actual) != 0)
        fail("%s: expected '%s', got '%s'", label, expected, actual);
}

size_t find_first_difference(const void *first, const void *second, size_t size)
{
    const unsigned char *left = first, *right = second;
    size_t index = 0;
    if (memcmp(first, second, size) == 0)
        return size;
    while (left[index] == right[index])
        index++;
    return index;
}

void expect_ints(const char *label, const int *expected, const int *actual, int count)
{
    size_t index =
        find_first_difference(expected, actual, (size_t)count * sizeof(int)) / sizeof(int);
    if (index < (size_t)count)
        fail("%s, int %zu: expected %d, got %d", label, index, expected[index], actual[index]);
}

void expect_bytes(const char *label, const void *expected, const void *actual, size_t size)
{
    const unsigned char *expected_bytes = expected, *actual_bytes = actual;
    size_t index = find_first_difference(expected, actual, size);
    if (index < size)
        fail("%s, byte %zu: expected 0x%02x, got 0x%02x", label, index, expected_bytes[index],
             actual_bytes[index]);
}
