/*
 * messages.c - the engine's point-to-point calls, and all requests.
 *
 * SMPI lacks MPI_Improbe, and cannot wake a polling rank when a request completes. So messages are
 * matched here, and timed with the latency and bandwidth of SimGrid's platform. A node's link
 * carries one message at a time in each direction. The switches are never a bottleneck.
 */
#include "adio/base/arithmetic.h"
#include "simulation/machine/machine.h"
#include <string.h>

enum { OVERHEAD_NS = 200, LOOPBACK_LATENCY_NS = 200, MAX_EAGER_BYTES = 8192 };

struct request {
    struct request *next; /* in a queue of unmatched requests */
    int source, tag, size;
    void *buffer;
    int64_t envelope_ns; /* of a send: when a probe finds it */
    int64_t data_ns;     /* of an eager send: when its data has arrived; else 0 */
    int64_t complete_ns;
    bool is_freed, is_unmatched;

    MPI_Grequest_query_function *query; /* NULL unless it is a generalized request */
    MPI_Grequest_free_function *release;
    void *state;
    char eager_data[];
};

static int get_index(const struct rank *rank)
{
    return (int)(rank - machine->ranks);
}

static void wake_rank(struct rank *rank, int64_t time_ns)
{
    wake_thread(&rank->main_thread, time_ns);
    for (struct thread *thread = rank->main_thread.next;
         thread && thread_level == MPI_THREAD_MULTIPLE; thread = thread->next)
        wake_thread(thread, time_ns);
}

/* A peer is identified by its rank in MPI_COMM_WORLD, and a message by its tag. */
static void check_arguments(MPI_Datatype type, int tag, MPI_Comm comm)
{
    static MPI_Comm checked_comm;
    int size = machine->rank_count;
    if (comm != checked_comm)
        PMPI_Comm_size(comm, &size);
    if (type != MPI_BYTE || tag < 0 || size != machine->rank_count)
        fail_simulation("a message needs MPI_BYTE, a tag (%d) and a communicator of all ranks (%d)",
                        tag, size);
    checked_comm = comm;
}

static void append_request(struct request_queue *queue, struct request *request)
{
    request->is_unmatched = true;
    *(queue->last ? &queue->last->next : &queue->first) = request;
    queue->last = request;
}

static struct request *remove_request(struct request_queue *queue, struct request *request)
{
    struct request *previous = NULL;
    for (struct request *each = queue->first; each != request; each = each->next)
        previous = each;
    *(previous ? &previous->next : &queue->first) = request->next;
    if (queue->last == request)
        queue->last = previous;
    return request;
}

static struct request *find_match(const struct request_queue *queue, int source, int tag)
{
    struct request *request = queue->first;
    while (request &&
           (request->tag != tag || (request->source != source &&
                                    request->source != MPI_ANY_SOURCE && source != MPI_ANY_SOURCE)))
        request = request->next;
    return request;
}

static int64_t get_latency(const struct rank *sender, const struct rank *receiver)
{
    return sender->node == receiver->node ? LOOPBACK_LATENCY_NS : machine->latency_ns;
}

/* Returns the time at which the last byte arrives. */
static int64_t reserve_links(const struct rank *sender, const struct rank *receiver, int size,
                             int64_t start_ns)
{
    int64_t duration_ns = (int64_t)(size / machine->bytes_per_ns), end_ns = start_ns + duration_ns;
    if (sender->node != receiver->node) {
        int64_t *sending_ns = &machine->nodes[sender->node].sending_until_ns;
        int64_t *receiving_ns = &machine->nodes[receiver->node].receiving_until_ns;
        *sending_ns = max64(*sending_ns, start_ns) + duration_ns;
        *receiving_ns = max64(*receiving_ns, start_ns) + duration_ns;
        end_ns = max64(*sending_ns, *receiving_ns);
    }
    return end_ns + get_latency(sender, receiver);
}

static void destroy_if_unused(struct request *request)
{
    if (!request->is_freed || request->is_unmatched || request->complete_ns == NEVER)
        return;
    if (request->release)
        request->release(request->state);
    measure_free(request);
}

/* A message that is not eager starts when the sender has learnt of the match. */
static void deliver_message(struct request *send, struct request *receive, struct rank *receiver)
{
    struct rank *sender = &machine->ranks[send->source];
    int64_t match_ns = max64(get_time_ns(), send->envelope_ns);
    int64_t reply_ns = match_ns + get_latency(sender, receiver);
    if (send->size > receive->size)
        fail_simulation("a message of %d bytes from rank %d has a receive of %d bytes", send->size,
                        send->source, receive->size);
    memcpy(receive->buffer, send->buffer, (size_t)send->size);
    receive->source = send->source;
    receive->size = send->size;
    int64_t received_ns = send->data_ns ? max64(match_ns, send->data_ns)
                                        : reserve_links(sender, receiver, send->size, reply_ns);
    int64_t sent_ns = send->complete_ns != NEVER ? NEVER : send->data_ns ? reply_ns : received_ns;
    receive->complete_ns = received_ns;
    send->complete_ns = min64(send->complete_ns, sent_ns);
    send->is_unmatched = receive->is_unmatched = false;
    destroy_if_unused(send);
    destroy_if_unused(receive);
    wake_rank(receiver, received_ns);
    wake_rank(sender, sent_ns);
}

static void count_message(struct rank *receiver, int size)
{
    int source = get_index(own_rank), destination = get_index(receiver);
    own_rank->counts.sent_messages++;
    own_rank->counts.sent_bytes += size;
    receiver->counts.received_messages++;
    own_rank->peers[destination / 64] |= UINT64_C(1) << destination % 64;
    receiver->peers[source / 64] |= UINT64_C(1) << source % 64;
}

static struct request *create_request(int source, int tag, const void *buffer, int size,
                                      size_t eager_size)
{
    sleep_until(get_time_ns() + OVERHEAD_NS);
    record_progress();
    struct request *request = measure_allocate(sizeof *request + eager_size);
    *request = (struct request){
        .source = source, .tag = tag, .size = size, .buffer = (void *)buffer, .complete_ns = NEVER};
    return request;
}

static MPI_Request start_send(const void *buffer, int size, int destination, int tag,
                              bool is_synchronous)
{
    struct rank *receiver = &machine->ranks[destination];
    bool is_eager = size <= MAX_EAGER_BYTES;
    struct request *send =
        create_request(get_index(own_rank), tag, buffer, size, is_eager ? (size_t)size : 0);
    int64_t now_ns = get_time_ns();
    count_message(receiver, size);
    send->envelope_ns = now_ns + get_latency(own_rank, receiver);
    if (is_eager) {
        send->buffer = memcpy(send->eager_data, buffer, (size_t)size);
        send->data_ns = reserve_links(own_rank, receiver, size, now_ns);
        send->complete_ns = is_synchronous ? NEVER : now_ns;
    }
    struct request_queue *receives = &receiver->unmatched_receives[tag % TAG_BUCKETS];
    struct request *receive = find_match(receives, send->source, tag);
    if (receive) {
        deliver_message(send, remove_request(receives, receive), receiver);
    } else {
        append_request(&receiver->unmatched_sends[tag % TAG_BUCKETS], send);
        wake_rank(receiver, send->envelope_ns);
    }
    return (MPI_Request)send;
}

int send_standard(const void *buffer, int size, MPI_Datatype type, int destination, int tag,
                  MPI_Comm comm, MPI_Request *handle)
{
    check_arguments(type, tag, comm);
    *handle = start_send(buffer, size, destination, tag, false);
    return MPI_SUCCESS;
}

int send_synchronous(const void *buffer, int size, MPI_Datatype type, int destination, int tag,
                     MPI_Comm comm, MPI_Request *handle)
{
    check_arguments(type, tag, comm);
    *handle = start_send(buffer, size, destination, tag, true);
    return MPI_SUCCESS;
}

int post_receive(void *buffer, int size, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                 MPI_Request *handle)
{
    check_arguments(type, tag, comm);
    struct request *receive = create_request(source, tag, buffer, size, 0);
    struct request_queue *sends = &own_rank->unmatched_sends[tag % TAG_BUCKETS];
    struct request *send = find_match(sends, source, tag);
    *handle = (MPI_Request)receive;
    if (send)
        deliver_message(remove_request(sends, send), receive, own_rank);
    else
        append_request(&own_rank->unmatched_receives[tag % TAG_BUCKETS], receive);
    return MPI_SUCCESS;
}

static void fill_status(const struct request *request, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        *status = (MPI_Status){request->source, request->tag, MPI_SUCCESS, request->size, 0};
}

static struct request *find_arrived_send(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    check_arguments(MPI_BYTE, tag, comm);
    struct request *send = find_match(&own_rank->unmatched_sends[tag % TAG_BUCKETS], source, tag);
    if (!send || send->envelope_ns > get_time_ns()) {
        record_failed_poll(send ? send->envelope_ns : NEVER);
        return NULL;
    }
    fill_status(send, status);
    return send;
}

int probe_message(int source, int tag, MPI_Comm comm, int *is_found, MPI_Status *status)
{
    *is_found = find_arrived_send(source, tag, comm, status) != NULL;
    return MPI_SUCCESS;
}

int probe_matched(int source, int tag, MPI_Comm comm, int *is_found, MPI_Message *message,
                  MPI_Status *status)
{
    struct request *send = find_arrived_send(source, tag, comm, status);
    if ((*is_found = send != NULL))
        *message = remove_request(&own_rank->unmatched_sends[tag % TAG_BUCKETS], send);
    return MPI_SUCCESS;
}

int receive_matched(void *buffer, int size, MPI_Datatype type, MPI_Message *message,
                    MPI_Request *handle)
{
    (void)type;
    struct request *send = *message;
    struct request *receive = create_request(send->source, send->tag, buffer, size, 0);
    *handle = (MPI_Request)receive;
    deliver_message(send, receive, own_rank);
    return MPI_SUCCESS;
}

int PMPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                        MPI_Grequest_cancel_function *cancel, void *state, MPI_Request *handle)
{
    (void)cancel;
    struct request *request = measure_allocate(sizeof *request);
    *request =
        (struct request){.complete_ns = NEVER, .query = query, .release = release, .state = state};
    *handle = (MPI_Request)request;
    return MPI_SUCCESS;
}

int PMPI_Grequest_complete(MPI_Request handle)
{
    struct request *request = (struct request *)handle;
    request->complete_ns = 0;
    destroy_if_unused(request);
    wake_rank(own_rank, get_time_ns());
    return MPI_SUCCESS;
}

int get_request_status(MPI_Request handle, int *is_complete, MPI_Status *status)
{
    struct request *request = (struct request *)handle;
    *is_complete = !request || request->complete_ns <= get_time_ns();
    if (!*is_complete)
        record_failed_poll(request->complete_ns);
    else if (request && request->query)
        return request->query(request->state, status ? status : &(MPI_Status){0});
    else if (request)
        fill_status(request, status);
    return MPI_SUCCESS;
}

int test_request(MPI_Request *handle, int *is_complete, MPI_Status *status)
{
    int code = get_request_status(*handle, is_complete, status);
    if (*is_complete && *handle != MPI_REQUEST_NULL) {
        free_request(handle);
        record_progress();
    }
    return code;
}

int wait_for_request(MPI_Request *handle, MPI_Status *status)
{
    for (int is_complete;; pause_thread()) {
        run_progress_hook();
        int code = test_request(handle, &is_complete, status);
        if (is_complete)
            return code;
    }
}

/* As in most MPI libraries, only an unmatched receive can be cancelled. */
int cancel_request(MPI_Request *handle)
{
    struct request *request = (struct request *)*handle;
    if (request->is_unmatched && !request->envelope_ns) {
        remove_request(&own_rank->unmatched_receives[request->tag % TAG_BUCKETS], request);
        request->is_unmatched = false;
        request->complete_ns = 0;
    }
    return MPI_SUCCESS;
}

int free_request(MPI_Request *handle)
{
    struct request *request = (struct request *)*handle;
    *handle = MPI_REQUEST_NULL;
    request->is_freed = true;
    destroy_if_unused(request);
    return MPI_SUCCESS;
}
