/* checks_ranks.c - checks of how the work is shared between the ranks. */
#include "tools/report/arena.h"
#include "tools/report/check.h"

/* Shorter delays come from the scheduler as often as from the application. */
static const double min_delay_seconds = 0.25;

static bool is_dominated_by_one_rank(const struct check_input *input)
{
    double fill_bytes = get_fill_value_bytes(input),
           bytes = get_direction_bytes(input->direction_totals) - fill_bytes;
    if (input->job->ranks < 2 || bytes < MIN_TOTAL_BYTES || input->group->roots > 1 ||
        input->direction_totals->max_rank_bytes - fill_bytes < 0.9 * bytes)
        return false;
    /* With a file per rank, compare with the whole job's bytes. */
    return input->record->ranks > 1 ||
           bytes >= 0.9 * get_direction_bytes(&input->job->totals.direction[input->direction]);
}

static const char *describe_max_bytes_rank(const struct check_input *input)
{
    const struct record *worst_record = input->record;
    enum brio_direction direction = input->direction;
    for (const struct record *item = input->group->records; item; item = item->next_in_group)
        if (item->totals.direction[direction].max_rank_bytes >
            worst_record->totals.direction[direction].max_rank_bytes)
            worst_record = item;
    return arena_printf("Rank %d %s %s", worst_record->max_bytes_rank[direction],
                        direction == BRIO_READ ? "read" : "wrote",
                        format_bytes(input->direction_totals->max_rank_bytes));
}

static struct check_result check_one_rank(const struct check_input *input)
{
    if (!is_dominated_by_one_rank(input))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s of the %s, in a job of %s.", describe_max_bytes_rank(input),
                                 format_bytes(get_direction_bytes(input->direction_totals)),
                                 format_count(input->job->ranks, "rank")),
        .seconds = get_direction_seconds(input) * (1 - 1.0 / input->job->ranks)};
}

static struct check_result check_uneven_data(const struct check_input *input)
{
    double largest = input->direction_totals->max_rank_bytes,
           mean = input->direction_totals->mean_rank_bytes;
    double fill_bytes = get_fill_value_bytes(input); /* which the check "rewriting" reports */
    if (largest - fill_bytes < MIN_TOTAL_BYTES ||
        largest - fill_bytes < 1.5 * (mean - fill_bytes / input->record->ranks) ||
        is_dominated_by_one_rank(input))
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s, and the mean rank %s.", describe_max_bytes_rank(input),
                                 format_bytes(mean)),
        .seconds = get_direction_seconds(input) * (1 - mean / largest),
        .fix = input->independent->bytes < input->collective->bytes / 2
                   ? arena_printf("Divide the data evenly. Or use --hint romio_cb_%s=enable, so "
                                  "that the aggregators share the work.",
                                  input->direction_name)
                   : NULL};
}

/*
 * If a different rank is late in each call, all ranks' times are equal. Waiting for a rank that is
 * copying or in the filesystem does not count, since the application does not cause it.
 */
static struct check_result check_wait_share(const struct check_input *input)
{
    const struct totals *totals = input->totals;
    double wait_seconds = totals->wait_seconds,
           total_seconds = wait_seconds + totals->copy_seconds + totals->filesystem_seconds +
                           totals->rank_seconds[PART_METADATA];
    if (wait_seconds / input->group->roots < 2 * min_delay_seconds ||
        wait_seconds < 0.8 * total_seconds)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "Ranks waited %s for each other, %s of the time, and no single rank was always last.",
            format_seconds(wait_seconds / input->group->roots),
            format_percent(wait_seconds, total_seconds)),
        .seconds = wait_seconds};
}

static struct check_result check_late_rank(const struct check_input *input)
{
    const struct record *worst_record = input->record;
    double late_seconds = input->totals->late_seconds;
    if (late_seconds / input->group->roots < min_delay_seconds ||
        late_seconds < input->totals->seconds / 3)
        return check_wait_share(input);
    for (const struct record *item = input->group->records; item; item = item->next_in_group)
        worst_record =
            item->totals.late_seconds > worst_record->totals.late_seconds ? item : worst_record;
    return (struct check_result){
        .evidence = arena_printf("Ranks waited %s in collective calls for others to arrive. "
                                 "Rank %d arrived last.",
                                 format_seconds(late_seconds / input->group->roots),
                                 worst_record->latest_rank),
        .seconds = late_seconds};
}

/*
 * Some ranks work for the others by design: they create the file, or aggregate. So only as much of
 * a rank's excess counts as independent calls can explain.
 */
static struct check_result check_slow_rank(const struct check_input *input)
{
    const struct job *job = input->job;
    double independent = 0;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        independent += job->totals.direction[direction].kind[BRIO_INDEPENDENT].seconds;
    if (job->rank_count < 2)
        return no_finding;
    const struct rank *slowest = job->ranks_by_busy_time,
                      *median = &job->ranks_by_busy_time[job->rank_count / 2];
    double excess = fmin(independent, get_busy_seconds(slowest) - get_busy_seconds(median));
    if (excess < min_delay_seconds || excess < 2 * get_busy_seconds(median) ||
        slowest->bytes > 1.5 * median->bytes)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "Rank %d needed %s for %s, and the median rank %s for %s.", slowest->number,
            format_seconds(get_busy_seconds(slowest)), format_bytes(slowest->bytes),
            format_seconds(get_busy_seconds(median)), format_bytes(median->bytes)),
        .seconds = excess};
}

/* The ranks' ranges overlap and they read all of them, or each rank opens the file by itself. */
static struct check_result check_same_data(const struct check_input *input)
{
    const struct direction *reads = input->direction_totals;
    double bytes = fmin(input->independent->bytes, reads->rank_extents),
           unique_bytes = reads->extent;
    if (input->group->roots > input->group->files)
        unique_bytes -= get_bytes_reread_across_opens(input);
    if (bytes < MIN_TOTAL_BYTES || bytes < 1.8 * unique_bytes)
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("The ranks read %s between them from a range of %s.",
                         format_bytes(input->independent->bytes), format_bytes(unique_bytes)),
        .seconds = input->independent->seconds * (1 - unique_bytes / bytes)};
}

const struct check rank_checks[] = {
    {"one-rank", "One rank does all the I/O", check_one_rank, .either_direction = true,
     .fixes = {"Do not gather the data. Open the file on MPI_COMM_WORLD, and have each rank "
               "transfer its own part with MPI_File_write_at_all or MPI_File_read_at_all.",
               [HDF5] = "Do not gather the data. Open the file with H5Pset_fapl_mpio on "
                        "MPI_COMM_WORLD, and have each rank select its own hyperslab.",
               [H5PY] = "Do not gather the data. Open the file with comm=MPI.COMM_WORLD, and have "
                        "each rank transfer its own slice.",
               [NETCDF] = "Do not gather the data. Give each rank its own start and count in "
                          "nc_put_vara or nc_get_vara.",
               [PNETCDF] = "Do not gather the data. Give each rank its own start and count in "
                           "ncmpi_put_vara_all or ncmpi_get_vara_all."}},
    {"uneven-data", "Ranks transfer unequal amounts", check_uneven_data, .either_direction = true,
     .fixes = {"Divide the data evenly. Or make the calls collective and use --hint "
               "romio_cb_write=enable --hint romio_cb_read=enable, so that the aggregators share "
               "the work."}},
    {"late-rank", "Ranks arrive late at collective calls", check_late_rank,
     .fixes = {"Balance the computation before the calls. Or start them with MPI_File_iwrite_all "
               "and wait later, so that early ranks continue working.",
               [HDF5] = "Balance the computation before H5Dwrite, H5Dread and H5Fclose.",
               [H5PY] = "Balance the computation before collective calls and the file's close.",
               [NETCDF] = "Balance the computation before collective calls and nc_close.",
               [PNETCDF] = "Balance the computation, or post with ncmpi_iput_vara and call "
                           "ncmpi_wait_all where the ranks synchronise anyway."}},
    {"slow-rank", "One rank's I/O is slow", check_slow_rank, .whole_job = true,
     .fixes = {"If the same node is slow in each run, exclude it, or make the calls collective "
               "and keep it from aggregating: --hint 'cb_config_list=HOST:0,*:1'. Otherwise look "
               "at what else that rank does, and at the server that holds its data."}},
    {"same-data", "Every rank reads the same data", check_same_data, BRIO_READ,
     .fixes = {"Read it on one rank and call MPI_Bcast, or read it with MPI_File_read_at_all.",
               [HDF5] = "Read it on one rank and call MPI_Bcast, or pass H5Dread a list with "
                        "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE).",
               [H5PY] = "Read it on one rank, and call comm.Bcast(data).",
               [NETCDF] = "Read it on one rank and call MPI_Bcast, or call "
                          "nc_var_par_access(ncid, varid, NC_COLLECTIVE).",
               [PNETCDF] = "Read it with ncmpi_get_vara_all."}},
    {0},
};
