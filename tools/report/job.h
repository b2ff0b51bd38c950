/* job.h - the records of one job, added up by file and by rank. */
#ifndef TOOLS_REPORT_JOB_H
#define TOOLS_REPORT_JOB_H

#include "tools/report/record.h"

/* All opens of the files whose names differ only in their numbers. */
struct group {
    const char *name; /* with * for each number that differs */
    struct record *records;
    const struct record *slowest_record; /* supplies the driver, hints and rank count */
    double opens, files;
    double roots; /* ranks that were rank 0 of an open. Their opens may be concurrent */
    double read_end;
    double missing_ranks; /* of unclosed files, which ended before they wrote their records */
    unsigned features;
    bool interleaved[BRIO_DIRECTIONS];
    struct totals totals;
    double seconds; /* that the group cost the job */
};

struct job {
    struct job *next;
    struct record *records, *last_record; /* in the order of the report */
    void *starts;                         /* map from a rank to its starting time */

    /* job_compute_totals sets the rest. */
    int ranks, nodes;
    double started, seconds; /* 0 if the records are of release 1.0 */
    bool has_exit_time;      /* if not, `seconds` ends at the last close */
    double unclosed_files, missing_ranks;
    int signal_number; /* that ended a rank with an open file, or 0 */
    double opens, files;
    double small_files; /* in groups that pass group_has_small_files */
    struct totals totals;
    double io_seconds; /* of the rank that spent longest in I/O */
    size_t group_count;
    struct group *groups; /* by descending `seconds` */
    size_t rank_count;
    struct rank *ranks_by_busy_time; /* the ranks by descending I/O time minus wait time */
};

struct jobs {
    struct job *first;
    size_t count;
    void *by_id;
    void *unclosed_by_id;      /* map from an unclosed file's id to its combined record */
    bool may_be_empty;         /* an empty report gets no message */
    const json_t *diagnostics; /* the value of "no_record", or NULL */
};

/* What several groups cost a job. Starts zeroed. */
struct cost {
    void *by_rank; /* map from a rank to the time of the files that only it opened */
    double longest, seconds;
};

/* Jobs are in the order of their first records, but those of shards in that of their starts. */
void jobs_add(struct jobs *jobs, struct record *record, bool is_from_shard);
void job_compute_totals(struct job *job);

/* Whether the bytes per file are too few to amortise an open. */
bool group_has_small_files(const struct group *group);

/* Per-rank files are used concurrently, so only the maximum of the ranks' sums counts. */
void cost_add(struct cost *cost, const struct group *group, double seconds);

#endif
