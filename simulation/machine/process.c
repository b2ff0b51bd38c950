/* process.c - what each rank sees of its process and of the MPI library. */
#include "adio/base/libc_hook.h"
#include "adio/base/symbol.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include "simulation/machine/machine.h"
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#define NODE_MEMORY_BYTES (INT64_C(256) << 30)

int thread_level;
static libc_hook *installed_hook;
static bool has_progress_hook;
static progress_callback *progress_hook;

static int query_thread_level(int *level)
{
    *level = thread_level;
    return MPI_SUCCESS;
}

/* Only SMPI's blocking reductions use a tree. */
static int reduce_blocking(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                           MPI_Comm comm, MPI_Request *handle)
{
    int code = NEXT(PMPI_Allreduce)(input, output, count, type, op, comm);
    PMPI_Grequest_start(NULL, NULL, NULL, NULL, handle);
    PMPI_Grequest_complete(*handle);
    return code;
}

/* SMPI's splits take minutes with 10,000 ranks. */
static int split_by_node(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node_comm)
{
    int first_rank = own_rank->node * machine->ranks_per_node;
    int range[][3] = {{first_rank, first_rank + machine->ranks_per_node - 1, 1}};
    MPI_Group group, node_group;
    (void)type, (void)key, (void)info;
    if (PMPI_Comm_group(comm, &group) || PMPI_Group_range_incl(group, 1, range, &node_group) ||
        NEXT(PMPI_Comm_create)(comm, node_group, node_comm) || PMPI_Group_free(&node_group))
        return MPI_ERR_OTHER;
    return PMPI_Group_free(&group);
}

/* SMPI aborts in this call. */
int PMPI_Comm_get_parent(MPI_Comm *parent)
{
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

/* Resolves each NEXT(name). RTLD_NEXT would search a list that has an entry for each rank. */
void *brio_next_definition(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } replacements[] = {{"MPI_Isend", send_standard},
                        {"MPI_Issend", send_synchronous},
                        {"MPI_Irecv", post_receive},
                        {"MPI_Iprobe", probe_message},
                        {"MPI_Improbe", probe_matched},
                        {"MPI_Imrecv", receive_matched},
                        {"MPI_Request_get_status", get_request_status},
                        {"MPI_Test", test_request},
                        {"MPI_Wait", wait_for_request},
                        {"MPI_Cancel", cancel_request},
                        {"MPI_Request_free", free_request},
                        {"MPI_Iallreduce", reduce_blocking},
                        {"MPI_Comm_split_type", split_by_node},
                        {"MPI_Query_thread", query_thread_level}};
    static void *simgrid;
    for (size_t index = 0; index < sizeof replacements / sizeof *replacements; index++)
        if (!strcmp(name + (name[0] == 'P'), replacements[index].name))
            return replacements[index].function;
    if (!simgrid)
        simgrid = dlopen("libsimgrid.so", RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(simgrid, name);
}

void measure_set_progress_hook(bool has_hook)
{
    has_progress_hook = has_hook;
}

/* As in Open MPI and MPICH 5. The workload has no request pending in SMPI's own blocking calls. */
WRAP(bool, mpi_library_has_progress_hook, void)
{
    return has_progress_hook;
}

WRAP(void, mpi_library_set_progress_hook, progress_callback *poll)
{
    progress_hook = has_progress_hook ? poll : NULL;
}

void run_progress_hook(void)
{
    if (progress_hook && !progress_hook())
        progress_hook = NULL;
}

/* The workload calls no C library function on an open file, so only Brio's probe runs the hook. */
void brio_set_libc_hook(libc_hook *hook)
{
    installed_hook = hook;
}

WRAP(int, truncate, const char *path, off_t size)
{
    if (installed_hook)
        installed_hook(LIBC_OBSERVE, false);
    return __real_truncate(path, size);
}

/* /proc/self lists the descriptors of all ranks. */
WRAP(bool, application_has_file_open, int fd)
{
    (void)fd;
    return false;
}

WRAP(int64_t, memory_limit_get, void)
{
    return NODE_MEMORY_BYTES;
}

WRAP(int, sched_getaffinity, pid_t pid, size_t size, cpu_set_t *processors)
{
    (void)pid;
    CPU_ZERO_S(size, processors);
    CPU_SET_S((own_rank - machine->ranks) % machine->ranks_per_node, size, processors);
    return 0;
}

/* The ranks share one set of signal handlers. */
WRAP(int, __sigaction, int signal_number, const struct sigaction *action,
     struct sigaction *previous)
{
    (void)signal_number, (void)action;
    if (previous)
        *previous = (struct sigaction){.sa_handler = SIG_IGN};
    return 0;
}

/* These two search all ranks' copies of the program. Brio detects GPU runtimes and profilers so. */
WRAP(int, dl_iterate_phdr, void *callback, void *state)
{
    (void)callback, (void)state;
    return 0;
}

WRAP(int, dladdr, const void *address, Dl_info *info)
{
    (void)address, (void)info;
    return 0;
}
