/* protocol.c - the nonblocking state machines of the lock server and its clients. */
#include "adio/lock/protocol.h"
#include "adio/comm/mpi_calls.h"
#include "adio/lock/backend.h"

/* The approximate cost of a change of holder besides its messages, if nodes cache the file. */
enum { FLUSH_COST_NS = 500000 };

#define BUFFER(object) ((struct message_buffer){&(object), sizeof(object)})

static enum tag get_reply_tag(enum lock_id id)
{
    return id == LOCK_ATOMIC ? TAG_ATOMIC_GRANT : TAG_POINTER_GRANT;
}

static bool receive_message(struct lock_server *server, struct file_comm *comm)
{
    const struct lock_message *message = &server->message;
    struct message_buffer buffer = BUFFER(server->message);
    if ((server->sender < 0 &&
         !comm_receive_any(comm, &buffer, TAG_LOCK_REQUEST, &server->sender, &server->request)) ||
        !comm_test(comm, &server->request))
        return false;
    if (message->is_unlock) {
        lock_table_remove(&server->tables[message->id], server->sender);
        server->values[message->id] = message->value;
    } else if (server->state == SERVER_RUNNING) {
        lock_table_add(&server->tables[message->id], server->sender, message->range);
    }
    server->sender = -1;
    server->received_count++;
    return true;
}

static void grant_requests(struct lock_server *server, struct file_comm *comm, enum lock_id id)
{
    struct lock_table *table = &server->tables[id];
    for (int rank; (rank = lock_table_grant_next(table)) >= 0;) {
        struct lock_reply *reply = &server->replies[(size_t)rank * LOCK_COUNT + id];
        *reply = (struct lock_reply){table->entries[rank].interval.high, server->values[id]};
        comm_send_constant(comm, BUFFER(*reply), rank, get_reply_tag(id));
    }
}

static bool step_server(struct lock_server *server, struct file_comm *comm)
{
    bool has_progressed = false, is_held = false;
    while (receive_message(server, comm))
        has_progressed = true;
    for (enum lock_id id = 0; id < LOCK_COUNT; id++) {
        if (has_progressed && server->state == SERVER_RUNNING)
            grant_requests(server, comm, id);
        is_held |= server->tables[id].granted_count > 0;
    }
    if (server->state != SERVER_DRAINING || is_held)
        return has_progressed;
    for (int rank = 0; rank < comm->context->size; rank++)
        comm_send_constant(comm, BUFFER(server->values), rank, TAG_LOCK_SHUTDOWN);
    server->state = SERVER_STOPPED;
    return true;
}

/* An unlock is sent synchronously, so that this rank keeps polling until it has arrived. */
static enum client_state step_client(struct lock_manager *manager, struct lock_client *client,
                                     enum client_state state)
{
    struct file_comm *comm = &manager->comm;
    switch (state) {
    case LOCK_QUEUED:
        comm_receive(comm, BUFFER(client->reply), 0, get_reply_tag(client->message.id),
                     &client->request);
        comm_send_constant(comm, BUFFER(client->message), 0, TAG_LOCK_REQUEST);
        manager->sent_count++;
        return LOCK_SENT;
    case UNLOCK_QUEUED:
        comm_send(comm, BUFFER(client->message), 0, TAG_LOCK_REQUEST, true, &client->request);
        manager->sent_count++;
        return UNLOCK_SENT;
    case LOCK_SENT:
        if (!manager->is_shut_down)
            return comm_test(comm, &client->request) ? HELD : LOCK_SENT;
        comm_abandon(&client->request);
        return UNLOCKED;
    case UNLOCK_SENT:
        return comm_test(comm, &client->request) ? UNLOCKED : UNLOCK_SENT;
    default:
        return state;
    }
}

static void receive_shutdown_notice(struct lock_manager *manager)
{
    struct file_comm *comm = &manager->comm;
    struct message_buffer buffer = BUFFER(manager->final_values);
    int sender;
    if (!manager->is_receiving_notice)
        manager->is_receiving_notice =
            comm_receive_any(comm, &buffer, TAG_LOCK_SHUTDOWN, &sender, &manager->notice_request);
    if (manager->is_receiving_notice && comm_test(comm, &manager->notice_request))
        manager->is_shut_down = true;
}

static bool step_protocol(struct lock_manager *manager)
{
    bool has_progressed = false, is_waiting = false;
    for (int id = 0; id < LOCK_COUNT; id++) {
        struct lock_client *client = &manager->clients[id];
        enum client_state previous_state = client->state,
                          state = step_client(manager, client, previous_state);
        if (state != previous_state)
            client->state = state;
        has_progressed |= state != previous_state;
        is_waiting |= previous_state == LOCK_SENT || previous_state == UNLOCK_SENT;
    }
    if (is_waiting) {
        comm_poll(manager->comm.context);
        receive_shutdown_notice(manager);
    }
    return (manager->comm.context->rank == 0 && step_server(&manager->server, &manager->comm)) ||
           has_progressed;
}

bool lock_protocol_poll(struct lock_manager *manager)
{
    if (!mutex_try_lock(&manager->protocol_mutex))
        return false;
    bool has_progressed = step_protocol(manager);
    mutex_unlock(&manager->protocol_mutex);
    return has_progressed;
}

bool lock_protocol_try_drain(struct lock_manager *manager, int64_t sent_count, bool expects_notice)
{
    struct comm_context *context = manager->comm.context;
    if (!mutex_try_lock(&manager->protocol_mutex))
        return false;
    comm_poll(context);
    (void)step_protocol(manager);
    if (expects_notice)
        receive_shutdown_notice(manager);
    bool is_drained = manager->clients[LOCK_ATOMIC].state == UNLOCKED &&
                      manager->clients[LOCK_POINTER].state == UNLOCKED &&
                      (manager->is_shut_down || !expects_notice) &&
                      (context->rank != 0 || (manager->server.received_count >= sent_count &&
                                              manager->server.state != SERVER_DRAINING));
    mutex_unlock(&manager->protocol_mutex);
    return is_drained || context->revoked_by;
}

/* The mutex guards the text of the failure. */
static bool has_failed(struct lock_manager *manager, struct error *error)
{
    if (!manager->comm.context->revoked_by || !mutex_try_lock(&manager->protocol_mutex))
        return false;
    bool is_revoked = comm_is_revoked(&manager->comm, error);
    mutex_unlock(&manager->protocol_mutex);
    return is_revoked;
}

static enum lock_result try_server(struct lock *lock, struct lock_request *request,
                                   struct error *error)
{
    struct lock_manager *manager = lock->file->manager;
    struct lock_client *client = &manager->clients[lock->id];
    bool is_new = client->state == UNLOCKED;
    if (is_new && manager->is_shut_down) {
        lock->value = manager->final_values[lock->id];
        return LOCK_SHUT_DOWN;
    }
    if (is_new) {
        struct lock_range range = {request->low, request->high, lock_get_ahead_limit(lock, request),
                                   request->writing};
        if (lock->id == LOCK_POINTER || (request->leased && request->leases_whole_file))
            range = WHOLE_FILE_RANGE(request->writing || lock->id == LOCK_POINTER);
        client->message = (struct lock_message){.range = range, .id = lock->id};
        client->start_ns = clock_nanoseconds();
        client->state = LOCK_QUEUED;
    }
    (void)lock_protocol_poll(manager);
    if (client->state != HELD)
        return has_failed(manager, error) ? LOCK_FAILED : LOCK_PENDING;
    lock->held = client->message.range;
    lock->held.high = client->reply.high;
    lock->value = client->reply.value;
    bool must_flush = lock->id == LOCK_ATOMIC && lock->file->storage->cached;
    lease_begin(lock, clock_nanoseconds() - client->start_ns + (must_flush ? FLUSH_COST_NS : 0));
    return LOCK_GRANTED;
}

static void release_to_server(struct lock *lock, struct error *error)
{
    struct lock_client *client = &lock->file->manager->clients[lock->id];
    (void)error;
    ASSERT(client->state == HELD);
    client->message.is_unlock = true;
    client->message.value = lock->value;
    client->state = UNLOCK_QUEUED;
    (void)lock_protocol_poll(lock->file->manager);
    lock_schedule_poll();
}

const struct lock_backend lock_backend_server = {
    .name = "server", .has_leases = true, .try_acquire = try_server, .release = release_to_server};
