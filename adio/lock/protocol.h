/* protocol.h - the messages of manager.h, and each rank's state between them. */
#ifndef ADIO_LOCK_PROTOCOL_H
#define ADIO_LOCK_PROTOCOL_H

#include "adio/base/mutex.h"
#include "adio/lock/lock.h"

/* To the server. */
struct lock_message {
    struct lock_range range;
    int64_t value; /* of an unlock */
    enum lock_id id;
    bool is_unlock;
};

/* From the server. Its shutdown notice is the value of each lock instead. */
struct lock_reply {
    int64_t high, value;
};

/* In UNLOCKED and HELD the lease's user owns the lock_client, and otherwise the polling thread. */
enum client_state { UNLOCKED, LOCK_QUEUED, LOCK_SENT, HELD, UNLOCK_QUEUED, UNLOCK_SENT };

/* A reply proves that the preceding message has arrived, so each direction needs one buffer. */
struct lock_client {
    _Atomic enum client_state state;
    struct lock_message message;
    struct lock_reply reply;
    MPI_Request request;
    uint64_t start_ns;
};

/* Only rank 0 uses it. */
struct lock_server {
    struct lock_table tables[LOCK_COUNT];
    int64_t values[LOCK_COUNT];
    struct lock_reply *replies; /* for each rank and lock */
    struct lock_message message;
    MPI_Request request;
    int sender; /* of the message that is being received, or -1 */
    int64_t received_count;
    _Atomic enum { SERVER_RUNNING, SERVER_DRAINING, SERVER_STOPPED } state;
};

struct lock_manager {
    struct file_comm comm; /* a copy, since the file's own belongs to its collective calls */
    struct lock_client clients[LOCK_COUNT];
    atomic_bool is_shut_down;
    struct lock_manager *next;

    /* Only ever try-locked, since the MPI library's progress hook can reenter the protocol. */
    struct mutex protocol_mutex; /* guards every MPI call, and the members below */
    int64_t sent_count;
    bool is_receiving_notice;
    MPI_Request notice_request;
    int64_t final_values[LOCK_COUNT];
    struct lock_server server;
};

/* Sends and receives, unless another thread is doing so. Returns whether it made progress. */
bool lock_protocol_poll(struct lock_manager *manager);

/*
 * Polls too. Returns true in a revoked context, or once this rank holds no lock, has any expected
 * shutdown notice, and on rank 0 has received `sent_count` messages and is not SERVER_DRAINING.
 */
bool lock_protocol_try_drain(struct lock_manager *manager, int64_t sent_count, bool expects_notice);

/* Starts the task that polls every manager that needs it. */
void lock_schedule_poll(void);

#endif
