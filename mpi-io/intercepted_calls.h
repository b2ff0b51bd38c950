/*
 * intercepted_calls.h - every MPI call that can order two ranks, with its number of arguments.
 *
 * The includer defines a macro for each kind:
 *
 *   COLLECTIVE               blocks until other ranks make the call too
 *   SYNCHRONIZING            the same, and no rank returns before all have called; the entry also
 *                            has the communicator and a count, as parameters a to e, g to n
 *   BROADCAST                as COLLECTIVE, but the root receives nothing
 *   INTERCOMM                as COLLECTIVE, and may reach processes of another job
 *   MESSAGE                  any other that can signal another rank; a receive signals MPI_Ssend
 *   PROBE                    can only receive
 *   CONNECT                  starts or connects to other processes
 *   ABORT                    ends the process
 *   EPOCH_BEGIN, EPOCH_END   delimit a passive-target epoch
 *   EXTENSION                as MESSAGE, with the prefix MPIX_
 *   ENQUEUE                  an MPIX_ call that takes effect later, on a GPU's stream
 *
 * The Wait and Test calls are in completion.c, the Spawn calls in mpi_library/spawn.c, and
 * MPI_Finalize closes the files. test/cache/intercepted.sh compares this table with <mpi.h> and
 * <mpi-ext.h>.
 */
#define COUNTED(kind, name, arguments) kind(name, arguments)
#ifdef HAVE_MPI_LARGE_COUNT
#undef COUNTED
#define COUNTED(kind, name, arguments) kind(name, arguments) kind(name##_c, arguments)
#endif

/* A collective operation, and its nonblocking form. */
#define OPERATION(name, nonblocking, arguments, with_request) \
    COUNTED(COLLECTIVE, name, arguments) COUNTED(MESSAGE, nonblocking, with_request)

// clang-format off
COUNTED(MESSAGE, Send, 6)
COUNTED(MESSAGE, Bsend, 6)
COUNTED(MESSAGE, Ssend, 6)
COUNTED(MESSAGE, Rsend, 6)
COUNTED(MESSAGE, Isend, 7)
COUNTED(MESSAGE, Ibsend, 7)
COUNTED(MESSAGE, Issend, 7)
COUNTED(MESSAGE, Irsend, 7)
COUNTED(MESSAGE, Recv, 7)
COUNTED(MESSAGE, Irecv, 7)
COUNTED(MESSAGE, Mrecv, 5)
COUNTED(MESSAGE, Imrecv, 5)
COUNTED(MESSAGE, Sendrecv, 12)
COUNTED(MESSAGE, Sendrecv_replace, 9)
MESSAGE(Mprobe, 5)
MESSAGE(Improbe, 6)
MESSAGE(Start, 1)
MESSAGE(Startall, 2)
PROBE(Probe, 4)
PROBE(Iprobe, 5)

SYNCHRONIZING(Barrier, 1, a, 1)
MESSAGE(Ibarrier, 2)
COUNTED(BROADCAST, Bcast, 5)
COUNTED(MESSAGE, Ibcast, 6)
OPERATION(Gather, Igather, 8, 9)
OPERATION(Gatherv, Igatherv, 9, 10)
OPERATION(Scatter, Iscatter, 8, 9)
OPERATION(Scatterv, Iscatterv, 9, 10)
OPERATION(Allgather, Iallgather, 7, 8)
OPERATION(Allgatherv, Iallgatherv, 8, 9)
OPERATION(Alltoall, Ialltoall, 7, 8)
OPERATION(Alltoallv, Ialltoallv, 9, 10)
OPERATION(Alltoallw, Ialltoallw, 9, 10)
OPERATION(Reduce, Ireduce, 7, 8)
SYNCHRONIZING(Allreduce, 6, g, c)
#ifdef HAVE_MPI_LARGE_COUNT
SYNCHRONIZING(Allreduce_c, 6, g, c)
#endif
COUNTED(MESSAGE, Iallreduce, 7)
OPERATION(Reduce_scatter, Ireduce_scatter, 6, 7)
OPERATION(Reduce_scatter_block, Ireduce_scatter_block, 6, 7)
OPERATION(Scan, Iscan, 6, 7)
OPERATION(Exscan, Iexscan, 6, 7)
OPERATION(Neighbor_allgather, Ineighbor_allgather, 7, 8)
OPERATION(Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9)
OPERATION(Neighbor_alltoall, Ineighbor_alltoall, 7, 8)
OPERATION(Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10)
OPERATION(Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10)

COLLECTIVE(Comm_dup, 2)
COLLECTIVE(Comm_dup_with_info, 3)
MESSAGE(Comm_idup, 3)
COLLECTIVE(Comm_create, 3)
COLLECTIVE(Comm_create_group, 4)
COLLECTIVE(Comm_split, 4)
COLLECTIVE(Comm_split_type, 5)
COLLECTIVE(Comm_set_info, 2)
COLLECTIVE(Comm_free, 1)
INTERCOMM(Intercomm_create, 6)
COLLECTIVE(Intercomm_merge, 3)
COLLECTIVE(Cart_create, 6)
COLLECTIVE(Cart_sub, 3)
COLLECTIVE(Graph_create, 6)
COLLECTIVE(Dist_graph_create, 9)
COLLECTIVE(Dist_graph_create_adjacent, 10)

CONNECT(Comm_accept, 5)
CONNECT(Comm_connect, 5)
COLLECTIVE(Comm_disconnect, 1)
CONNECT(Comm_join, 2)
MESSAGE(Publish_name, 3)
MESSAGE(Unpublish_name, 3)
PROBE(Lookup_name, 3)
ABORT(Abort, 2)

COUNTED(COLLECTIVE, Win_create, 6)
COUNTED(COLLECTIVE, Win_allocate, 6)
COUNTED(COLLECTIVE, Win_allocate_shared, 6)
COLLECTIVE(Win_create_dynamic, 3)
COLLECTIVE(Win_set_info, 2)
COLLECTIVE(Win_free, 1)
COLLECTIVE(Win_fence, 2)
MESSAGE(Win_post, 3)
MESSAGE(Win_start, 3)
MESSAGE(Win_complete, 1)
PROBE(Win_wait, 1)
PROBE(Win_test, 2)
EPOCH_BEGIN(Win_lock, 4)
EPOCH_END(Win_unlock, 2)
EPOCH_BEGIN(Win_lock_all, 2)
EPOCH_END(Win_unlock_all, 1)
MESSAGE(Win_flush, 2)
MESSAGE(Win_flush_all, 1)
MESSAGE(Win_flush_local, 2)
MESSAGE(Win_flush_local_all, 1)
MESSAGE(Win_sync, 1)
COUNTED(MESSAGE, Put, 8)
COUNTED(MESSAGE, Get, 8)
COUNTED(MESSAGE, Accumulate, 9)
COUNTED(MESSAGE, Get_accumulate, 12)
COUNTED(MESSAGE, Rput, 9)
COUNTED(MESSAGE, Rget, 9)
COUNTED(MESSAGE, Raccumulate, 10)
COUNTED(MESSAGE, Rget_accumulate, 13)
MESSAGE(Fetch_and_op, 7)
MESSAGE(Compare_and_swap, 7)

#ifdef HAVE_MPI_SESSIONS /* and so the rest of MPI 4.0, but perhaps for large counts */
COUNTED(MESSAGE, Isendrecv, 12)
COUNTED(MESSAGE, Isendrecv_replace, 9)
MESSAGE(Pready, 2)
MESSAGE(Pready_range, 3)
MESSAGE(Pready_list, 3)
PROBE(Parrived, 3)
MESSAGE(Comm_idup_with_info, 4)
COLLECTIVE(Comm_create_from_group, 5)
INTERCOMM(Intercomm_create_from_groups, 8)
#endif

#ifdef HAVE_MPIX_COMM_AGREE
EXTENSION(Comm_agree, 2)
EXTENSION(Comm_revoke, 1)
EXTENSION(Comm_shrink, 2)
#endif

#ifdef HAVE_MPIX_COMM_IAGREE
EXTENSION(Comm_iagree, 3)
EXTENSION(Comm_is_revoked, 2)
#endif

#ifdef HAVE_MPIX_STREAM_SEND
EXTENSION(Stream_comm_create, 3)
EXTENSION(Stream_comm_create_multiplex, 4)
COUNTED(EXTENSION, Stream_send, 8)
COUNTED(EXTENSION, Stream_recv, 9)
COUNTED(EXTENSION, Stream_isend, 9)
COUNTED(EXTENSION, Stream_irecv, 9)
COUNTED(ENQUEUE, Send_enqueue, 6)
COUNTED(ENQUEUE, Recv_enqueue, 7)
COUNTED(ENQUEUE, Isend_enqueue, 7)
COUNTED(ENQUEUE, Irecv_enqueue, 7)
COUNTED(ENQUEUE, Allreduce_enqueue, 6)
ENQUEUE(Wait_enqueue, 2)
ENQUEUE(Waitall_enqueue, 3)
#endif

#ifdef HAVE_MPIX_THREADCOMM_INIT
EXTENSION(Threadcomm_init, 3)
EXTENSION(Threadcomm_start, 1)
EXTENSION(Threadcomm_finish, 1)
EXTENSION(Threadcomm_free, 1)
#endif

#ifdef HAVE_MPIX_REQUEST_IS_COMPLETE
EXTENSION(Request_is_complete, 1)
#endif
// clang-format on

#undef COUNTED
#undef OPERATION
