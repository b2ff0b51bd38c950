/* workload.h - every kind of access, for tests that deny Brio a resource. */
#ifndef TEST_WORKLOAD_H
#define TEST_WORKLOAD_H

/*
 * Collective. Writes and reads interleaved extents in every way on a communicator that Brio has not
 * seen, and checks the bytes. Returns the file's brio_queue, which lasts until the next call.
 */
const char *run_workload(const char *hints);

#endif
