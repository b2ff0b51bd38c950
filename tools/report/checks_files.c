/* checks_files.c - checks of whole-file operations: opens, syncs, sizes and modes. */
#include "tools/report/arena.h"
#include "tools/report/check.h"

enum { MIN_OPERATION_COUNT = 20, MIN_BYTES_PER_OPERATION = 64 << 20 };

static double count_calls_per_rank(const struct check_input *input, enum operation operation)
{
    return input->totals->operation[operation].calls / input->record->ranks;
}

static double get_operation_seconds(const struct check_input *input, enum operation operation)
{
    return input->totals->operation[operation].seconds;
}

static double get_open_close_seconds(const struct check_input *input)
{
    return get_operation_seconds(input, OPERATION_OPEN) +
           get_operation_seconds(input, OPERATION_CLOSE);
}

static struct check_result check_frequent_syncs(const struct check_input *input)
{
    double syncs = count_calls_per_rank(input, OPERATION_SYNC),
           bytes = get_direction_bytes(input->direction_totals);
    if (syncs < MIN_OPERATION_COUNT || syncs <= 2 * input->group->files ||
        bytes / syncs >= MIN_BYTES_PER_OPERATION)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s, with %s written between two of them on average. Each waits "
                                 "for the storage and for all ranks.",
                                 format_count(syncs, "sync"), format_bytes(bytes / syncs)),
        .seconds = get_operation_seconds(input, OPERATION_SYNC)};
}

static struct check_result check_reopening(const struct check_input *input)
{
    const struct group *group = input->group;
    if (group->opens < MIN_OPERATION_COUNT || group->opens < 4 * group->files)
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("%s of %s, with %s transferred in each on average.",
                         format_count(group->opens, "open"), format_count(group->files, "file"),
                         format_bytes(get_total_bytes(input->totals) / group->opens)),
        .seconds = get_open_close_seconds(input)};
}

/* The job's count decides, since names that are not numbered make a group each. */
static struct check_result check_small_files(const struct check_input *input)
{
    const struct group *group = input->group;
    double seconds = fmin(get_open_close_seconds(input), input->totals->seconds);
    if (input->job->small_files < MIN_CALL_COUNT || !group_has_small_files(group) ||
        (group->files < MIN_CALL_COUNT && group->opens >= 4 * group->files))
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("The job transferred under 1 MiB in each of %s. Here it was %s, and "
                         "opening and closing took %s of the time.",
                         format_count(input->job->small_files, "file"),
                         format_bytes(get_total_bytes(input->totals) / group->files),
                         format_percent(seconds, input->totals->seconds)),
        .seconds = seconds};
}

/* Within one open, or in consecutive opens. same-data covers opens by several ranks. */
static struct check_result check_rereading(const struct check_input *input)
{
    const struct direction *reads = input->direction_totals;
    double bytes = get_direction_bytes(reads), unique_bytes = fmin(bytes, reads->rank_extents);
    if (unique_bytes && input->group->roots <= input->group->files)
        unique_bytes *= 1 - get_bytes_reread_across_opens(input) / reads->distinct;
    if (!(unique_bytes > 0) || bytes < MIN_TOTAL_BYTES || bytes < 2 * unique_bytes)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("In %s the ranks read %s, so each of their bytes %.1f times.",
                                 format_count(input->group->opens, "open"), format_bytes(bytes),
                                 bytes / unique_bytes),
        .seconds = get_direction_seconds(input) * (1 - unique_bytes / bytes)};
}

static struct check_result check_rewriting(const struct check_input *input)
{
    double bytes = get_direction_bytes(input->direction_totals),
           unique_bytes = input->direction_totals->extent;
    double fill_bytes = get_fill_value_bytes(input);
    bool has_fill_values =
        fill_bytes >= fmax(MIN_TOTAL_BYTES, input->direction_totals->mean_rank_bytes / 2);
    if (!unique_bytes || bytes < MIN_TOTAL_BYTES ||
        (bytes < 1.8 * unique_bytes && !has_fill_values))
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("The ranks wrote %s into a range of %s, so each byte %.1f times.%s",
                         format_bytes(bytes), format_bytes(unique_bytes), bytes / unique_bytes,
                         has_fill_values ? " The excess is rank 0's, as fill values are." : ""),
        .seconds = get_direction_seconds(input) * fmax(bytes - unique_bytes, fill_bytes) / bytes};
}

static struct check_result check_atomic_mode(const struct check_input *input)
{
    double calls = count_all_calls(input->totals);
    if (!has_feature(input, FEATURE_ATOMIC) || !count_direction_calls(input->direction_totals) ||
        (calls < MIN_CALL_COUNT && get_total_bytes(input->totals) < MIN_TOTAL_BYTES))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("Atomic mode was set on a file with %s. In that mode each call "
                                 "needs a lock on its range.",
                                 format_count(calls, "call")),
        .seconds = get_access_seconds(input)};
}

/* A library's user cannot control how often it makes these calls. */
static struct check_result check_operation_frequency(const struct check_input *input,
                                                     enum operation operation)
{
    double calls = count_calls_per_rank(input, operation), bytes = get_total_bytes(input->totals);
    if (input->library != DIRECT_MPI || calls < MIN_CALL_COUNT || calls < 4 * input->group->opens ||
        bytes / calls >= MIN_BYTES_PER_OPERATION)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "%s of MPI_File_%s for each rank, with %s transferred between two of "
            "them on average.",
            format_count(calls, "call"), operation_names[operation], format_bytes(bytes / calls)),
        .seconds = get_operation_seconds(input, operation)};
}

static struct check_result check_frequent_views(const struct check_input *input)
{
    return check_operation_frequency(input, OPERATION_SET_VIEW);
}

static struct check_result check_frequent_sizes(const struct check_input *input)
{
    return check_operation_frequency(input, OPERATION_GET_SIZE);
}

static struct check_result check_frequent_resizes(const struct check_input *input)
{
    return check_operation_frequency(input, OPERATION_RESIZE);
}

static struct check_result check_left_open(const struct check_input *input)
{
    if (!has_feature(input, FEATURE_LEFT_OPEN))
        return no_finding;
    return (struct check_result){.evidence =
                                     "The file was still open at MPI_Finalize, so Brio closed "
                                     "it. An error of that close cannot be returned."};
}

const struct check file_checks[] = {
    {"frequent-syncs", "Frequent syncs", check_frequent_syncs, BRIO_WRITE,
     .fixes = {"Call MPI_File_sync only where the data must outlive a crash, such as at the end of "
               "a checkpoint.",
               [HDF5] = "Call H5Fflush only at the end of a checkpoint, and unset "
                        "HDF5_DO_MPI_FILE_SYNC.",
               [H5PY] = "Call f.flush() only at the end of a checkpoint.",
               [NETCDF] = "Call nc_sync only at the end of a checkpoint.",
               [PNETCDF] = "Call ncmpi_sync only at the end of a checkpoint, and drop NC_SHARE."}},
    {"reopening", "A file is opened repeatedly", check_reopening,
     .fixes = {"Call MPI_File_open once, on all ranks that use the file, and keep the handle.",
               [HDF5] = "Call H5Fopen once, outside the loop, and keep the file's identifier.",
               [H5PY] = "Put the loop inside one 'with h5py.File(...) as f:'.",
               [NETCDF] = "Call nc_open_par once, outside the loop, and keep the ncid.",
               [PNETCDF] = "Call ncmpi_open once, and stay in collective mode: "
                           "ncmpi_begin_indep_data opens the file again on each rank."}},
    {"small-files", "Many small files", check_small_files,
     .fixes = {"Open one file on MPI_COMM_WORLD, and give each rank and step an offset in it.",
               [HDF5] = "Keep one file, with a dataset that has a dimension for the rank or step.",
               [NETCDF] = "Keep one file, with a dimension for the rank or step.",
               [PNETCDF] = "Keep one file, with a dimension for the rank or step."}},
    {"rereading", "The same bytes are read again", check_rereading, BRIO_READ,
     .fixes = {"Read the data once, and keep it in memory.",
               [HDF5] = "Keep the data in memory. If the dataset has chunks, read whole ones, or "
                        "enlarge their cache with H5Pset_chunk_cache.",
               [H5PY] = "Keep the array (data = dset[...]): each dset[...] reads the file. For "
                        "chunks, enlarge rdcc_nbytes in h5py.File.",
               [NETCDF] = "Keep the data in memory. If the variable has chunks, enlarge their "
                          "cache with nc_set_var_chunk_cache."}},
    {"rewriting", "The same bytes are written again", check_rewriting, BRIO_WRITE,
     .fixes = {"Write each byte once, from one rank: no zeros first, and no ghost cells.",
               [HDF5] = "Write each element from one rank, and skip the fill values: "
                        "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER).",
               [H5PY] = "Write each element from one rank, and give create_dataset neither data "
                        "nor fillvalue: every rank would write them.",
               [NETCDF] = "Write each element from one rank, and skip the fill values: "
                          "nc_set_fill(ncid, NC_NOFILL, NULL).",
               [PNETCDF] = "Write each element from one rank, and skip the fill values: "
                           "ncmpi_set_fill(ncid, NC_NOFILL, NULL)."}},
    {"atomic-mode", "Atomic mode is on", check_atomic_mode, BRIO_WRITE,
     .fixes = {"Remove MPI_File_set_atomicity, unless ranks write bytes that others use at the "
               "same time.",
               [HDF5] = "Remove H5Fset_mpi_atomicity, unless ranks write elements that others use "
                        "at the same time.",
               [H5PY] = "Remove f.atomic = True, unless ranks write elements that others use at "
                        "the same time."}},
    {"frequent-views", "The view is set very often", check_frequent_views,
     .fixes = {"Set one view whose filetype repeats for each step, and move through it with the "
               "offset of MPI_File_write_at_all."}},
    {"frequent-sizes", "The size is queried very often", check_frequent_sizes,
     .fixes = {"Call MPI_File_get_size once, and keep the file's end in a variable."}},
    {"frequent-resizes", "The file is resized very often", check_frequent_resizes,
     .fixes = {"Call MPI_File_set_size or MPI_File_preallocate once, or not at all: a write grows "
               "the file."}},
    {"left-open", "A file was never closed", check_left_open,
     .fixes = {"Call MPI_File_close, and check its result.",
               [HDF5] = "Close every object, then call H5Fclose before MPI_Finalize.",
               [H5PY] = "Open the file in a 'with' statement.",
               [NETCDF] = "Call nc_close before MPI_Finalize.",
               [PNETCDF] = "Call ncmpi_close before MPI_Finalize."}},
    {0},
};
