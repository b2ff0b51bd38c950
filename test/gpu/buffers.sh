#!/bin/sh
# Buffers in GPU memory: through a node's shared memory, and through messages as between nodes.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

job 2 gpu/buffers "$@"
job 3 gpu/buffers --threads --only 'unpinned|threads'
LEVEL_ZERO_DIRECTORY=old_loader/ job 2 gpu/buffers --hint brio_shared_memory=false \
    --hint cb_buffer_size=256K --only 'loaded_late|every_call|end_of_file|failure'
