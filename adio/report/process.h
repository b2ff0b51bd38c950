/* process.h - the process that writes a record, and the I/O library that calls Brio. */
#ifndef ADIO_REPORT_PROCESS_H
#define ADIO_REPORT_PROCESS_H

#include "adio/report/json.h"

/* Call it for each file that is opened while the report is on. */
void process_record_open(int world_rank, int world_size);
int process_get_world_rank(void);
int process_get_world_size(void);
bool process_is_forked_child(void);
const char *process_get_job_id(void); /* "" under an unknown launcher */

/* Adds `change` to the number of files that are open, reported or not, and returns it. */
int process_count_files(int change);

/* Microseconds since 1970, for a time of the monotonic clock. */
uint64_t process_get_unix_time_us(uint64_t nanoseconds);

/*
 * Prints the member "job", which must be a record's last. It ends in PROCESS_ENDED_WIDTH characters
 * that contain 0, and then a brace, so that the exit time can overwrite them later.
 */
enum { PROCESS_ENDED_WIDTH = 17 };
void process_print_job(struct json *json);

/* Prints a line with the member "no_record", which explains why there is no record. */
void process_print_no_record(FILE *out);

/* "h5py", "netCDF", "PnetCDF", "HDF5" or "ADIOS2" if that has made the current call; else NULL. */
const char *process_find_calling_library(void);

#endif
