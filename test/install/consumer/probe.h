/* probe.h - a mock for an I/O library. */
#ifndef PROBE_H
#define PROBE_H

/* Writes a file and prints KEY=VALUE for brio_version and for `keys`. Returns an exit status. */
int probe(char **keys);

#endif
