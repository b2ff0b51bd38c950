# Nodes, shared memory, reductions and the lock manager.

library_sources += \
	adio/comm/context.c \
	adio/comm/context.h \
	adio/comm/file_comm.c \
	adio/comm/file_comm.h \
	adio/comm/missing_peers.c \
	adio/comm/missing_peers.h \
	adio/comm/peer_process.c \
	adio/comm/peer_process.h \
	adio/comm/mpi_calls.c \
	adio/comm/mpi_calls.h \
	adio/comm/nodes.c \
	adio/comm/nodes.h \
	adio/comm/segment.c \
	adio/comm/segment.h \
	adio/comm/tree.c \
	adio/comm/wait.c \
	adio/comm/wait.h
