/* peer_process.h - examine another process of this job through /proc. Calls no MPI. */
#ifndef ADIO_PEER_PROCESS_H
#define ADIO_PEER_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct peer_process {
    int rank;          /* as its launcher set it */
    const char *cause; /* completes "rank N ..." */
};

/* Whether `pid` is a rank of this job that cannot use Brio. False in any doubt. */
bool peer_process_lacks_brio(pid_t pid, struct peer_process *peer);

#endif
