/*
 * measure.c - time the MPI-IO calls of either implementation, without MPI's prototypes.
 *
 * An entry's name gives the positions of its arguments. A Wait or Test call counts as I/O if one of
 * its requests is a file's.
 */
#include "mpi-io/mpi_library/selector/measure.h"
#include "adio/base/clock.h"
#include "adio/base/disable.h"
#include "adio/base/launcher_rank.h"
#include "adio/base/text.h"
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum call_trait {
    CALL_FILE = 1 << 0,
    CALL_OPEN = 1 << 1,
    CALL_CLOSE = 1 << 2,
    CALL_READ = 1 << 3,
    CALL_WRITE = 1 << 4,
    CALL_HAS_OFFSET = 1 << 5,
    CALL_LARGE_COUNT = 1 << 6,
    CALL_NONBLOCKING = 1 << 7,
    CALL_COMPLETION = 1 << 8,
    CALL_REQUEST_ARRAY = 1 << 9,
    CALL_REQUEST_VALUE = 1 << 10,
    CALL_FINALIZE = 1 << 11,
    CALL_FORTRAN = 1 << 12 /* only its time is known, unless it reaches a C entry */
};

/* Maps a file handle or a request to its file. */
struct handle_mapping {
    word handle;
    struct measured_file *file;
};

static _Atomic(const char *) output_directory; /* NULL unless this process is measured */
static struct {
    pid_t pid;
    uint64_t start_ns;
    bool has_int_handles;
    int read_only_mode;
    int (*get_type_size)(word type, long long *size);
} process;

/* The sum of all intervals' ends minus their beginnings, counting only the outermost. */
static _Atomic uint64_t io_ns;
static atomic_int active_interval_count;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the files and the trees */
static struct measured_file *files;
static void *files_by_path, *files_by_handle, *files_by_request;
static atomic_long pending_request_count;

/* An implementation may call its own entries, and a Fortran or profiling layer does. */
static _Thread_local bool is_in_measured_call;

void brio_mark_io_interval(bool is_beginning)
{
    if (!output_directory)
        return;
    if (is_beginning && active_interval_count++ == 0)
        io_ns -= clock_nanoseconds();
    else if (!is_beginning && --active_interval_count == 0)
        io_ns += clock_nanoseconds();
}

static int compare_handles(const void *left, const void *right)
{
    word a = *(const word *)left, b = *(const word *)right;
    return (a > b) - (a < b);
}

static struct measured_file *find_file(void **tree, word handle)
{
    struct handle_mapping **node = tfind(&handle, tree, compare_handles);
    return node ? (*node)->file : NULL;
}

static void remove_mapping(void **tree, word handle)
{
    struct handle_mapping **node = tfind(&handle, tree, compare_handles);
    struct handle_mapping *mapping = node ? *node : NULL;
    if (mapping && tdelete(&handle, tree, compare_handles) && tree == &files_by_request)
        pending_request_count--;
    free(mapping);
}

static void add_mapping(void **tree, word handle, struct measured_file *file)
{
    struct handle_mapping *mapping = malloc(sizeof *mapping);
    remove_mapping(tree, handle);
    if (mapping)
        *mapping = (struct handle_mapping){handle, file};
    if (!mapping || !tsearch(mapping, tree, compare_handles))
        free(mapping);
    else if (tree == &files_by_request)
        pending_request_count++;
}

/* Drops a prefix such as "ufs:". The reader resolves links, to spare each rank those lookups. */
static char *make_absolute_path(const char *name)
{
    size_t prefix_length = strcspn(name, ":/");
    if (name[prefix_length] == ':' && access(name, F_OK) != 0)
        name += prefix_length + 1;
    char *directory = *name == '/' ? NULL : getcwd(NULL, 0), *path;
    if (asprintf(&path, "%s%s%s", directory ? directory : "", directory ? "/" : "", name) < 0)
        path = NULL;
    free(directory);
    return path;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct measured_file *)left)->path,
                  ((const struct measured_file *)right)->path);
}

/* Returns NULL if out of memory. */
static struct measured_file *find_or_add_file(const char *name)
{
    struct measured_file *file = calloc(1, sizeof *file);
    char *path = file ? file->path = make_absolute_path(name) : NULL;
    struct measured_file **node = path ? tsearch(file, &files_by_path, compare_paths) : NULL;
    if (node && *node == file) {
        file->totals.path_length = strlen(path);
        file->next = files;
        return files = file;
    }
    free(path);
    free(file);
    return node ? *node : NULL;
}

static word get_request(word array, int index)
{
    return process.has_int_handles ? ((const int *)array)[index] : ((const word *)array)[index];
}

/* `arguments` are MPI_File_open's: comm, filename, amode, info, fh. */
static struct measured_file *record_open(const word *arguments)
{
    struct measured_file *file = find_or_add_file((const char *)arguments[1]);
    if (!file)
        return NULL;
    file->totals.is_writable |= !(arguments[2] & process.read_only_mode);
    add_mapping(&files_by_handle, *(const word *)arguments[4], file);
    return file;
}

static word call_file_function(const struct entry_point *entry, const word *arguments)
{
    unsigned traits = entry->call_traits;
    const word *transfer = arguments + (traits & CALL_HAS_OFFSET ? 3 : 2); /* count, datatype */
    word handle = traits & CALL_CLOSE && arguments[0] ? *(const word *)arguments[0] : arguments[0];
    long long type_size = 0;

    uint64_t start_ns = clock_nanoseconds();
    word result = call_function(entry->measured_target, arguments);
    uint64_t duration_ns = clock_nanoseconds() - start_ns;
    bool has_succeeded = (int)result == 0;
    bool has_transferred = has_succeeded && traits & (CALL_READ | CALL_WRITE);
    word count = traits & CALL_LARGE_COUNT ? transfer[0] : (int)transfer[0];
    if (has_transferred && count > 0 && process.get_type_size(transfer[1], &type_size) != 0)
        type_size = 0;

    pthread_mutex_lock(&mutex);
    struct measured_file *file = !(traits & CALL_OPEN) ? find_file(&files_by_handle, handle)
                                 : has_succeeded       ? record_open(arguments)
                                                       : NULL;
    if (file)
        file->totals.io_ns += duration_ns;
    if (file && has_transferred) {
        file->totals.calls[!!(traits & CALL_WRITE)]++;
        file->totals.bytes[!!(traits & CALL_WRITE)] += (uint64_t)count * (uint64_t)type_size;
        if (traits & CALL_NONBLOCKING)
            add_mapping(&files_by_request, get_request(transfer[2], 0), file);
    }
    if (traits & CALL_CLOSE)
        remove_mapping(&files_by_handle, handle);
    pthread_mutex_unlock(&mutex);
    return result;
}

struct request_list {
    word array;
    int count;
};

/* Returns a copy of the requests if one of them is a file's, and that file; else NULL. */
static word *copy_file_requests(struct request_list list, struct measured_file **file)
{
    *file = NULL;
    pthread_mutex_lock(&mutex);
    for (int index = 0; list.array && index < list.count && !*file; index++)
        *file = find_file(&files_by_request, get_request(list.array, index));
    pthread_mutex_unlock(&mutex);
    word *copy = *file ? calloc((size_t)list.count, sizeof *copy) : NULL;
    for (int index = 0; copy && index < list.count; index++)
        copy[index] = get_request(list.array, index);
    return copy;
}

static word call_completion_function(const struct entry_point *entry, const word *arguments)
{
    int int_request = (int)arguments[0];
    struct request_list list = {arguments[0], 1};
    if (entry->call_traits & CALL_REQUEST_ARRAY)
        list = (struct request_list){arguments[1], (int)arguments[0]};
    else if (entry->call_traits & CALL_REQUEST_VALUE)
        list.array = process.has_int_handles ? (word)&int_request : (word)arguments;
    struct measured_file *file;
    word *requests = copy_file_requests(list, &file);
    if (!requests)
        return call_function(entry->measured_target, arguments);

    is_in_measured_call = true;
    brio_mark_io_interval(true);
    uint64_t start_ns = clock_nanoseconds();
    word result = call_function(entry->measured_target, arguments);
    uint64_t duration_ns = clock_nanoseconds() - start_ns;
    brio_mark_io_interval(false);
    is_in_measured_call = false;

    pthread_mutex_lock(&mutex);
    file->totals.io_ns += duration_ns;
    for (int index = 0; index < list.count; index++)
        if (get_request(list.array, index) != requests[index])
            remove_mapping(&files_by_request, requests[index]);
    pthread_mutex_unlock(&mutex);
    free(requests);
    return result;
}

/* A signal handler that calls exit may have interrupted the mutex's owner. */
static void write_measurement(bool is_exiting)
{
    static uint64_t written_io_ns = UINT64_MAX;
    if (!output_directory || getpid() != process.pid ||
        (is_exiting ? pthread_mutex_trylock(&mutex) : pthread_mutex_lock(&mutex)) != 0)
        return;
    uint64_t now_ns = clock_nanoseconds();
    int rank = launcher_get_rank(), size = launcher_get_size();
    struct process_measurement measurement = {.magic = MEASUREMENT_MAGIC,
                                              .rank_count = size < 0 ? 0 : (uint64_t)size,
                                              .rank = rank < 0 ? 0 : (uint64_t)rank,
                                              .is_on_brio = selector_uses_build(),
                                              .elapsed_ns = now_ns - process.start_ns,
                                              .io_ns =
                                                  io_ns + (active_interval_count ? now_ns : 0)};
    if (measurement.io_ns != written_io_ns)
        measure_write(output_directory, measurement, files);
    written_io_ns = measurement.io_ns;
    pthread_mutex_unlock(&mutex);
}

/* For the I/O of MPI_Finalize's callbacks, and for an application that does not finalize. */
__attribute__((destructor)) static void write_measurement_at_exit(void)
{
    write_measurement(true);
}

word measure_call(const struct entry_point *entry, const word *arguments)
{
    unsigned traits = entry->call_traits;
    if (traits & CALL_FINALIZE) /* before it, since rank 0 may exit as soon as it returns */
        write_measurement(false);
    if (is_in_measured_call || traits & CALL_FINALIZE ||
        (traits & CALL_COMPLETION && !pending_request_count))
        return call_function(entry->measured_target, arguments);
    if (traits & CALL_COMPLETION)
        return call_completion_function(entry, arguments);

    is_in_measured_call = !(traits & CALL_FORTRAN);
    brio_mark_io_interval(true);
    word result = traits & CALL_FORTRAN ? call_function(entry->measured_target, arguments)
                                        : call_file_function(entry, arguments);
    brio_mark_io_interval(false);
    is_in_measured_call = false;
    return result;
}

static bool has_suffix(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) && !strcmp(strchr(text, '\0') - strlen(suffix), suffix);
}

/* `operation` is the name without MPI_File_. */
static unsigned classify_file_call(const char *operation)
{
    if (strstr("c2f f2c toint fromint", operation) || strstr(operation, "errhandler"))
        return 0;
    bool is_nonblocking = *operation == 'i';
    unsigned direction = has_suffix(operation, "_end")                     ? 0
                         : has_prefix(operation + is_nonblocking, "read")  ? CALL_READ
                         : has_prefix(operation + is_nonblocking, "write") ? CALL_WRITE
                                                                           : 0;
    return CALL_FILE | direction | (is_nonblocking ? CALL_NONBLOCKING : 0) |
           (direction && strstr(operation, "_at") ? CALL_HAS_OFFSET : 0) |
           (has_suffix(operation, "_c") ? CALL_LARGE_COUNT : 0) |
           (strcmp(operation, "open") == 0 ? CALL_OPEN : 0) |
           (strcmp(operation, "close") == 0 ? CALL_CLOSE : 0);
}

/* Returns 0 for a call that is not measured. */
static unsigned classify_call(const char *name)
{
    name += *name == 'P';
    if (has_prefix(name, "MPI_File_"))
        return classify_file_call(name + strlen("MPI_File_"));
    if (has_suffix(name, "_f08ts_"))
        return CALL_FORTRAN;
    if (strcmp(name, "MPI_Finalize") == 0 || strcmp(name, "MPI_Session_finalize") == 0)
        return CALL_FINALIZE;
    if (!has_prefix(name, "MPI_Wait") && !has_prefix(name, "MPI_Test") &&
        !has_prefix(name, "MPI_Request_get_status"))
        return 0;
    if (has_suffix(name, "all") || has_suffix(name, "any") || has_suffix(name, "some"))
        return CALL_COMPLETION | CALL_REQUEST_ARRAY;
    return CALL_COMPLETION | (has_suffix(name, "status") ? CALL_REQUEST_VALUE : 0);
}

/* Like choose_build, takes no lock while it calls the loader. */
static bool start_measuring(void)
{
    struct mpi_library mpi;
    const char *directory = GET_FORWARDED_VARIABLE(MEASURE_VARIABLE);
    if (output_directory || !directory || !*directory || !find_mpi_library(&mpi) || !mpi.abi)
        return output_directory;
    void *get_type_size = dlsym(mpi.handle, "PMPI_Type_size_x");
    pthread_mutex_lock(&mutex);
    if (!output_directory && get_type_size) {
        process.pid = getpid();
        process.start_ns = clock_nanoseconds();
        process.has_int_handles = strcmp(mpi.abi, "mpich") == 0;
        process.read_only_mode = strcmp(mpi.abi, "abi") == 0 ? 16 : 2; /* MPI_MODE_RDONLY */
        process.get_type_size = (int (*)(word, long long *))get_type_size;
        output_directory = strdup(directory);
    }
    pthread_mutex_unlock(&mutex);
    return output_directory;
}

bool measure_attach(struct entry_point *entry, entry_function *target)
{
    unsigned traits = start_measuring() ? classify_call(entry->name) : 0;
    if (!traits)
        return false;
    __atomic_store_n(&entry->call_traits, traits, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->measured_target, target, __ATOMIC_RELEASE);
    return true;
}
