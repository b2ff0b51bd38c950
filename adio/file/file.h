/*
 * file.h - an open file, as the engine has it.
 *
 * The functions here return an MPI class and describe a failure in *error. The collective ones
 * take this rank's error so far in *error, still take part, and give every rank the same one.
 */
#ifndef ADIO_FILE_H
#define ADIO_FILE_H

#include "adio/collective/two_phase.h"
#include "adio/drivers/choose.h"
#include "adio/file/commit.h"
#include "adio/file/flush_points.h"
#include "adio/independent/transfer.h"
#include "adio/progress/progress.h"

/* Each layer has its own part, and sees no more than that. */
struct adio_file {
    struct storage storage;
    struct cache_handle cache;
    struct file_comm comm;
    struct commit commit;
    struct flush_points flush_points;
    struct file_locks lock;
    struct two_phase two_phase;
    struct pending_list pending;
    int64_t shared_pointer_base; /* see shared_pointer.c */

    int amode;
    bool is_open_partial;     /* see partial_open.c */
    int64_t initial_position; /* of the individual pointer */
    struct hints hints;
    struct stats stats;
    struct adio_file *next_recorded_file; /* see record.c */
    struct choice choice;
    const struct adio_driver *multi_node_driver; /* for after a spawn or a connect */
    int permissions; /* for the root rank to set once all ranks have the file, or -1 */
};

struct open_arguments {
    MPI_Comm comm;
    const char *name; /* may be NULL if *error is set */
    int amode;
    struct hints *hints;      /* this rank's, which the call then changes */
    bool progress_hook;       /* the MPI library has one */
    bool job_has_other_nodes; /* ranks outside `comm` may use the file from other nodes */
    bool job_has_other_ranks; /* there may be ranks outside `comm`, on any node */
    bool intercepts_mpi;      /* the application's other MPI calls go through Brio */
};

/* Collective. `file` is zeroed memory, or NULL if *error is set. */
int file_open(struct adio_file *file, const struct open_arguments *arguments, struct error *error);

/* Collective. The file is closed even if it fails. The caller then calls file_destroy. */
int file_close(struct adio_file *file, struct error *error);

/* Frees what a file holds on this rank, however far its open got. */
void file_destroy(struct adio_file *file);

/* Revokes the permissions that file_perm does not grant, once all ranks have opened the file. */
void file_apply_permissions(struct adio_file *file);

/* Local. Call before the process spawns or connects to processes that may open the file too. */
void file_prepare_connect(struct adio_file *file);

int file_delete(const char *name, struct hints *hints, struct error *error);

/* Collective. */
int file_sync(struct adio_file *file, struct error *error);
int file_resize(struct adio_file *file, int64_t size, bool allocate, struct error *error);
int file_set_atomic(struct adio_file *file, bool atomic, struct error *error);
int file_update_hints(struct adio_file *file, struct hints *requested, struct error *error);

/* Initializes an empty transfer. */
void file_begin_transfer(struct adio_file *file, struct transfer *transfer);

/* Local. Applications pass back the result of MPI_File_get_info, which requests no change. */
void file_drop_repeated_hints(struct adio_file *file, struct hints *requested);

/* The hints as they are really in use. */
void file_visit_hints(struct adio_file *file, hint_visitor *visit, void *state);

/* Collective: fails with MPI_ERR_NOT_SAME unless all ranks give one value. */
int require_same_value(struct file_comm *comm, int64_t value, const char *parameter_name,
                       struct error *error);

/* Collective: the ranks' hints become one set. */
int reconcile_hints(struct file_comm *comm, struct hints *hints, struct error *error);

#endif
