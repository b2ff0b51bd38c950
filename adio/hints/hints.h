/*
 * hints.h - the one table of hints, and the values that a file has for them.
 *
 * The table drives parsing, MPI_File_get_info and the manual. Nothing here calls MPI.
 */
#ifndef ADIO_HINTS_H
#define ADIO_HINTS_H

#include "adio/base/error.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum hint {
    HINT_CB_BUFFER_SIZE,
    HINT_CB_BLOCK_SIZE,
    HINT_CB_NODES,
    HINT_CB_CONFIG_LIST,
    HINT_COLLECTIVE_BUFFERING,
    HINT_CB_READ,
    HINT_CB_WRITE,
    HINT_NO_INDEP_RW,
    HINT_DS_READ,
    HINT_DS_WRITE,
    HINT_IND_RD_BUFFER_SIZE,
    HINT_IND_WR_BUFFER_SIZE,
    HINT_MIN_FDOMAIN_SIZE,
    HINT_SYNCHRONIZED_FLUSH,
    HINT_STRIPING_UNIT,
    HINT_STRIPING_FACTOR,
    HINT_START_IODEVICE,
    HINT_OVERSTRIPING_RATIO,
    HINT_CO_RATIO,
    HINT_COLL_THRESHOLD,
    HINT_DS_IN_COLL,
    HINT_NODES_MULTIPLIER,
    HINT_WRITE_LOCK_MODE,
    HINT_LOCK_AHEAD,
    HINT_LOCK_AHEAD_RANGES,
    HINT_DIRECT_READ,
    HINT_DIRECT_WRITE,
    HINT_FILE_PERM,
    HINT_ACCESS_STYLE,
    HINT_DRIVER,
    HINT_QUEUE,
    HINT_SHARED_MEMORY,
    HINT_TIMING,
    HINT_WRITE_BEHIND,
    HINT_WRITE_BEHIND_SIZE,
    HINT_UNIQUE_OPEN,
    HINT_LOCK_MANAGER,
    HINT_EXCHANGE_RADIX,
    HINT_COUNT
};

enum hint_switch { SWITCH_AUTOMATIC, SWITCH_ENABLE, SWITCH_DISABLE };
enum hint_queue { HINT_QUEUE_URING, HINT_QUEUE_AIO, HINT_QUEUE_SYNCHRONOUS };
enum hint_access_style {
    STYLE_READ_ONCE = 1,
    STYLE_WRITE_ONCE = 2,
    STYLE_READ_MOSTLY = 4,
    STYLE_WRITE_MOSTLY = 8,
    STYLE_SEQUENTIAL = 16,
    STYLE_REVERSE_SEQUENTIAL = 32,
    STYLE_RANDOM = 64
};

/* The source of a value, in order of increasing priority. */
enum hint_source { SOURCE_DEFAULT, SOURCE_FILE, SOURCE_APPLICATION, SOURCE_ENVIRONMENT };

enum {
    HINT_VALUE_SIZE = 1025,
    HINT_IGNORED_SIZE = 256,
    HINT_NAME_SIZE = 32,
    MIN_INFO_VALUE_LENGTH = 254 /* the smallest value limit of any MPI library */
};

/* Trivially copyable, so that ranks can send it. */
struct hints {
    int64_t value[HINT_COUNT];
    int64_t requested[HINT_COUNT]; /* before the engine adjusted `value`; unset for a default */
    uint8_t source[HINT_COUNT];
    char config_list[HINT_VALUE_SIZE];
    char driver[HINT_NAME_SIZE];     /* as requested; "" for automatic */
    char ignored[HINT_IGNORED_SIZE]; /* the keys that were not applied */
};

void hints_init(struct hints *hints);

/* Whether anything was set or ignored since hints_init. */
bool hints_has_any(const struct hints *hints);

/*
 * Sets one pair. An invalid value is listed in `ignored` and changes nothing. So is an unknown key,
 * unless it comes from the application, which may intend it for another library. Read-only keys are
 * skipped.
 */
void hints_set(struct hints *hints, const char *key, const char *value, enum hint_source source);

/* Adds the hints of the file that ROMIO_HINTS names. Returns false if there is none to read. */
bool hints_load_user_file(struct hints *hints, struct error *error);

/* Adds the hints of /etc/romio-hints. Does not check again for a file that was missing. */
void hints_load_system_file(struct hints *hints, struct error *error);

/* Adds the hints of BRIO_HINTS, MPIO_DIRECT_READ and MPIO_DIRECT_WRITE. */
void hints_load_variables(struct hints *hints);

/* Adds the hints of MPICH_MPIIO_HINTS whose pattern matches `name`, or `path` (no prefix). */
void hints_load_patterns(struct hints *hints, const char *name, const char *path);

/*
 * Parses the text of a hints file or of BRIO_HINTS, which may contain any bytes. Of duplicate keys
 * the first applies in a file, as in ROMIO, and the last applies elsewhere.
 */
void hints_parse(struct hints *hints, const char *text, size_t length, enum hint_source source);

/* For a value that the engine cannot use: lists the key as ignored and restores the default. */
void hints_ignore(struct hints *hints, enum hint hint);

/* Only lists the key as ignored. The caller sets `value`; `requested` is unchanged. */
void hints_mark_unapplied(struct hints *hints, enum hint hint);

/* Records the driver in use, so that a hint that names it again is not a change. */
void hints_record_driver(struct hints *hints, const char *name);

/* Merges two ranks' hints into `lower`. The higher-priority source wins; on a tie, `lower`. */
void hints_merge(struct hints *lower, const struct hints *higher);

/*
 * Removes from `changes` each hint that repeats the value in use, as HDF5's do in every set_view.
 * If nothing else was set, hints_has_any(changes) is then false.
 */
void hints_drop_repeats(struct hints *changes, const struct hints *in_use);

/*
 * Enlarges the default buffers where every call waits for a device or a server. Then limits each
 * to 1/16 of `rank_memory_bytes`, a rank's share of its node's memory, but not below 1 MiB.
 */
void hints_adjust_buffer_sizes(struct hints *hints, bool local_filesystem,
                               int64_t rank_memory_bytes);

/* Applies `changes` to an open file's hints. A change to an open-only hint is ignored. */
void hints_update(struct hints *hints, const struct hints *changes);

/* The read-only values that an open file reports. */
struct effective_hints {
    const char *filename;
    const char *driver;          /* brio_driver */
    const char *filesystem_type; /* romio_filesystem_type */
    const int *aggregators;      /* ranks, for romio_aggregator_list */
    int aggregator_count;
    bool visibility_immediate;
};

/* Calls `visit` for each key that MPI_File_get_info reports. No value is empty. */
typedef void hint_visitor(void *state, const char *key, const char *value, enum hint_source source);
void hints_visit(const struct hints *hints, const struct effective_hints *effective,
                 hint_visitor *visit, void *state);

/*
 * Returns the number of aggregators that `list` assigns to `host`, which has `ranks` ranks, or -1
 * if `list` is malformed. Sets *item to the index of the matching item. If no item matches, returns
 * 0 and sets *item to -1.
 */
int config_list_count_aggregators(const char *list, const char *host, int ranks, int *item);

/* "default", "hints file", "program" or "environment", as `brio info` prints them. */
const char *hints_get_source_name(enum hint_source source);

#endif
