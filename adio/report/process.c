/* process.c - the process that writes a record, and the I/O library that calls Brio. */
#include "adio/report/process.h"
#include "adio/base/clock.h"
#include "adio/report/launcher.h"
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* The library at the highest layer comes first: h5py and netCDF call HDF5, and netCDF PnetCDF. */
static const struct {
    const char *name, *path_substring;
} libraries[] = {{"h5py", "/h5py/"},
                 {"netCDF", "/libnetcdf"},
                 {"PnetCDF", "/libpnetcdf"},
                 {"HDF5", "/libhdf5"},
                 {"ADIOS2", "/libadios2"}};
enum { LIBRARY_COUNT = sizeof libraries / sizeof *libraries };

static uint64_t load_time_ns, load_unix_time_us;
static atomic_int process_rank, process_count, total_open_count, open_file_count;
static char job_id[LAUNCHER_ID_SIZE];
static pid_t load_pid;

__attribute__((constructor)) static void record_load_time(void)
{
    load_pid = getpid();
    load_time_ns = clock_nanoseconds();
    load_unix_time_us = clock_read(CLOCK_REALTIME) / NS_PER_MICROSECOND;
}

bool process_is_forked_child(void)
{
    return getpid() != load_pid;
}

uint64_t process_get_unix_time_us(uint64_t nanoseconds)
{
    return load_unix_time_us + (nanoseconds > load_time_ns ? nanoseconds - load_time_ns : 0) / 1000;
}

static void find_job_id(void)
{
    launcher_get_job_id(job_id);
}

const char *process_get_job_id(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, find_job_id);
    return job_id;
}

void process_record_open(int world_rank, int world_size)
{
    (void)process_get_job_id(); /* while the launcher's socket is open */
    process_rank = world_rank;
    process_count = world_size;
    total_open_count++;
}

int process_count_files(int change)
{
    return atomic_fetch_add(&open_file_count, change) + change;
}

int process_get_world_rank(void)
{
    return process_rank;
}

int process_get_world_size(void)
{
    return process_count;
}

void process_print_job(struct json *json)
{
    json_begin(json, "job", '{');
    json_add_string(json, "id", job_id);
    json_add_string(json, "program", program_invocation_name);
    json_add_number(json, "ranks", (uint64_t)process_count);
    json_add_number(json, "rank", (uint64_t)process_rank);
    json_add_number(json, "started", load_unix_time_us);
    json_add_number(json, "ended", 0);
    fprintf(json->out, "%*s", PROCESS_ENDED_WIDTH - 1, "");
    json_end(json, '}');
}

struct search {
    void **frames; /* NULL finds every library that is loaded */
    int depth;
    unsigned library_mask; /* a bit for each of `libraries` */
};

static bool contains_frame(const struct dl_phdr_info *object, const struct search *search)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        for (int frame = 0; segment->p_type == PT_LOAD && frame < search->depth; frame++)
            if ((uintptr_t)search->frames[frame] - start < segment->p_memsz)
                return true;
    }
    return false;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *state)
{
    struct search *search = state;
    (void)size;
    for (int i = 0; i < LIBRARY_COUNT; i++)
        if (strstr(object->dlpi_name, libraries[i].path_substring) &&
            (!search->frames || contains_frame(object, search)))
            search->library_mask |= 1U << i;
    return 0;
}

static unsigned find_libraries(void **frames, int depth)
{
    struct search search = {frames, depth, 0};
    (void)dl_iterate_phdr(visit_object, &search);
    return search.library_mask;
}

/* A loaded library need not be the caller: the application may open some files itself. */
const char *process_find_calling_library(void)
{
    void *frames[40];
    unsigned library_mask = find_libraries(NULL, 0);
    if (library_mask)
        library_mask = find_libraries(frames, backtrace(frames, sizeof frames / sizeof *frames));
    return library_mask ? libraries[__builtin_ctz(library_mask)].name : NULL;
}

void process_print_no_record(FILE *out)
{
    unsigned loaded = find_libraries(NULL, 0);
    struct json json = {.out = out};
    fprintf(out, "{\"no_record\":{\"rank\":%d,\"opened\":%d,\"libraries\":{", process_rank,
            total_open_count);
    for (int i = 0; i < LIBRARY_COUNT; i++)
        if (loaded & 1U << i)
            json_add_boolean(&json, libraries[i].name, true);
    fputs("}}}\n", out);
}
