/* record.c - record a file's use for the report, and reduce the ranks' records to its rank 0. */
#include "adio/file/record.h"
#include "adio/base/signals.h"
#include "adio/cache/file_cache.h"
#include "adio/comm/wait.h"
#include "adio/report/process.h"
#include "adio/report/report.h"
#include "adio/runtime/termination.h"
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct usage) <= RECORD_SIZE, "struct usage must fit in one reduction");
_Static_assert(sizeof(struct usage_band) <= RECORD_SIZE,
               "struct usage_band must fit in one reduction");

enum { MIN_TIME_SHIFT = 16, MIN_OFFSET_SHIFT = 9 };

/* The files whose records are written if the process ends before it closes them. */
static struct mutex open_files_mutex = MUTEX_INITIALIZER(MUTEX_FILE_TABLE);
static struct adio_file *open_files;

static void add_open_file(struct adio_file *file);

static void parse_striping_unit(void *unit, const char *key, const char *value,
                                enum hint_source source)
{
    (void)source;
    if (strcmp(key, "striping_unit") == 0)
        *(uint64_t *)unit = strtoull(value, NULL, 10);
}

/* An application that uses only sessions has no MPI_COMM_WORLD: use the file's communicator. */
static void record_world_rank(const struct adio_file *file)
{
    int has_world = 0, finalized = 0, rank, size;
    if (PMPI_Initialized(&has_world) != MPI_SUCCESS || !has_world ||
        PMPI_Finalized(&finalized) != MPI_SUCCESS || finalized ||
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS ||
        PMPI_Comm_size(MPI_COMM_WORLD, &size) != MPI_SUCCESS || size < file->comm.context->size) {
        rank = file->comm.context->rank;
        size = file->comm.context->size;
    }
    process_record_open(rank, size);
}

void record_open(struct adio_file *file, uint64_t start_ns)
{
    struct stats *stats = &file->stats;
    if (!stats->timed)
        return;
    record_world_rank(file);
    struct profile *profile = stats->profile = calloc(1, sizeof *profile);
    if (!profile)
        return;
    stats->always_precise = file->hints.value[HINT_TIMING];
    profile->opened = start_ns;
    profile->time_shift = MIN_TIME_SHIFT;
    profile->offset_shift = MIN_OFFSET_SHIFT;
    file_visit_hints(file, parse_striping_unit, &profile->stripe); /* the effective value */
    profile->library = file->comm.context->rank == 0 ? process_find_calling_library() : NULL;
    if (file->amode & MPI_MODE_UNIQUE_OPEN)
        stats_record_feature(stats, FEATURE_UNIQUE_OPEN);
    if (storage_is_local(&file->storage))
        stats_record_feature(stats, FEATURE_LOCAL_FILESYSTEM);
    stats_count_operation((struct stats_timer){stats, start_ns, 0}, OPERATION_OPEN);
    profile->open_metadata_nanoseconds = profile->metadata_nanoseconds;
    if (report_is_enabled() && termination_prepare())
        add_open_file(file);
}

/* Prints the hints that were set explicitly, and those whose default depends on the filesystem. */
static void print_hint(void *json, const char *key, const char *value, enum hint_source source)
{
    if (source != SOURCE_DEFAULT || strncmp(key, "striping_", strlen("striping_")) == 0 ||
        strcmp(key, "brio_write_behind") == 0)
        json_add_string(json, key, value);
}

static void print_hints(struct json *json, void *file)
{
    file_visit_hints(file, print_hint, json);
}

static int count_bands(const struct comm_context *context)
{
    return context->size < MAX_BANDS ? context->size : MAX_BANDS;
}

static int get_band_index(const struct comm_context *context)
{
    return (int)((int64_t)context->rank * count_bands(context) / context->size);
}

static struct report_input make_report_input(struct adio_file *file, const struct profile *profile,
                                             const struct usage *usage)
{
    return (struct report_input){.name = file->storage.user_filename,
                                 .driver = file->storage.driver->name,
                                 .ignored_hints = file->hints.ignored,
                                 .ranks = file->comm.context->size,
                                 .nodes = file->comm.context->leaders.count,
                                 .aggregators = file->two_phase.file_aggregators.count,
                                 .usage = usage,
                                 .library = profile->library,
                                 .opened = profile->opened,
                                 .print_hints = print_hints,
                                 .file = file};
}

/* No reduction is possible, so each rank writes its own record, and brio report combines them. */
static void report_unclosed_file(struct adio_file *file, int signal_number)
{
    const struct comm_context *context = file->comm.context;
    const struct profile *profile = file->stats.profile;
    struct usage usage;
    struct usage_band band = {0};
    usage_get_for_rank(&usage, &file->stats, profile, process_get_world_rank());
    usage_get_rank_band(&band, &usage.sum, profile);
    struct unclosed_file unclosed = {file->storage.unique, context->rank, get_band_index(context),
                                     signal_number};
    struct report_input input = make_report_input(file, profile, &usage);
    input.unclosed = &unclosed;
    input.bands = &band;
    input.band_count = 1;
    report_write(&input);
}

/* A launcher kills the other ranks once one has ended, so this one leaves them time to write. */
static void report_open_files(int signal_number)
{
    struct poller delay = {.min_sleep_ns = NS_PER_SECOND / 2};
    mutex_lock(&open_files_mutex);
    for (struct adio_file *file = open_files; file; file = file->next_recorded_file)
        report_unclosed_file(file, signal_number);
    bool should_delay = (open_files || signal_number) && process_get_world_size() > 1;
    mutex_unlock(&open_files_mutex);
    if (should_delay)
        (void)poller_pause(&delay);
}

static void add_open_file(struct adio_file *file)
{
    bool sees_signal_calls = cache_intercept_libc();
    BLOCK_SIGNALS_IN_SCOPE();
    mutex_lock(&open_files_mutex);
    file->next_recorded_file = open_files;
    open_files = file;
    termination_set_callback(report_open_files);
    mutex_unlock(&open_files_mutex);
    if (sees_signal_calls) /* else the application could find Brio's handler in place of its own */
        fatal_signals_install();
}

/* The handlers remain while no file is open, since installing them takes 34 system calls. */
static void remove_open_file(const struct adio_file *file)
{
    BLOCK_SIGNALS_IN_SCOPE();
    mutex_lock(&open_files_mutex);
    struct adio_file **link = &open_files;
    while (*link && *link != file)
        link = &(*link)->next_recorded_file;
    if (*link)
        *link = file->next_recorded_file;
    mutex_unlock(&open_files_mutex);
}

/* One reduction for each band. Only a rank that passes `bands` stores the results. */
static void reduce_bands(struct adio_file *file, const struct rank_usage *local,
                         const struct profile *profile, struct usage_band *bands, int count,
                         struct error *error)
{
    for (int i = 0; i < count; i++) {
        struct usage_band band = {0};
        if (get_band_index(file->comm.context) == i)
            usage_get_rank_band(&band, local, profile);
        reduce_record(&file->comm, &band, sizeof band, usage_combine_bands, error);
        if (bands)
            bands[i] = band;
    }
}

static void combine_min(void *lower, const void *higher)
{
    if (*(const uint64_t *)higher < *(uint64_t *)lower)
        *(uint64_t *)lower = *(const uint64_t *)higher;
}

/*
 * An open waits for the last rank before it knows whether to measure time. But all ranks return
 * together, so a rank's wait time is its open time minus the minimum over the ranks.
 */
static void count_wait_in_open(struct adio_file *file, struct profile *profile, struct error *error)
{
    uint64_t local = profile->operations[OPERATION_OPEN].nanoseconds, min_open_ns = local;
    reduce_record(&file->comm, &min_open_ns, sizeof min_open_ns, combine_min, error);
    uint64_t wait_ns = local - min_open_ns;
    combine_min(&wait_ns, &profile->open_metadata_nanoseconds);
    profile->metadata_nanoseconds -= wait_ns;
    stats_add(&file->stats.counters.wait_nanoseconds, wait_ns);
}

static void reduce_and_report(struct adio_file *file, struct profile *profile)
{
    const struct comm_context *context = file->comm.context;
    struct error error = {.class = MPI_SUCCESS};
    struct usage usage;
    file->comm.stats = NULL; /* do not count the report's messages and wait time */
    count_wait_in_open(file, profile, &error);
    usage_get_for_rank(&usage, &file->stats, profile, process_get_world_rank());
    struct rank_usage local = usage.sum;
    reduce_record(&file->comm, &usage, sizeof usage, usage_combine, &error);
    profile_widen(profile, usage.time_shift, usage.offset_shift);

    int count = count_bands(context);
    struct usage_band *bands = context->rank == 0 ? calloc((size_t)count, sizeof *bands) : NULL;
    reduce_bands(file, &local, profile, bands, count, &error);
    if (context->rank == 0 && !error.class) {
        struct report_input input = make_report_input(file, profile, &usage);
        input.bands = bands;
        input.band_count = bands ? count : 0;
        report_write(&input);
    }
    free(bands);
}

void record_close(struct adio_file *file, struct stats_timer close_timer, bool should_report)
{
    struct profile *profile = file->stats.profile;
    stats_count_operation(close_timer, OPERATION_CLOSE);
    if (profile)
        remove_open_file(file);
    if (should_report) /* a rank that had no memory for a profile must still call the reductions */
        reduce_and_report(file, profile ? profile : &(struct profile){0});
    file->stats.profile = NULL;
    free(profile);
}
