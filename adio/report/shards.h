/*
 * shards.h - a report's records from many writers, in one file for each node.
 *
 * An append to the report needs a lock, for which thousands of ranks would wait. O_APPEND is atomic
 * within a node, so they append without a lock to REPORT.brio-shards/JOB@HOST. Rank 0 moves those
 * records into the report when it exits, and brio report also reads the shards of a killed job.
 */
#ifndef ADIO_REPORT_SHARDS_H
#define ADIO_REPORT_SHARDS_H

#include <stdbool.h>

/*
 * `flags` are those of append_line. Returns false if the caller must append to the report itself.
 */
bool shards_append_line(const char *report_path, int flags, const char *job_id, const char *line);

/* Calls `visit` for each shard of the job, or of all jobs if `job_id` is NULL. */
typedef void shard_visitor(const char *shard_path, void *state);
void shards_visit(const char *report_path, const char *job_id, shard_visitor *visit, void *state);

/* Moves the records of those shards into the report. A shard that cannot be appended remains. */
void shards_merge(const char *report_path, int flags, const char *job_id);

#endif
