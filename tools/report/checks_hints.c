/* checks_hints.c - checks of a file's hints and striping against what the job did with it. */
#include "tools/report/arena.h"
#include "tools/report/check.h"
#include <string.h>

enum { MAX_BYTES_PER_STRIPE = 32 << 20, MIN_STRIPE_COUNT = 8 };

static double get_bytes_per_file(const struct check_input *input)
{
    return input->direction_totals->extent / input->group->opens;
}

/*
 * GPFS has no stripe count, and CephFS spreads even one stripe over all its servers. Elsewhere the
 * count may only repeat the hint.
 */
static double get_stripe_count(const struct check_input *input)
{
    const char *driver = input->record->driver;
    bool chooses_servers = strcmp(driver, "lustre") == 0 || strcmp(driver, "beegfs") == 0;
    return chooses_servers ? get_hint_value(input, "striping_factor") : 0;
}

static struct check_result check_few_stripes(const struct check_input *input)
{
    double count = get_stripe_count(input), recommended_count = fmax(2, input->record->nodes);
    if (count < 1 || count >= recommended_count || input->record->ranks < 2 ||
        get_bytes_per_file(input) / count < MAX_BYTES_PER_STRIPE)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf(
            "%s on %s wrote %s to %s, and each stripe is on one server.",
            format_count(input->record->ranks, "rank"), format_count(input->record->nodes, "node"),
            format_bytes(get_bytes_per_file(input)), format_count(count, "stripe")),
        .seconds = get_access_seconds(input) * (1 - count / recommended_count),
        .fix = arena_printf("Delete the file, since striping is fixed at creation, and use "
                            "--hint striping_factor=%.0f or more.",
                            recommended_count)};
}

static struct check_result check_many_stripes(const struct check_input *input)
{
    double count = get_stripe_count(input), unit = get_hint_value(input, "striping_unit");
    double bytes = get_bytes_per_file(input);
    if (count < MIN_STRIPE_COUNT || !bytes || bytes >= unit * count / MIN_STRIPE_COUNT ||
        input->group->files < MIN_STRIPE_COUNT)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s of %s have %s of %s each. Every stripe is created and queried "
                                 "for its size, even an empty one.",
                                 format_count(input->group->files, "file"), format_bytes(bytes),
                                 format_count(count, "stripe"), format_bytes(unit)),
        .seconds = input->totals->operation[OPERATION_OPEN].seconds};
}

static struct check_result check_unaligned_writes(const struct check_input *input)
{
    const struct access *access = input->independent;
    double unaligned = input->direction_totals->unaligned,
           unit = get_hint_value(input, "striping_unit");
    double large_count = access->calls - count_small_calls(access) - access->sizes[2];
    if (input->record->ranks < 2 || unaligned < MIN_STRIPE_COUNT || unaligned < large_count / 2 ||
        access->bytes / unaligned > 8 * unit)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("%s large independent writes jumped to an offset inside a stripe "
                                 "of %s, so ranks share stripes and their locks.",
                                 format_number(unaligned), format_bytes(unit)),
        .seconds = get_independent_seconds(input),
        .fix = input->library != HDF5
                   ? NULL
                   : arena_printf("Call H5Pset_alignment(fapl, 65536, %.0f), or write "
                                  "collectively with H5Pset_dxpl_mpio.",
                                  unit)};
}

static struct check_result check_ignored_hints(const struct check_input *input)
{
    for (const struct record *item = input->group->records; item; item = item->next_in_group)
        if (*item->ignored_hints)
            return (struct check_result){
                .evidence =
                    arena_printf("Brio ignored: %s.", abbreviate(item->ignored_hints, 260))};
    return no_finding;
}

static struct check_result check_no_aggregation(const struct check_input *input)
{
    const struct access *access = input->collective;
    bool is_buffering_off = hint_equals(input, "collective_buffering", "false");
    const char *key = is_buffering_off ? "collective_buffering"
                                       : arena_printf("romio_cb_%s", input->direction_name);
    if ((!is_buffering_off && !hint_equals(input, key, "disable")) || input->record->ranks < 2 ||
        access->extent_count < access->calls + MIN_CALL_COUNT ||
        access->bytes / access->extent_count >= SMALL_EXTENT_BYTES)
        return no_finding;
    return (struct check_result){
        .evidence =
            arena_printf("With %s=%s, each rank transferred its own extents in collective %ss: %s "
                         "of %s on average.",
                         key, is_buffering_off ? "false" : "disable", input->direction_name,
                         format_number(access->extent_count),
                         format_bytes(access->bytes / access->extent_count)),
        .seconds = access->seconds,
        .fix = arena_printf("Remove the hint, or override it: --hint %s=%s.", key,
                            is_buffering_off ? "true" : "automatic")};
}

static struct check_result check_no_sieving(const struct check_input *input)
{
    const struct access *access = input->independent;
    if (!hint_equals(input, "romio_ds_read", "disable") ||
        access->extent_count < access->calls + MIN_CALL_COUNT ||
        input->direction_totals->rank_extents / access->extent_count >= SMALL_EXTENT_BYTES)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("With romio_ds_read=disable, %s of %s were read one by one.",
                                 format_count(access->extent_count, "extent"),
                                 format_bytes(access->bytes / access->extent_count)),
        .seconds = access->seconds};
}

static struct check_result check_small_buffer(const struct check_input *input)
{
    const struct access *reads = &input->totals->direction[BRIO_READ].kind[BRIO_COLLECTIVE];
    const struct access *writes = &input->totals->direction[BRIO_WRITE].kind[BRIO_COLLECTIVE];
    double size = get_hint_value(input, "cb_buffer_size"), bytes = reads->bytes + writes->bytes;
    double calls = (reads->calls + writes->calls) / input->record->ranks;
    if (size < 1 || size >= 4 * SMALL_EXTENT_BYTES || input->record->ranks < 2 ||
        input->totals->filesystem_calls < MIN_CALL_COUNT || bytes <= 16 * size * calls)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("With cb_buffer_size=%.0f, collective calls of %s took %s in all.",
                                 size, format_bytes(bytes / fmax(1, calls)),
                                 format_count(input->totals->filesystem_calls, "filesystem call")),
        .seconds = reads->seconds + writes->seconds};
}

static struct check_result check_small_direct_calls(const struct check_input *input)
{
    const struct access *access = input->independent;
    const char *key = arena_printf("direct_%s", input->direction_name);
    if (!hint_equals(input, key, "true") || access->calls < MIN_CALL_COUNT ||
        access->bytes / access->calls >= SMALL_EXTENT_BYTES)
        return no_finding;
    return (struct check_result){
        .evidence = arena_printf("With %s=true, %s of %s on average bypassed every cache.", key,
                                 format_count(access->calls, "call"),
                                 format_bytes(access->bytes / access->calls)),
        .seconds = access->seconds,
        .fix = arena_printf("Remove the hint, or override it: --hint %s=false.", key)};
}

const struct check hint_checks[] = {
    {"few-stripes", "Too few stripes", check_few_stripes, .direction = BRIO_WRITE},
    {"many-stripes", "Small files have many stripes", check_many_stripes, BRIO_WRITE,
     .fixes = {"Create these files with --hint striping_factor=1."}},
    {"unaligned-writes", "Writes do not start at a stripe boundary", check_unaligned_writes,
     BRIO_WRITE,
     .fixes = {"Pad the header and each rank's block to a multiple of the stripe. Or use "
               "MPI_File_write_at_all, whose aggregators write whole stripes.",
               [H5PY] = "Give h5py.File alignment_threshold=65536 and the stripe's size as "
                        "alignment_interval, or write inside 'with dset.collective:'.",
               [NETCDF] = "Call nc_var_par_access(ncid, varid, NC_COLLECTIVE).",
               [PNETCDF] = "Set the hint nc_var_align_size to the stripe's size, or call "
                           "ncmpi_put_vara_all."}},
    {"ignored-hints", "Hints were ignored", check_ignored_hints,
     .fixes = {"Correct or remove them. 'brio hints' lists the keys and values, and which must be "
               "given at the open."}},
    {"no-aggregation", "A hint turns aggregation off", check_no_aggregation,
     .either_direction = true},
    {"no-sieving", "A hint turns data sieving off", check_no_sieving, BRIO_READ,
     .fixes = {"Remove the hint, or override it: --hint romio_ds_read=automatic."}},
    {"small-buffer", "The collective buffer is small", check_small_buffer,
     .fixes = {"Remove the hint, or override it: --hint cb_buffer_size=8M."}},
    {"small-direct-calls", "Direct I/O with small calls", check_small_direct_calls,
     .either_direction = true},
    {0},
};
