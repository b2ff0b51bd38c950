/* opening.h - the state of a collective open, which its steps share. */
#ifndef ADIO_OPENING_H
#define ADIO_OPENING_H

#include "adio/comm/wait.h"
#include "adio/file/file.h"

/* Hashes of what a rank's name means. Both are 0 unless the open is read-only and shared. */
struct name_hashes {
    uint64_t path, working_directory; /* the second is 0 for an absolute path */
};

struct name_hashes hash_name(const char *path);

struct opening {
    struct adio_file *file;
    const struct open_arguments *arguments;
    struct file_comm comm;
    struct error *error;
    struct filesystem local_filesystem; /* as this node has it mounted; only on the node's leader */
    struct file_status found;           /* by this rank */
    bool job_has_other_nodes;           /* according to any rank */
    bool names_differ;                  /* between the ranks of a read-only open */
    bool created;                       /* by this rank */
    int64_t size;                       /* of the file, as the root rank found it */
    uint64_t root_mounts;               /* see open_result.mounts */
    const char *path;                   /* the name without its prefix */
    struct name_hashes name_hashes;
};

static inline bool spans_nodes(const struct opening *opening)
{
    return opening->comm.context->leaders.count > 1;
}

/* The collective steps after the choice of a driver, in order. Each returns an MPI class. */
int choose_partial_open(struct opening *opening);
int open_on_root(struct opening *opening);
int open_on_peers(struct opening *opening);

/* partial_open.c. The second is collective, follows the leaders' opens, and returns an MPI class.
 */
bool is_open_left_to_leader(const struct adio_file *file);
int share_leader_descriptor(struct opening *opening);

#endif
