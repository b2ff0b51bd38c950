/* driver.c - what only a parallel filesystem's driver does: layouts, and advice on locks. */
#include "tools/conform/checks/common.h"
#include "tools/conform/target.h"
#include <dlfcn.h>

#define UNIT "2097152"
#define FACTOR "2"

static bool driver_is(const char *name)
{
    return strcmp(target.driver, name) == 0;
}

/* Writes and verifies a new file. Returns the hints that were ignored. */
static const char *write_collectively(const char *hints)
{
    enum { BLOCK = 1000, TOTAL = 5 << 18 }; /* ints: 5 MiB, less a few blocks */
    const int count = TOTAL / job.ranks / BLOCK * BLOCK;
    MPI_File file = open_on_comm(MPI_COMM_WORLD, "f", NEW_FILE, hints);
    const char *ignored = get_hint(file, "brio_ignored_hints");
    set_interleaved_view(file, BLOCK);
    OK(MPI_File_write_all(file, get_local_indices(count, BLOCK), count, MPI_INT,
                          MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints("f", make_ints(count * job.ranks, 0, 1), count * job.ranks);
    return ignored;
}

static void check_layout(void)
{
    write_collectively("striping_unit=" UNIT " striping_factor=" FACTOR);

    /* With no hint to repeat, the driver can report only what the filesystem tells it. */
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    const char *unit = get_hint(file, "striping_unit"), *factor = get_hint(file, "striping_factor");
    close_file(file);
    bool stripes = driver_is("lustre") || driver_is("beegfs") || driver_is("ceph");
    skip_unless(stripes || *unit || *factor, "the driver reports no striping here");
    if (strcmp(unit, UNIT) != 0 || strcmp(factor, FACTOR) != 0)
        record_weakness("stripes: expected " FACTOR " of " UNIT " bytes, got '%s' of '%s'", factor,
                        unit);
}

/* With one stripe, all nodes write to the same object. */
static void probe_lustre_lock_ahead(void)
{
    const char *ignored =
        write_collectively("striping_unit=65536 striping_factor=1 cray_cb_write_lock_mode=2");
    if (strstr(ignored, "cray_cb_write_lock_mode"))
        record_weakness("expected Lustre to accept lock-ahead, got an ignored hint");
}

/* Rank 0 is an aggregator, so its driver has looked for the library. */
static void probe_gpfs_ranges(void)
{
    skip_unless(job.nodes > 1, "needs two nodes");
    write_collectively("romio_cb_write=enable");
    void *library = dlopen("libgpfs.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    else if (job.rank == 0)
        record_weakness("expected the driver to load libgpfs.so, but it found none");
}

static void check_lock_advice(void)
{
    skip_unless(driver_is("lustre") || driver_is("gpfs"),
                "only Lustre and GPFS accept lock advice");
    if (driver_is("lustre"))
        probe_lustre_lock_ahead();
    else
        probe_gpfs_ranges();
}

static const struct weakness fixed_layout = {
    .effect = "a new file does not get the striping that its hints request, which can be slower"};
static const struct weakness no_advice = {
    .effect = "aggregators cannot declare their ranges, so they revoke each other's locks"};

static const struct check checks[] = {
    {"driver.layout", BRIO_GUARANTEE, check_layout, "a new file gets the striping of its hints",
     .weakness = &fixed_layout},
    {"driver.advice", BRIO_GUARANTEE, check_lock_advice, "aggregators can declare their ranges",
     .weakness = &no_advice},
    {0},
};

const struct suite driver_suite = {"striped files", checks};
