# The examples are plain MPI programs, not linked with Brio: test/clients preloads it into them.

noinst_PROGRAMS += examples/ghost3d examples/producer
examples_ghost3d_LDADD =
examples_producer_LDADD =

EXTRA_DIST += examples/matrix.f90 examples/shared_log.py
