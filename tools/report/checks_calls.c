/* checks_calls.c - checks of the size and the order of reads and writes. */
#include "tools/report/arena.h"
#include "tools/report/check.h"

/*
 * HDF5 transfers rows of data in calls of one size, and its metadata in small calls of many sizes.
 * To make the few data calls among those collective would only slow them down.
 */
static bool is_metadata(const struct check_input *input)
{
    const struct access *access = input->independent;
    bool sizes_vary = input->direction_totals->extent &&
                      input->direction_totals->same_size < access->calls / 2 &&
                      count_small_calls(access) >= 0.8 * access->calls;
    return input->library != DIRECT_MPI && input->library != PNETCDF &&
           (sizes_vary || access->bytes < input->collective->bytes / 10);
}

static bool is_scattered(const struct check_input *input)
{
    const struct access *access = input->independent;
    return input->direction == BRIO_READ && access->calls >= MIN_CALL_COUNT &&
           input->direction_totals->backward >= access->calls / 3 &&
           access->bytes / access->calls < SMALL_EXTENT_BYTES && !is_metadata(input);
}

/* The extents must be close enough for read-modify-write: see strided_write.c. */
static bool has_holes(const struct check_input *input)
{
    double calls = input->direction_totals->filesystem_calls,
           bytes = get_direction_bytes(input->direction_totals);
    double max_stride =
        has_feature(input, FEATURE_LOCAL_FILESYSTEM) ? SMALL_CALL_BYTES : SMALL_EXTENT_BYTES;
    bool is_batched = hint_equals(input, "brio_write_behind", "true") ||
                      calls >= 4 * count_direction_calls(input->direction_totals);
    return is_batched && calls >= 2 * MIN_CALL_COUNT &&
           bytes < 0.9 * input->direction_totals->extent &&
           input->direction_totals->extent / calls <= max_stride;
}

static bool is_interleaved(const struct check_input *input)
{
    const struct access *access = input->independent;
    return input->group->interleaved[input->direction] && access->extent_count >= MIN_CALL_COUNT &&
           access->bytes / access->extent_count < SMALL_EXTENT_BYTES && !is_scattered(input) &&
           !is_metadata(input) && !has_feature(input, FEATURE_SHARED_POINTER);
}

/* Whether write-behind and read-ahead turned the application's calls into far fewer. */
static bool cache_merged_calls(const struct check_input *input)
{
    double calls = input->direction_totals->filesystem_calls;
    return hint_equals(input, "brio_write_behind", "true") &&
           (calls < input->independent->extent_count / 8 ||
            calls <= get_direction_bytes(input->direction_totals) / SMALL_EXTENT_BYTES);
}

/* A merged call still costs about a microsecond, in Brio and in the library above it. */
static bool cache_is_sufficient(const struct check_input *input)
{
    enum { MAX_MERGED_CALLS = 100000 };
    return cache_merged_calls(input) &&
           count_small_calls(input->independent) / input->record->ranks < MAX_MERGED_CALLS;
}

static bool cache_could_help(const struct check_input *input)
{
    const struct access *access = input->independent;
    /* Between nodes it is on unless the user has turned it off, or Brio cannot use it. */
    return hint_equals(input, "brio_write_behind", "false") && input->job->nodes == 1 &&
           !has_feature(input, FEATURE_ATOMIC) &&
           input->direction_totals->filesystem_calls >= access->extent_count / 2 &&
           (!has_feature(input, FEATURE_LOCAL_FILESYSTEM) ||
            access->bytes / access->extent_count < SMALL_CALL_BYTES);
}

static const char *describe_filesystem_calls(const struct check_input *input)
{
    const char *calls = format_count(input->direction_totals->filesystem_calls, "filesystem call");
    if (cache_merged_calls(input))
        return arena_printf("Brio merged them into %s, but the per-call overhead remains.", calls);
    if (hint_equals(input, "brio_write_behind", "true"))
        return arena_printf("They took %s, although brio_write_behind was on.", calls);
    return arena_printf("They took %s%s.", calls,
                        cache_could_help(input) ? "; --hint brio_write_behind=true may merge them"
                                                : "");
}

static struct check_result check_interleaved(const struct check_input *input)
{
    const struct access *access = input->independent;
    if (!is_interleaved(input) || cache_is_sufficient(input))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "%s transferred extents of %s on average, interleaved with other ranks' extents. %s",
            format_count(access->calls, arena_printf("independent %s", input->direction_name)),
            format_bytes(access->bytes / access->extent_count), describe_filesystem_calls(input)),
        .seconds = get_independent_seconds(input)};
}

static const char *get_metadata_fix(const struct check_input *input)
{
    if (!is_metadata(input))
        return NULL;
    const char *call = input->direction == BRIO_WRITE ? "H5Pset_coll_metadata_write"
                                                      : "H5Pset_all_coll_metadata_ops";
    return arena_printf(
        "Most look like HDF5's metadata. Keep a few large %s with a dimension for the step, not "
        "many small ones with their groups and attributes, and enlarge the chunks.%s",
        input->library == NETCDF ? "variables" : "datasets",
        input->library == HDF5 ? arena_printf(" Or call %s(fapl, true).", call) : "");
}

static struct check_result check_small_calls(const struct check_input *input)
{
    const struct access *access = input->independent;
    double calls = count_small_calls(access);
    if (calls < MIN_CALL_COUNT || calls < 0.8 * access->calls || calls < 4 * input->group->opens ||
        is_interleaved(input) || is_scattered(input) || cache_is_sufficient(input))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s of %s independent %ss transferred under 4 KiB. %s",
                                 format_number(calls), format_number(access->calls),
                                 input->direction_name, describe_filesystem_calls(input)),
        /* A call is assumed to cost as much as SMALL_EXTENT_BYTES bytes. */
        .seconds = get_independent_seconds(input) * calls /
                   (access->calls + fmax(0, access->bytes / SMALL_EXTENT_BYTES - calls / 16)),
        .fix = get_metadata_fix(input)};
}

static struct check_result check_scattered_reads(const struct check_input *input)
{
    const struct access *access = input->independent;
    if (!is_scattered(input) || cache_merged_calls(input))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "%s of %s independent reads started at a lower offset than the previous one, so "
            "read-ahead cannot help. They transferred %s on average.",
            format_number(input->direction_totals->backward), format_number(access->calls),
            format_bytes(access->bytes / access->calls)),
        .seconds = access->seconds};
}

static struct check_result check_small_collectives(const struct check_input *input)
{
    const struct access *reads = &input->totals->direction[BRIO_READ].kind[BRIO_COLLECTIVE];
    const struct access *writes = &input->totals->direction[BRIO_WRITE].kind[BRIO_COLLECTIVE];
    double calls = (reads->calls + writes->calls) / input->record->ranks;
    double bytes = reads->bytes + writes->bytes;
    /* A rank with no data counts as a small call, so the mean size must be small too. */
    double rank_calls = reads->calls + writes->calls;
    bool is_small_per_rank =
        count_small_calls(reads) + count_small_calls(writes) >= 0.8 * rank_calls &&
        bytes < SMALL_CALL_BYTES * rank_calls;
    if (calls < MIN_CALL_COUNT || calls < 4 * input->group->opens ||
        (bytes / calls >= SMALL_EXTENT_BYTES && !is_small_per_rank))
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("%s transferred %s each, over all ranks. In each call the ranks wait "
                         "for each other.",
                         format_count(calls, "collective call"), format_bytes(bytes / calls)),
        .seconds = reads->seconds + writes->seconds};
}

/* The hint brio_unique_open is ignored on a communicator that lacks some of the job's ranks. */
static bool accepts_unique_open_hint(const struct check_input *input)
{
    return input->record->ranks >= input->record->process.ranks;
}

/* What the application has yet to allow before Brio may use read-modify-write, or "". */
static const char *describe_rmw_prerequisite(const struct check_input *input)
{
    bool is_unique_open =
        has_feature(input, FEATURE_UNIQUE_OPEN) || hint_equals(input, "brio_unique_open", "true");
    bool is_sieving_disabled = hint_equals(input, "romio_ds_write", "disable");
    const char *by_mode = "add MPI_MODE_UNIQUE_OPEN to the open";
    const char *by_hint =
        accepts_unique_open_hint(input)
            ? "use --hint brio_unique_open=true"
            : "open it on all of the job's ranks with --hint brio_unique_open=true";
    const char *unique_open_step =
        arena_printf("If nothing else has the file open meanwhile, %s%s%s. ",
                     input->library ? "" : by_mode, input->library ? "" : ", or ", by_hint);
    return arena_printf("%s%s", is_unique_open ? "" : unique_open_step,
                        is_sieving_disabled ? "Use --hint romio_ds_write=automatic. " : "");
}

/* In an independent call Brio cannot know that no other rank is writing into the holes. */
static struct check_result check_holes(const struct check_input *input)
{
    const struct access *collective_access = input->collective;
    double bytes = get_direction_bytes(input->direction_totals),
           calls = input->direction_totals->filesystem_calls;
    bool collective = collective_access->extent_count > input->independent->extent_count;
    if (!has_holes(input))
        return no_finding;
    const char *rmw_step = describe_rmw_prerequisite(input);
    if (collective ? !*rmw_step || collective_access->extent_count < 2 * collective_access->calls
                   : is_metadata(input))
        return no_finding;
    struct check_result result = {
        .evidence =
            arena_printf("The writes cover %s of a range of %s. Brio may not rewrite the "
                         "bytes between the extents, so it made %s of %s on average.",
                         format_percent(bytes, input->direction_totals->extent),
                         format_bytes(input->direction_totals->extent),
                         format_count(calls, "filesystem call"), format_bytes(bytes / calls)),
        .seconds = get_direction_seconds(input)};
    if (collective)
        result.fix = arena_printf("%sBrio then uses read-modify-write on whole ranges.", rmw_step);
    else
        result.prerequisite =
            arena_printf("%sOnly collective calls use read-modify-write. ", rmw_step);
    return result;
}

static struct check_result check_shared_pointer(const struct check_input *input)
{
    double calls = count_all_calls(input->totals), bytes = get_total_bytes(input->totals);
    if (!has_feature(input, FEATURE_SHARED_POINTER) || input->record->ranks < 2 ||
        calls < MIN_CALL_COUNT || bytes / calls >= SMALL_EXTENT_BYTES)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("The ranks serialised on the shared file pointer, in a file with "
                                 "%s of %s on average.",
                                 format_count(calls, "call"), format_bytes(bytes / calls)),
        .seconds = get_access_seconds(input)};
}

static struct check_result check_conversion(const struct check_input *input)
{
    double bytes = get_total_bytes(input->totals);
    if (!has_feature(input, FEATURE_CONVERSION) || bytes < MIN_TOTAL_BYTES)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("A view had a data representation other than \"native\". Copying "
                                 "and converting %s took %s.",
                                 format_bytes(bytes), format_seconds(input->totals->copy_seconds)),
        .seconds = input->totals->copy_seconds};
}

static const char collective_write[] = "Describe each rank's extents with MPI_File_set_view, and "
                                       "write them in one MPI_File_write_all.";
static const char collective_write_in_h5py[] =
    "Put the write inside 'with dset.collective:', on every rank, with many rows in the slice.";
static const char collective_write_in_pnetcdf[] =
    "Drop ncmpi_begin_indep_data, and call ncmpi_put_vara_all.";
static const char collective_in_hdf5[] =
    "Call H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE), and pass dxpl to H5Dwrite and H5Dread on "
    "every rank.";
static const char collective_in_netcdf[] =
    "Call nc_var_par_access(ncid, varid, NC_COLLECTIVE); in Python, var.set_collective(True).";
static const char larger_slices[] =
    "Transfer many rows in one slice, as in dset[i:i + 1000], and keep few large datasets.";
static const char larger_hyperslabs[] = "Select a larger hyperslab for each H5Dwrite or H5Dread, "
                                        "enlarge the chunks (H5Pset_chunk), and "
                                        "keep few large datasets.";
static const char larger_counts[] = "Give nc_put_vara and nc_get_vara a larger count, and enlarge "
                                    "the chunks (nc_def_var_chunking).";
static const char pnetcdf_requests[] = "Post the calls with ncmpi_iput_vara or ncmpi_iget_vara, "
                                       "and do them all in one ncmpi_wait_all.";

const struct check call_checks[] = {
    {"interleaved-writes", "Independent writes interleave", check_interleaved, BRIO_WRITE,
     .fixes = {collective_write, collective_in_hdf5, collective_write_in_h5py, collective_in_netcdf,
               collective_write_in_pnetcdf}},
    {"interleaved-reads", "Independent reads interleave", check_interleaved, BRIO_READ,
     .fixes = {"Describe each rank's extents with MPI_File_set_view, and read them in one "
               "MPI_File_read_all.",
               [HDF5] = collective_in_hdf5,
               [H5PY] = "Put the read inside 'with dset.collective:', on every rank, with many "
                        "rows in the slice.",
               [NETCDF] = collective_in_netcdf,
               [PNETCDF] = "Drop ncmpi_begin_indep_data, and call ncmpi_get_vara_all."}},
    {"small-writes", "Many small writes", check_small_calls, BRIO_WRITE,
     .fixes = {"Collect the data in memory, and give each MPI_File_write 1 MiB or more.",
               larger_hyperslabs, larger_slices, larger_counts, pnetcdf_requests}},
    {"small-reads", "Many small reads", check_small_calls, BRIO_READ,
     .fixes = {"Read 1 MiB or more in each MPI_File_read, and access the items in memory.",
               larger_hyperslabs, larger_slices, larger_counts, pnetcdf_requests}},
    {"scattered-reads", "Small random reads", check_scattered_reads, BRIO_READ,
     .fixes = {"Sort the offsets, make a view of them with MPI_Type_create_hindexed, and read them "
               "in one call.",
               [HDF5] = "Combine the selections with H5Sselect_hyperslab(H5S_SELECT_OR), and read "
                        "them in one H5Dread.",
               [H5PY] = "Read the items in one call, with sorted indices: dset[sorted(indices)].",
               [NETCDF] = "Read the enclosing block with one nc_get_vara, and pick the items in "
                          "memory.",
               [PNETCDF] = "Read the items in one ncmpi_get_varn_all."}},
    {"small-collectives", "Many small collective calls", check_small_collectives,
     .fixes =
         {"Collect many steps or variables in memory, and transfer them in one collective call.",
          [HDF5] = "Collect many steps for each H5Dwrite, or write many datasets in one "
                   "H5Dwrite_multi (HDF5 1.14).",
          larger_slices, larger_counts, pnetcdf_requests}},
    {"holes", "Writes leave holes", check_holes, BRIO_WRITE,
     .fixes = {collective_write, collective_in_hdf5, collective_write_in_h5py, collective_in_netcdf,
               collective_write_in_pnetcdf}},
    {"shared-pointer", "Small calls at the shared file pointer", check_shared_pointer,
     .fixes = {"Collect each rank's records and write them in one MPI_File_write_ordered, or find "
               "the offsets with MPI_Exscan and use MPI_File_write_at_all."}},
    {"conversion", "Data is converted", check_conversion,
     .fixes = {"Give MPI_File_set_view \"native\", unless another kind of machine must read the "
               "file."}},
    {0},
};
