/*
 * check.h - the interface of a check, and the checks' shared helpers.
 *
 * A check fires on counts wherever it can, so that a short test run gets the advice of a long one.
 * Time only orders the advice.
 */
#ifndef TOOLS_REPORT_CHECK_H
#define TOOLS_REPORT_CHECK_H

#include "tools/report/job.h"
#include "tools/report/text.h"
#include <math.h>

enum {
    MIN_CALL_COUNT = 100,
    SMALL_CALL_BYTES = 4 << 10,
    SMALL_EXTENT_BYTES = 64 << 10,
    MIN_TOTAL_BYTES = 4 << 20,
};

/* The layer that made the MPI calls. */
enum library { DIRECT_MPI, HDF5, H5PY, NETCDF, PNETCDF, LIBRARY_COUNT };

/* The data that a check examines. */
struct check_input {
    const struct job *job;
    const struct group *group; /* NULL for a check of the whole job, as are the members below */
    const struct totals *totals;
    const struct record *record; /* the group's slowest */
    enum library library;

    /* For the direction of the check. */
    enum brio_direction direction;
    const struct direction *direction_totals;
    const struct access *independent, *collective;
    const char *direction_name; /* "read" or "write" */
};

struct check_result {
    const char *evidence;     /* NULL if the check does not apply */
    double seconds;           /* potential saving, summed over the group's opens */
    const char *fix;          /* if it depends on the evidence */
    const char *prerequisite; /* NULL, or text to prepend to the check's fix */
};

struct check {
    const char *name, *title;
    struct check_result (*apply)(const struct check_input *input);
    enum brio_direction direction;
    bool either_direction; /* tries reads and then writes */
    bool whole_job;
    const char *fixes[LIBRARY_COUNT]; /* H5PY defaults to HDF5, and all to DIRECT_MPI */
};

/* Each list ends with a check that has no name. */
extern const struct check call_checks[], rank_checks[], file_checks[], hint_checks[];

static const struct check_result no_finding;

bool has_feature(const struct check_input *input, enum feature feature);
bool hint_equals(const struct check_input *input, const char *key, const char *value);
double get_hint_value(const struct check_input *input, const char *key);

/* In reads and writes, including the work that write-behind deferred to later calls. */
double get_access_seconds(const struct check_input *input);
double get_independent_seconds(const struct check_input *input);
double get_direction_seconds(const struct check_input *input);

/* The bytes that all opens read in excess of the files' sizes. */
double get_bytes_reread_across_opens(const struct check_input *input);

/* What the file's rank 0 wrote beyond its share, if the ranks' data then overwrote it. */
double get_fill_value_bytes(const struct check_input *input);

/* Calls of under SMALL_CALL_BYTES bytes. */
double count_small_calls(const struct access *access);
double count_all_calls(const struct totals *totals);

#endif
