/* missing_peers.h - diagnose an open that waits for ranks which run without Brio. */
#ifndef ADIO_MISSING_PEERS_H
#define ADIO_MISSING_PEERS_H

#include <mpi.h>
#include <stdint.h>

/*
 * Call after an open's first reduction, with the result of its first word, which is 0 on all ranks.
 * Open MPI matches that reduction with one in its own open, so any other value aborts the job.
 */
void missing_peers_verify_result(MPI_Comm comm, uint64_t zero_word);

/*
 * Call while a reduction on `comm` waits, with *next_check_ns initially 0. Aborts the job if a rank
 * of `comm` on this node runs without Brio: that rank waits in the MPI library's own open, from
 * which no error of Brio's can release it.
 */
void missing_peers_check(MPI_Comm comm, uint64_t waited_ns, uint64_t *next_check_ns);

#endif
