/* checks.c - what the tests on the mock share. */
#include "test/drivers/checks.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SALT = 7 };

void start_on_mock(void)
{
    const char *top = getenv("MOCK");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(top && chdir(top) == 0);
}

bool is_test_selected(const char *name)
{
    const char *selected = getenv("ONLY_TEST");
    return !selected || strcmp(selected, name) == 0;
}

void check_hint(const char *source, int line, MPI_File file, const char *key, const char *expected)
{
    const char *value = get_hint_value(file, key);
    if (strcmp(value, expected) != 0)
        fail_at(source, line, "%s is \"%s\", not \"%s\"", key, value, expected);
}

static struct state *load_state(const char *name)
{
    int fd = open(name, O_PATH);
    CHECK(fd >= 0);
    struct state *state = state_acquire(fd);
    close(fd);
    return state;
}

const struct state *get_state(const char *name)
{
    static struct state copy;
    struct state *state = load_state(name);
    copy = *state;
    state_release(state);
    return &copy;
}

/* Copies up to the end of a text, or of its first line, without blanks. */
static char *remove_blanks(char *to, const char *text, bool one_line)
{
    for (; *text; text++) {
        if (*text != ' ')
            *to++ = *text;
        if (*text == '\n' && one_line)
            break;
    }
    *to = '\0';
    return to;
}

void set_layout_bytes(const char *name, const char *hexadecimal)
{
    char *digits = allocate((int64_t)strlen(hexadecimal) + 1);
    struct state *state = load_state(name);
    state->layout_size = (size_t)(remove_blanks(digits, hexadecimal, false) - digits) / 2;
    for (size_t i = 0; i < state->layout_size; i++)
        state->layout[i] =
            (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    state_release(state);
    free(digits);
}

void make_directory_with_layout(const char *name, const char *hexadecimal)
{
    if (rank == 0) {
        CHECK(mkdir(name, 0700) == 0);
        set_layout_bytes(name, hexadecimal);
    }
    barrier();
}

void check_requests(const char *source, int line, const char *name, int node, const char *expected)
{
    const struct state *state = get_state(name);
    char *found = allocate(sizeof state->log), *end = found;
    char *requested = allocate((int64_t)strlen(expected) + 1);
    for (char *at = (char *)state->log; *at; at = strchr(at, '\n') + 1)
        if (strtol(at, &at, 10) == node)
            end = remove_blanks(end, at, true);
    remove_blanks(requested, expected, false);
    if (strcmp(found, requested) != 0)
        fail_at(source, line, "the requests for %s are\n%.600s\nand not\n%s", name, found,
                requested);
    free(found);
    free(requested);
}

void write_interleaved(MPI_File file, int64_t size, int extent_size)
{
    MPI_Group group;
    int slot, slots;
    OK(MPI_File_get_group(file, &group));
    MPI_Group_rank(group, &slot);
    MPI_Group_size(group, &slots);
    MPI_Group_free(&group);
    EQUAL(0, size % ((int64_t)extent_size * slots));
    unsigned char *whole = new_pattern(size, SALT);
    unsigned char *part = extract_interleaved(whole, size, extent_size, slot, slots);
    interleaved_view(file, extent_size, slot, slots);
    OK(MPI_File_write_all(file, part, (int)(size / slots), MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    free(whole);
    free(part);
}

void check_interleaved(const char *name, int64_t size)
{
    unsigned char *whole = new_pattern(size, SALT);
    FILE_EQUALS(name, whole, size);
    free(whole);
}
