/*
 * arrival_markers.h - for the debug log: which ranks have not arrived at the start of an open.
 *
 * Brio has no communicator yet, and a message on the application's could match one of its receives.
 * So ranks that wait create markers in a hidden directory, and its creator logs the absent ones. No
 * rank depends on another's marker, so any of them may lack BRIO_DEBUG or the directory.
 */
#ifndef ADIO_ARRIVAL_MARKERS_H
#define ADIO_ARRIVAL_MARKERS_H

#include "adio/file/file.h"

/* context_acquire for arguments->comm, with markers if the log is enabled. */
int context_acquire_with_markers(const struct open_arguments *arguments,
                                 struct comm_context **result, struct error *error);

#endif
