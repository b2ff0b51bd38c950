/* adio.h - the built-in drivers. */
#ifndef ADIO_H
#define ADIO_H

#include "brio_driver.h"

extern const struct adio_driver adio_generic, adio_nfs, adio_scalable, adio_failsafe;
extern const struct adio_driver adio_lustre, adio_gpfs, adio_beegfs, adio_ceph;

/* The same names, for several nodes whose clients' caches are not coherent. */
extern const struct adio_driver adio_beegfs_cached, adio_ceph_cached, adio_scalable_cached;

/* Variants for FUSE mounts. Users know the first two by the name "failsafe". */
extern const struct adio_driver adio_fuse, adio_glusterfs, adio_ceph_fuse;

/* A capability that load.c sets: the driver's `start` benefits from many extents in a request. */
enum { DRIVER_CAP_EXTENT_LISTS = 1 << 16 };

/* A write ignores the client's cached size, and a resize returns once the server has done it. */
enum { DRIVER_CAP_EXACT_WRITES = 1 << 17 };

#endif
