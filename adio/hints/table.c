/* table.c - every hint: its key, values, default and description. */
#include "adio/hints/table.h"
#include "adio/hints/reported.h"
#include <limits.h>

#define KEY(text) .key = (text), .key_length = sizeof(text) - 1
#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)
#define TIB ((int64_t)1 << 40)

#define BYTES(from, to) .type = HINT_TYPE_BYTES, .min = (from), .max = (to)
#define NUMBER(to) .type = HINT_TYPE_NUMBER, .max = (to)
#define UNSET_AT_OPEN .open_only = true, .unset_by_default = true
#define ONE_OF(list) .type = HINT_TYPE_WORD, .words = (list)

static const struct hint_word booleans[] = {
    {"true", 1},     {"false", 0}, {"enable", 1}, {"disable", 0}, {"enabled", 1},
    {"disabled", 0}, {"yes", 1},   {"no", 0},     {"on", 1},      {"off", 0},
    {"1", 1},        {"0", 0},     {NULL, 0}};

static const struct hint_word switches[] = {
    {"automatic", SWITCH_AUTOMATIC}, {"enable", SWITCH_ENABLE},    {"disable", SWITCH_DISABLE},
    {"auto", SWITCH_AUTOMATIC},      {"enabled", SWITCH_ENABLE},   {"disabled", SWITCH_DISABLE},
    {"true", SWITCH_ENABLE},         {"false", SWITCH_DISABLE},    {"on", SWITCH_ENABLE},
    {"off", SWITCH_DISABLE},         {"requested", SWITCH_ENABLE}, {NULL, 0}};

static const struct hint_word always_enabled[] = {
    {"enable", SWITCH_ENABLE},    {"enabled", SWITCH_ENABLE}, {"requested", SWITCH_ENABLE},
    {"automatic", SWITCH_ENABLE}, {"true", SWITCH_ENABLE},    {NULL, 0}};

static const struct hint_word drivers[] = {
    {"automatic", 0}, {"generic", 1}, {"nfs", 2},  {"scalable", 3}, {"failsafe", 4}, {"lustre", 5},
    {"gpfs", 6},      {"beegfs", 7},  {"ceph", 8}, {"auto", 0},     {"ufs", 1},      {NULL, 0}};

/* Cray's mode 1, a group lock, would block every other descriptor, so it works as mode 2. */
static const struct hint_word lock_modes[] = {{"0", 0}, {"1", 1}, {"2", 2}, {NULL, 0}};
static const struct hint_word queues[] = {
    {"io_uring", HINT_QUEUE_URING}, {"libaio", HINT_QUEUE_AIO}, {"plain", HINT_QUEUE_SYNCHRONOUS},
    {"uring", HINT_QUEUE_URING},    {"aio", HINT_QUEUE_AIO},    {NULL, 0}};

static const struct hint_word styles[] = {
    {"read_once", STYLE_READ_ONCE},     {"write_once", STYLE_WRITE_ONCE},
    {"read_mostly", STYLE_READ_MOSTLY}, {"write_mostly", STYLE_WRITE_MOSTLY},
    {"sequential", STYLE_SEQUENTIAL},   {"reverse_sequential", STYLE_REVERSE_SEQUENTIAL},
    {"random", STYLE_RANDOM},           {NULL, 0}};

const struct hint_row hint_rows[HINT_COUNT] = {
    [HINT_CB_BUFFER_SIZE] = {KEY("cb_buffer_size"), BYTES(4 * KIB, GIB), .initial = 8 * MIB,
                             .help = "The maximum file domain. If unset, 1M, or between nodes up "
                                     "to 2M or a stripe; less if memory is low."},
    [HINT_CB_BLOCK_SIZE] = {KEY("cb_block_size"), BYTES(512, GIB), .unset_by_default = true,
                            .help = "The unit of round-robin assignment to aggregators."},
    [HINT_CB_NODES] = {KEY("cb_nodes"), NUMBER(INT_MAX), .open_only = true,
                       .help = "Aggregators. 0: those of `cb_config_list`, or one per node (up to "
                               "4 on a single node, or in large calls on nodes of 64 or more "
                               "ranks, without `romio_no_indep_rw`)."},
    [HINT_CB_CONFIG_LIST] = {KEY("cb_config_list"), .type = HINT_TYPE_HOST_LIST, .open_only = true,
                             .unset_by_default = true,
                             .help = "Aggregators (default 1) per `MPI_Get_processor_name`; either "
                                     "may be `*`. The first match applies. Ignored if none does."},
    [HINT_COLLECTIVE_BUFFERING] = {KEY("collective_buffering"), ONE_OF(booleans), .initial = 1,
                                   .help = "`false` makes collective transfers independent."},
    [HINT_CB_READ] = {KEY("romio_cb_read"), ONE_OF(switches),
                      .help = "Two-phase collective reads. `automatic` decides per call."},
    [HINT_CB_WRITE] = {KEY("romio_cb_write"), ONE_OF(switches), .help = "The same for writes."},
    [HINT_NO_INDEP_RW] = {KEY("romio_no_indep_rw"), ONE_OF(booleans), .open_only = true,
                          .help = "Only aggregators open the file, until an independent call. "
                                  "Needs no shared directory."},
    [HINT_DS_READ] = {KEY("romio_ds_read"), ONE_OF(switches),
                      .help = "Data sieving: one read for many extents."},
    [HINT_DS_WRITE] = {KEY("romio_ds_write"), ONE_OF(switches),
                       .help = "`automatic` uses `mmap` where safe, else reads as `disable`. "
                               "`enable` allows read-modify-write, and locks every write."},
    [HINT_IND_RD_BUFFER_SIZE] = {KEY("ind_rd_buffer_size"), BYTES(4 * KIB, GIB), .initial = MIB,
                                 .help = "For independent reads. If unset, 4M for direct or "
                                         "network I/O, else 256K if nonblocking."},
    [HINT_IND_WR_BUFFER_SIZE] = {KEY("ind_wr_buffer_size"), BYTES(4 * KIB, GIB),
                                 .initial = 256 * KIB,
                                 .help = "For independent writes. Likewise 4M."},
    [HINT_MIN_FDOMAIN_SIZE] = {KEY("romio_min_fdomain_size"), BYTES(0, TIB),
                               .unset_by_default = true, .help = "The minimum file domain size."},
    [HINT_SYNCHRONIZED_FLUSH] = {KEY("romio_synchronized_flush"), ONE_OF(always_enabled),
                                 .initial = SWITCH_ENABLE,
                                 .help = "`MPI_File_sync` always waits for all ranks."},
    [HINT_STRIPING_UNIT] = {KEY("striping_unit"), BYTES(0, TIB), UNSET_AT_OPEN,
                            .help = "A new file's stripe size on Lustre, BeeGFS and CephFS. "
                                    "Elsewhere, the file domain alignment."},
    [HINT_STRIPING_FACTOR] = {KEY("striping_factor"), NUMBER(INT_MAX), .min = -1, UNSET_AT_OPEN,
                              .help = "Its stripe count; -1 means all targets. Elsewhere, with "
                                      "`striping_unit`, stripes go round-robin to aggregators."},
    [HINT_START_IODEVICE] = {KEY("start_iodevice"), NUMBER(65534), .min = -1, .initial = -1,
                             UNSET_AT_OPEN,
                             .help =
                                 "Lustre: the first OST. Alias: `romio_lustre_start_iodevice`."},
    [HINT_OVERSTRIPING_RATIO] = {KEY("overstriping_ratio"), NUMBER(2000), UNSET_AT_OPEN,
                                 .help =
                                     "Lustre: maximum stripes per OST. Alone, it uses all OSTs."},
    [HINT_CO_RATIO] = {KEY("romio_lustre_co_ratio"), NUMBER(INT_MAX), UNSET_AT_OPEN,
                       .help = "Lustre: maximum aggregators per stripe."},
    [HINT_COLL_THRESHOLD] = {KEY("romio_lustre_coll_threshold"), BYTES(0, TIB), UNSET_AT_OPEN,
                             .help = "Lustre: writes of longer extents are independent."},
    [HINT_DS_IN_COLL] = {KEY("romio_lustre_ds_in_coll"), ONE_OF(switches), UNSET_AT_OPEN,
                         .help = "Lustre: read-modify-write in aggregators."},
    [HINT_NODES_MULTIPLIER] = {KEY("cray_cb_nodes_multiplier"), NUMBER(INT_MAX), UNSET_AT_OPEN,
                               .help = "Lustre: aggregators per stripe, unless `cb_nodes` is set."},
    [HINT_WRITE_LOCK_MODE] =
        {KEY("cray_cb_write_lock_mode"), ONE_OF(lock_modes), .initial = -1, UNSET_AT_OPEN,
         .help = "Lustre: only 0 turns off lock-ahead and direct writes between nodes."},
    [HINT_LOCK_AHEAD] = {KEY("romio_lustre_cb_lock_ahead_write"), ONE_OF(booleans), .initial = -1,
                         UNSET_AT_OPEN, .help = "The same, as a boolean."},
    [HINT_LOCK_AHEAD_RANGES] = {KEY("romio_lustre_cb_lock_ahead_num_extents"), NUMBER(100000),
                                UNSET_AT_OPEN,
                                .help =
                                    "The maximum stripes locked ahead, within 64M; 500 if unset."},
    [HINT_DIRECT_READ] = {KEY("direct_read"), ONE_OF(booleans), .open_only = true,
                          .help = "Reads use `O_DIRECT`, at any alignment."},
    [HINT_DIRECT_WRITE] = {KEY("direct_write"), ONE_OF(booleans), .open_only = true,
                           .help = "The same for writes. `direct_io` sets both."},
    [HINT_FILE_PERM] = {KEY("file_perm"), .type = HINT_TYPE_OCTAL, .max = 07777, .initial = -1,
                        .open_only = true, .unset_by_default = true,
                        .help = "The permissions of a new file."},
    [HINT_ACCESS_STYLE] = {KEY("access_style"), .type = HINT_TYPE_WORD_SET, .words = styles,
                           .unset_by_default = true,
                           .help = "Only `sequential` increases kernel read-ahead; `random` and "
                                   "`reverse_sequential` disable it."},
    [HINT_DRIVER] = {KEY("brio_driver"), .type = HINT_TYPE_NAME, .words = drivers,
                     .open_only = true,
                     .help =
                         "Also any in `BRIO_DRIVER_PATH`. A file name prefix takes precedence."},
    [HINT_QUEUE] = {KEY("brio_queue"), ONE_OF(queues), .open_only = true,
                    .help = "For nonblocking transfers, if available."},
    [HINT_SHARED_MEMORY] = {KEY("brio_shared_memory"), ONE_OF(booleans), .initial = 1,
                            .open_only = true, .help = "`false` makes each rank a node."},
    [HINT_TIMING] = {KEY("brio_timing"), ONE_OF(booleans), .open_only = true,
                     .help = "Measures times for `brio_file_stats`."},
    [HINT_WRITE_BEHIND] =
        {KEY("brio_write_behind"), ONE_OF(booleans), .open_only = true,
         .help = "Write-behind and read-ahead. On by default on NFS, and between nodes."},
    [HINT_WRITE_BEHIND_SIZE] = {KEY("brio_write_behind_size"), BYTES(MIB, TIB), .initial = 32 * MIB,
                                .open_only = true,
                                .help =
                                    "The process's cache. The maximum over open files applies."},
    [HINT_UNIQUE_OPEN] = {KEY("brio_unique_open"), ONE_OF(booleans), .open_only = true,
                          .help = "Asserts that only this job writes the file, which allows "
                                  "read-modify-write. Needs a communicator of all ranks."},
    [HINT_LOCK_MANAGER] =
        {KEY("brio_lock_manager"), ONE_OF(booleans), .initial = 1, .open_only = true,
         .help = "Under `MPI_THREAD_MULTIPLE`, rank 0 grants locks instead of the filesystem."},
    [HINT_EXCHANGE_RADIX] = {KEY("brio_exchange_radix"), NUMBER(1024), .unset_by_default = true,
                             .help = "Nodes in each of an exchange's up to four hops. If unset, 16 "
                                     "where an aggregator has over 64 senders."},
};

const struct hint_key hint_reported_keys[REPORTED_COUNT] = {
    [REPORTED_VERSION] = {"brio_version", "Present if Brio serves the file."},
    [REPORTED_IGNORED] = {"brio_ignored_hints", "The ignored keys, comma-separated."},
    [REPORTED_FILENAME] = {"filename", "The file's name."},
    [REPORTED_FILESYSTEM] = {"romio_filesystem_type", "The filesystem type, as in ROMIO."},
    [REPORTED_AGGREGATORS] = {"romio_aggregator_list", "The aggregators' ranks, as many as fit."},
    [REPORTED_VISIBILITY] = {"romio_visibility_immediate",
                             "Whether other ranks see a write without `MPI_File_sync`."},
    [REPORTED_MEMORY_KINDS] = {"mpi_memory_alloc_kinds", "The communicator's memory kinds."},
    [REPORTED_DIGESTS] =
        {HINT_REPORTED_KEY,
         "Marks defaults, which affect another file only if changed or if this key is deleted."},
    [REPORTED_REQUESTED] = {HINT_REQUESTED_KEY,
                            "Requested values not in use; they apply to another file."},
};

const struct hint_synonym hint_synonyms[] = {{"romio_lustre_start_iodevice", HINT_START_IODEVICE},
                                             {"direct_io", HINT_DIRECT_READ},
                                             {"direct_io", HINT_DIRECT_WRITE},
                                             {NULL, HINT_COUNT}};

const char *const hint_unused_keys[] = {"chunked",
                                        "chunked_item",
                                        "chunked_size",
                                        "io_node_list",
                                        "nb_proc",
                                        "num_io_nodes",
                                        "romio_cb_alltoall",
                                        "romio_cb_ds_threshold",
                                        "romio_cb_fr_*",
                                        "romio_cb_pfr",
                                        "romio_lustre_*",
                                        "cray_*",
                                        NULL};
