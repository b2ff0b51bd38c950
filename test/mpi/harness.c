#include "test/mpi/harness.h"
#include "brio.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int rank, ranks;

static char context[1024], detail[512];
static char common_hints[2048];

void set_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    detail[0] = '\0';
}

void set_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
}

static _Noreturn void report_and_exit(const char *const *parts, int count)
{
    char line[4096];
    size_t used = 0;
    for (int i = 0; i < count; i++)
        for (const char *c = parts[i]; *c && used < sizeof line - 1; c++)
            line[used++] = *c;
    line[used++] = '\n';
    if (write(STDERR_FILENO, line, used) > 0)
        (void)sleep(1); /* the launcher must forward the line before it kills the job */
    _exit(1);
}

static void report_signal(int signal_number)
{
    const char *parts[] = {"FAIL: ", context, ": ",
                           detail,   ": ",    signal_number == SIGALRM ? "hangs" : "crashed"};
    report_and_exit(parts, LENGTH(parts));
}

void set_deadline(unsigned seconds)
{
    struct sigaction action = {.sa_handler = report_signal};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGBUS, &action, NULL) == 0);
#endif
    (void)alarm(seconds);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char location[256];
    char message[2048];
    const char *slash = strrchr(file, '/');
    (void)snprintf(location, sizeof location, ": rank %d, %s:%d: ", rank, slash ? slash + 1 : file,
                   line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *parts[] = {"FAIL: ", context, *detail ? ": " : "", detail, location, message};
    report_and_exit(parts, LENGTH(parts));
}

void check_equal(const char *file, int line, const char *expression, int64_t expected,
                 int64_t actual)
{
    if (expected != actual)
        fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, expression, actual, expected);
}

void check_class(const char *file, int line, const char *expression, int expected, int code)
{
    if (code != expected)
        fail_at(file, line, "%s gave class %d, not %d (last error: %s)", expression, code, expected,
                brio_last_error());
}

void check_bytes(const char *file, int line, const void *expected, const void *actual, size_t size)
{
    const unsigned char *expected_bytes = expected;
    const unsigned char *actual_bytes = actual;
    if (size == 0 || memcmp(expected_bytes, actual_bytes, size) == 0)
        return;
    size_t offset = 0;
    while (expected_bytes[offset] == actual_bytes[offset])
        offset++;
    fail_at(file, line, "byte %zu of %zu is 0x%02x, not 0x%02x", offset, size, actual_bytes[offset],
            expected_bytes[offset]);
}

void check_text(const char *file, int line, const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_at(file, line, "\"%s\" does not contain \"%s\"", text, part);
}

void *allocate(int64_t size)
{
    void *memory = calloc(size > 0 ? (size_t)size : 1, 1);
    CHECK(memory != NULL);
    return memory;
}

void *reallocate(void *memory, int64_t size)
{
    void *resized = realloc(memory, size > 0 ? (size_t)size : 1);
    CHECK(resized != NULL);
    return resized;
}

unsigned char get_pattern_byte(int64_t offset, int salt)
{
    uint64_t mixed = ((uint64_t)offset * 0x9e3779b97f4a7c15U) >> 40;
    return (unsigned char)(1 + (mixed + (uint64_t)salt) % 251);
}

unsigned char *new_pattern(int64_t size, int salt)
{
    unsigned char *bytes = allocate(size);
    for (int64_t i = 0; i < size; i++)
        bytes[i] = get_pattern_byte(i, salt);
    return bytes;
}

static int open_or_fail(const char *name, int flags)
{
    int descriptor = open(name, flags | O_CLOEXEC, 0600);
    if (descriptor < 0)
        FAIL("cannot open %s: %s", name, strerror(errno));
    return descriptor;
}

void put_file(const char *name, const void *bytes, int64_t size)
{
    /* Not O_TRUNC, after which ext4 writes the file to the disk when it is closed. */
    int descriptor = open_or_fail(name, O_WRONLY | O_CREAT);
    EQUAL(size, pwrite(descriptor, bytes, (size_t)size, 0));
    EQUAL(0, ftruncate(descriptor, size));
    EQUAL(0, close(descriptor));
}

void get_file(const char *name, int64_t offset, void *bytes, int64_t size)
{
    int descriptor = open_or_fail(name, O_RDONLY);
    EQUAL(size, pread(descriptor, bytes, (size_t)size, offset));
    EQUAL(0, close(descriptor));
}

int64_t file_size(const char *name)
{
    struct stat status;
    if (stat(name, &status) != 0)
        FAIL("cannot stat %s: %s", name, strerror(errno));
    return status.st_size;
}

bool file_exists(const char *name)
{
    struct stat status;
    return lstat(name, &status) == 0;
}

void check_file(const char *file, int line, const char *name, const void *bytes, int64_t size)
{
    check_equal(file, line, "the file's size", size, file_size(name));
    void *found = allocate(size);
    get_file(name, 0, found, size);
    check_bytes(file, line, bytes, found, (size_t)size);
    free(found);
}

int count_entries(const char *directory)
{
    DIR *stream = opendir(directory);
    CHECK(stream != NULL);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(stream));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    EQUAL(0, closedir(stream));
    return count;
}

static int remove_entry(const char *name, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type;
    return walk->level > 0 ? remove(name) : 0;
}

void remove_entries(const char *directory)
{
    EQUAL(0, nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT));
}

double get_time_seconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void wait_with_yield(MPI_Request *request)
{
    for (int done = 0;; (void)sched_yield()) {
        OK(MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done)
            return;
    }
}

void barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    wait_with_yield(&request);
}

int64_t reduce(int64_t value, MPI_Op operation)
{
    int64_t result;
    MPI_Request request;
    MPI_Iallreduce(&value, &result, 1, MPI_INT64_T, operation, MPI_COMM_WORLD, &request);
    wait_with_yield(&request);
    return result;
}

void add_common_hint(const char *pair)
{
    size_t used = strlen(common_hints);
    (void)snprintf(common_hints + used, sizeof common_hints - used, " %s", pair);
}

MPI_Info make_hints(const char *pairs)
{
    char text[2 * sizeof common_hints];
    (void)snprintf(text, sizeof text, "%s %s", pairs, common_hints);
    MPI_Info info;
    MPI_Info_create(&info);
    char *rest = text;
    for (char *key; (key = strtok_r(rest, " ", &rest));) {
        char *equals = strchr(key, '=');
        if (!equals)
            FAIL("the hint %s is not of the form KEY=VALUE", key);
        *equals = '\0';
        MPI_Info_set(info, key, equals + 1);
    }
    return info;
}

const char *get_hint_value(MPI_File file, const char *key)
{
    static _Thread_local char value[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;
    int found;
    OK(MPI_File_get_info(file, &info));
#ifdef HAVE_MPI_LARGE_COUNT
    MPI_Info_get_string(info, key, &(int){MPI_MAX_INFO_VAL}, value, &found);
#else
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
#endif
    MPI_Info_free(&info);
    return found ? value : "";
}

int try_open(MPI_Comm comm, const char *name, int amode, const char *hints, MPI_File *file)
{
    MPI_Info info = make_hints(hints);
    int code = MPI_File_open(comm, name, amode, info, file);
    MPI_Info_free(&info);
    return code;
}

MPI_File open_file(MPI_Comm comm, const char *name, int amode, const char *hints)
{
    MPI_File file;
    OK(try_open(comm, name, amode, hints, &file));
    CONTAINS(get_hint_value(file, "brio_version"), BRIO_VERSION);
    return file;
}

void close_file(MPI_File *file)
{
    OK(MPI_File_close(file));
    CHECK(*file == MPI_FILE_NULL);
}

void sync_barrier_sync(MPI_File file)
{
    OK(MPI_File_sync(file));
    barrier();
    OK(MPI_File_sync(file));
}

MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

int try_set_interleaved_view(MPI_File file, int extent_size, int slot, int slots,
                             const char *datarep)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(1, (int[]){extent_size * slots}, &extent_size,
                             (int[]){extent_size * slot}, MPI_ORDER_C, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    int code = MPI_File_set_view(file, 0, MPI_BYTE, type, datarep, MPI_INFO_NULL);
    MPI_Type_free(&type);
    return code;
}

void interleaved_view(MPI_File file, int extent_size, int slot, int slots)
{
    OK(try_set_interleaved_view(file, extent_size, slot, slots, "native"));
}

unsigned char *extract_interleaved(const unsigned char *file_data, int64_t size, int extent_size,
                                   int slot, int slots)
{
    unsigned char *part = allocate(size / slots + extent_size);
    int64_t used = 0;
    for (int64_t offset = (int64_t)slot * extent_size; offset + extent_size <= size;
         offset += (int64_t)slots * extent_size) {
        memcpy(part + used, file_data + offset, (size_t)extent_size);
        used += extent_size;
    }
    return part;
}

int64_t get_byte_count(const MPI_Status *status)
{
    MPI_Count bytes;
#ifdef HAVE_MPI_LARGE_COUNT
    MPI_Get_count_c(status, MPI_BYTE, &bytes);
#else
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
#endif
    return bytes;
}

MPI_Offset get_individual_position(MPI_File file)
{
    MPI_Offset position;
    OK(MPI_File_get_position(file, &position));
    return position;
}

MPI_Offset get_shared_position(MPI_File file)
{
    MPI_Offset position;
    OK(MPI_File_get_position_shared(file, &position));
    return position;
}
