/*
 * completion.c - the Wait and Test calls, while Brio has active requests.
 *
 * The MPI library completes the requests. A thread that waits for one of Brio's advances the
 * transfers meanwhile. A failed request's error is raised on its file's handler, which the standard
 * requires and generalized requests cannot do. While Brio has no requests, each call is forwarded
 * directly to the MPI library.
 */
#include "adio/base/symbol.h"
#include "adio/comm/wait.h"
#include "adio/progress/background.h"
#include "adio/storage/visibility.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/request.h"
#include <stdlib.h>
#include <string.h>

enum scope { ONE, ANY, ALL, SOME };

struct completion {
    enum scope scope;
    enum { WAIT, TEST, GET_STATUS } mode; /* GET_STATUS is MPI_Request_get_status */
    int count;
    MPI_Request *requests;
    MPI_Status *statuses;
    int *flag, *outcount, *indices; /* `outcount` is also the index of Waitany */
};

static int forward_wait(const struct completion *c)
{
    if (c->scope == ONE)
        return NEXT(PMPI_Wait)(c->requests, c->statuses);
    if (c->scope == ANY)
        return NEXT(PMPI_Waitany)(c->count, c->requests, c->outcount, c->statuses);
    if (c->scope == ALL)
        return NEXT(PMPI_Waitall)(c->count, c->requests, c->statuses);
    return NEXT(PMPI_Waitsome)(c->count, c->requests, c->outcount, c->indices, c->statuses);
}

static int forward_test(const struct completion *c)
{
    if (c->scope == ONE)
        return NEXT(PMPI_Test)(c->requests, c->flag, c->statuses);
    if (c->scope == ANY)
        return NEXT(PMPI_Testany)(c->count, c->requests, c->outcount, c->flag, c->statuses);
    if (c->scope == ALL)
        return NEXT(PMPI_Testall)(c->count, c->requests, c->flag, c->statuses);
    return NEXT(PMPI_Testsome)(c->count, c->requests, c->outcount, c->indices, c->statuses);
}

static int forward_get_status(const struct completion *c)
{
#ifdef HAVE_MPI_REQUEST_GET_STATUS_ALL
    if (c->scope == ANY)
        return NEXT(PMPI_Request_get_status_any)(c->count, c->requests, c->outcount, c->flag,
                                                 c->statuses);
    if (c->scope == ALL)
        return NEXT(PMPI_Request_get_status_all)(c->count, c->requests, c->flag, c->statuses);
    if (c->scope == SOME)
        return NEXT(PMPI_Request_get_status_some)(c->count, c->requests, c->outcount, c->indices,
                                                  c->statuses);
#endif
    return NEXT(PMPI_Request_get_status)(*c->requests, c->flag, c->statuses);
}

/* Yields when idle: the progress thread, or a kernel thread, may need this CPU. */
static bool advance_transfers(enum runner runner, struct poller *poller)
{
    bool has_progressed = progress_advance(runner);
    if (has_progressed || runner != RUNNER_WAITING) /* so it only yields */
        *poller = (struct poller){0};
    if (!has_progressed && progress_is_busy())
        (void)wait_pause(poller);
    requests_complete_finished();
    return has_progressed;
}

static int poll_library(const struct completion *c)
{
    requests_complete_finished();
    int result = c->mode == GET_STATUS ? forward_get_status(c) : forward_test(c);
    if (c->scope == SOME)
        *c->flag = result != MPI_SUCCESS || *c->outcount != 0;
    return result;
}

/* File I/O must not delay a call that has none of Brio's requests. */
static enum runner select_runner(const struct completion *c)
{
    for (int i = 0; i < c->count; i++)
        if (request_find(c->requests[i]))
            return c->mode == WAIT ? RUNNER_WAITING : RUNNER_TESTING;
    return RUNNER_OTHER;
}

static int test_with_progress(const struct completion *c)
{
    int result = poll_library(c);
    if (result == MPI_SUCCESS && !*c->flag &&
        advance_transfers(select_runner(c), &(struct poller){0}))
        return poll_library(c);
    return result;
}

/*
 * Waits for Brio's requests one by one, because testing the whole array after each step would take
 * quadratic time. MPI_Request_get_status makes progress on the application's messages.
 */
static int wait_for_file_requests(const struct completion *c)
{
    int result = MPI_SUCCESS, done = 0, is_waiting = 0;
    for (int i = 0; i < c->count && result == MPI_SUCCESS; i++) {
        struct pending *pending = request_find(c->requests[i]);
        if (!pending || !pending->unfinished)
            continue;
        struct poller poller = {0};
        progress_thread_count_waiting(!is_waiting);
        is_waiting = 1;
        bool is_for_server =
            pending->transfer.is_independent && !storage_is_local(pending->transfer.storage);
        for (int idle_count = 0; result == MPI_SUCCESS;) {
            idle_count = advance_transfers(RUNNER_WAITING, &poller) ? 0 : idle_count + 1;
            if (!pending->unfinished)
                break;
            if (is_for_server && idle_count > YIELDS_BEFORE_SLEEPING)
                poller.min_sleep_ns = FILESYSTEM_SLEEP_NS;
            result = NEXT(PMPI_Request_get_status)(c->requests[i], &done, MPI_STATUS_IGNORE);
        }
    }
    progress_thread_count_waiting(-is_waiting);
    return result;
}

static int wait_with_progress(const struct completion *c)
{
    bool for_all = c->scope == ONE || c->scope == ALL;
    int result = for_all ? wait_for_file_requests(c) : MPI_SUCCESS;
    enum runner runner = for_all ? RUNNER_OTHER : select_runner(c);
    struct poller poller = {0};
    progress_thread_count_waiting(runner == RUNNER_WAITING);
    while (result == MPI_SUCCESS && !*c->flag && progress_is_busy())
        if ((result = poll_library(c)) == MPI_SUCCESS && !*c->flag)
            advance_transfers(runner, &poller);
    progress_thread_count_waiting(-(runner == RUNNER_WAITING));
    requests_complete_finished();
    if (result != MPI_SUCCESS || *c->flag)
        return result;
    *c->flag = true;
    return forward_wait(c);
}

/* Returns the index of the request for status `status_index`, or -1 if it is incomplete. */
static int get_request_index(const struct completion *c, const MPI_Request *handles,
                             int status_index)
{
    int index = c->scope == ANY    ? *c->outcount
                : c->scope == SOME ? c->indices[status_index]
                                   : status_index;
    if (index < 0 || index >= c->count)
        return -1;
    return (c->mode == GET_STATUS ? *c->flag : c->requests[index] != handles[index]) ? index : -1;
}

static int get_status_count(const struct completion *c)
{
    return c->scope == ALL ? c->count : c->scope == SOME ? *c->outcount : 1;
}

static int set_status_error(const struct completion *c, int status_index, int class, int result)
{
    if (c->scope == ONE || c->scope == ANY)
        return class;
    if (c->statuses == MPI_STATUSES_IGNORE)
        return MPI_ERR_IN_STATUS;
    for (int i = 0; result == MPI_SUCCESS && i < get_status_count(c); i++)
        c->statuses[i].MPI_ERROR = MPI_SUCCESS;
    c->statuses[status_index].MPI_ERROR = class;
    return MPI_ERR_IN_STATUS;
}

static int raise_failures(const struct completion *c, const MPI_Request *handles,
                          const struct completion_context *context, int result)
{
    for (int status_index = 0; status_index < get_status_count(c); status_index++) {
        int index = get_request_index(c, handles, status_index);
        struct pending *failed = index < 0 ? NULL : find_failed_request(context, handles[index]);
        if (!failed)
            continue;
        struct file *file = handle_find(failed->handle);
        if (!atomic_exchange(&failed->reported, true) && file)
            pointer_roll_back(file, failed->flags, failed->update);
        int class = errhandler_raise(failed->handle, failed->call, &failed->transfer.error);
        result = set_status_error(c, status_index, class, result);
    }
    return result;
}

/*
 * Whether the call completed a request that is not Brio's. Brio's requests synchronize with other
 * ranks only in a collective transfer, which performs its own acquire.
 */
static bool completed_other_request(const struct completion *c, const MPI_Request *handles,
                                    int file_request_count)
{
    int completed = c->scope == SOME ? *c->outcount : c->scope != ALL;
    for (int i = 0; *c->flag && c->scope == ALL && i < c->count; i++)
        completed += handles[i] != MPI_REQUEST_NULL;
    return *c->flag && completed > file_request_count;
}

static int run_completion(struct completion c)
{
    enum { MAX_STACK_REQUESTS = 64 };
    MPI_Request stack_requests[MAX_STACK_REQUESTS];
    struct completion_context context = {0};
    int done = 0;
    if (c.mode == WAIT || c.scope == SOME)
        c.flag = &done;
    if (c.count <= 0 || !c.requests) /* the MPI library validates the arguments */
        return c.mode == WAIT ? forward_wait(&c) : poll_library(&c);
    MPI_Request *handles = c.count <= MAX_STACK_REQUESTS
                               ? stack_requests
                               : malloc((size_t)c.count * sizeof(MPI_Request));
    if (handles)
        memcpy(handles, c.requests, (size_t)c.count * sizeof(MPI_Request));
    struct completion_context *outer = set_completion_context(handles ? &context : NULL);
    int result = c.mode == WAIT ? wait_with_progress(&c) : test_with_progress(&c);
    set_completion_context(outer);
    if (!handles || result != MPI_SUCCESS || completed_other_request(&c, handles, context.freed))
        visibility_acquire();
    if (handles && context.failures) {
        result = raise_failures(&c, handles, &context, result);
        clear_completion_context(&context);
    }
    if (handles != stack_requests)
        free(handles);
    return result;
}

/* Each wrapper forwards to its own name, so that a profiler loaded after Brio sees the call. */
#define WRAP_ONE(attributes, name, parameters, arguments, ...)       \
    attributes int name parameters                                   \
    {                                                                \
        if (requests_exist())                                        \
            return run_completion((struct completion){__VA_ARGS__}); \
        int result = NEXT(name) arguments;                           \
        visibility_acquire();                                        \
        return result;                                               \
    }
#define WRAP(name, ...) \
    WRAP_ONE(, P##name, __VA_ARGS__) WRAP_ONE(__attribute__((weak)), name, __VA_ARGS__)

// clang-format off
WRAP(MPI_Wait, (MPI_Request *request, MPI_Status *status), (request, status),
     ONE, WAIT, 1, request, .statuses = status)
WRAP(MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status), (request, flag, status),
     ONE, TEST, 1, request, status, .flag = flag)
WRAP(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
     (request, flag, status), ONE, GET_STATUS, 1, &request, status, .flag = flag)

WRAP(MPI_Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),
     (count, requests, index, status), ANY, WAIT, count, requests, status, .outcount = index)
WRAP(MPI_Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status),
     (count, requests, index, flag, status),
     ANY, TEST, count, requests, status, .flag = flag, .outcount = index)

WRAP(MPI_Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]),
     (count, requests, statuses), ALL, WAIT, count, requests, .statuses = statuses)
WRAP(MPI_Testall, (int count, MPI_Request requests[], int *flag, MPI_Status statuses[]),
     (count, requests, flag, statuses), ALL, TEST, count, requests, statuses, .flag = flag)

WRAP(MPI_Waitsome,
     (int count, MPI_Request requests[], int *outcount, int indices[], MPI_Status statuses[]),
     (count, requests, outcount, indices, statuses),
     SOME, WAIT, count, requests, statuses, .outcount = outcount, .indices = indices)
WRAP(MPI_Testsome,
     (int count, MPI_Request requests[], int *outcount, int indices[], MPI_Status statuses[]),
     (count, requests, outcount, indices, statuses),
     SOME, TEST, count, requests, statuses, .outcount = outcount, .indices = indices)

#ifdef HAVE_MPI_REQUEST_GET_STATUS_ALL
WRAP(MPI_Request_get_status_any,
     (int count, GET_STATUS_CONST MPI_Request requests[], int *index, int *flag, MPI_Status *status),
     (count, requests, index, flag, status),
     ANY, GET_STATUS, count, (MPI_Request *)requests, status, .flag = flag, .outcount = index)
WRAP(MPI_Request_get_status_all,
     (int count, GET_STATUS_CONST MPI_Request requests[], int *flag, MPI_Status statuses[]),
     (count, requests, flag, statuses),
     ALL, GET_STATUS, count, (MPI_Request *)requests, statuses, .flag = flag)
WRAP(MPI_Request_get_status_some,
     (int count, GET_STATUS_CONST MPI_Request requests[], int *outcount, int indices[], MPI_Status statuses[]),
     (count, requests, outcount, indices, statuses),
     SOME, GET_STATUS, count, (MPI_Request *)requests, statuses, .outcount = outcount, .indices = indices)
#endif
// clang-format on
