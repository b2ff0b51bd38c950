/* memory_limit.h - the memory that this process shares with the others of its job on the node. */
#ifndef ADIO_MEMORY_LIMIT_H
#define ADIO_MEMORY_LIMIT_H

#include <stdint.h>

/* The minimum of the physical memory and the cgroup's limit, in bytes, as of the first call. */
int64_t memory_limit_get(void);

/*
 * The lowest limit of the cgroups in `membership_path`, which has the format of /proc/self/cgroup,
 * and of their ancestors under `mount_path`. INT64_MAX if there is none, or none can be read.
 */
int64_t memory_limit_read_cgroups(const char *membership_path, const char *mount_path);

#endif
