#!/bin/sh
# The cases of behaviour.c, through shared memory and by messages, with and without threads.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 mpi/behaviour --skip 2_gib "$@"
job 2 mpi/behaviour --threads --hint brio_shared_memory=false --skip '2_gib|^name|sidecar|depth|direct'
concurrent='^(finishes|starting_is|messages|waits|starts|blocking|requests_in_every|requests_that)'
job 2 mpi/behaviour --hint brio_shared_memory=false --only "$concurrent"
job 3 mpi/behaviour --threads --only "$concurrent|^threads|control_on_one|bad_opens|^lease|^lock|^ranks_"
job 2 mpi/interposed
job 2 mpi/interposed --threads --only without_a_thread
job 6 mpi/behaviour --hint brio_shared_memory=false --only '^layers'

(export BRIO_DEBUG=open && job 1 mpi/behaviour --only ^messages_name) 2>"$scratch/log"
grep 'set_view: file=file disp=16 etype_size=4 filetype_size=4 .* datarep=native' "$scratch/log"
grep 'error: call=MPI_File_read class=[0-9]* text=.*count is -1' "$scratch/log"
