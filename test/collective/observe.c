#include "test/collective/observe.h"
#include "adio/comm/file_comm.h"
#include "test/faults/redirect.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

struct observed observed;

static int get_setting(const char *name, int default_value)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : default_value;
}

int node_count(void)
{
    return (ranks - 1) / get_setting("BRIO_TEST_NODE_SIZE", ranks) + 1;
}

static int observed_split(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    observed.communicators++;
    return MPI_LIBRARY(PMPI_Comm_split_type)(comm, type, key, info, node);
}

static void *attach(int id, const void *address, int flags)
{
    return rank == get_setting("BRIO_TEST_RANK_WITHOUT_SEGMENT", -1) ? MAP_FAILED
                                                                     : shmat(id, address, flags);
}

static void record_message(int tag, bool is_synchronous)
{
    observed.messages++;
    observed.synchronous_messages += is_synchronous;
    observed.routed_messages += tag % TAGS >= TAG_ROUTED && tag % TAGS <= TAG_LAST_ROUTED;
    if (tag % TAGS != TAG_MESSAGE && tag % TAGS != TAG_ODD_MESSAGE)
        return;
    observed.in_this_round = 1 + (tag == observed.round_tag ? observed.in_this_round : 0);
    observed.rounds += tag != observed.round_tag;
    observed.round_tag = tag;
    if (observed.in_this_round > observed.max_per_round)
        observed.max_per_round = observed.in_this_round;
}

#define OBSERVED_SEND(name, is_synchronous)                                                     \
    static int observed_##name(const void *data, int count, MPI_Datatype type, int to, int tag, \
                               MPI_Comm comm, MPI_Request *request)                             \
    {                                                                                           \
        record_message(tag, is_synchronous);                                                    \
        return MPI_LIBRARY(PMPI_##name)(data, count, type, to, tag, comm, request);             \
    }
OBSERVED_SEND(Isend, false)
OBSERVED_SEND(Issend, true)

static void record_call(off_t offset, size_t size)
{
    if ((int64_t)size > observed.max_call_bytes)
        observed.max_call_bytes = (int64_t)size;
    if (observed.on_call)
        observed.on_call(offset, (int64_t)size);
}

static ssize_t observed_pread(int fd, void *data, size_t size, off_t offset)
{
    observed.reads++;
    observed.bytes_read += (int64_t)size;
    record_call(offset, size);
    return pread(fd, data, size, offset);
}

static ssize_t observed_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    observed.writes++;
    observed.bytes_written += (int64_t)size;
    record_call(offset, size);
    return pwrite(fd, data, size, offset);
}

void reset_observations(void)
{
    static const struct redirection system[] = {{"pread", (void (*)(void))observed_pread},
                                                {"pwrite", (void (*)(void))observed_pwrite},
                                                {"shmat", (void (*)(void))attach}},
                                    mpi[] = {
                                        {"PMPI_Isend", (void (*)(void))observed_Isend},
                                        {"PMPI_Issend", (void (*)(void))observed_Issend},
                                        {"PMPI_Comm_split_type", (void (*)(void))observed_split}};
    static bool installed;
    if (!installed) {
        CHECK(redirect_imports(system, LENGTH(system)) >= LENGTH(system));
        redirect_mpi_calls(mpi, LENGTH(mpi));
    }
    installed = true;
    observed = (struct observed){.round_tag = -1};
}

MPI_File open_observed(MPI_Comm comm, int amode, const char *hints)
{
    char all[300];
    reset_observations();
    (void)snprintf(all, sizeof all, "brio_queue=plain %s", hints);
    MPI_File file = open_file(comm, "file", amode, all);
    reset_observations();
    return file;
}
