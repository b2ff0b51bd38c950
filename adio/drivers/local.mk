# The drivers, and every system call on a file.

library_sources += \
	adio/drivers/beegfs.c \
	adio/drivers/ceph.c \
	adio/drivers/choose.c \
	adio/drivers/choose.h \
	adio/drivers/classic_lock.c \
	adio/drivers/classic_lock.h \
	adio/drivers/client_cache.c \
	adio/drivers/client_cache.h \
	adio/drivers/failsafe.c \
	adio/drivers/filesystem.c \
	adio/drivers/filesystem.h \
	adio/drivers/fuse.c \
	adio/drivers/fuse.h \
	adio/drivers/generic.c \
	adio/drivers/gluster_shard.c \
	adio/drivers/gluster_shard.h \
	adio/drivers/glusterfs.c \
	adio/drivers/gpfs.c \
	adio/drivers/identity.c \
	adio/drivers/identity.h \
	adio/drivers/listing.c \
	adio/drivers/listing.h \
	adio/drivers/load.c \
	adio/drivers/load.h \
	adio/drivers/lock_file.c \
	adio/drivers/lock_file.h \
	adio/drivers/lustre.c \
	adio/drivers/lustre_layout.c \
	adio/drivers/lustre_layout.h \
	adio/drivers/mapping.c \
	adio/drivers/mapping.h \
	adio/drivers/mount.c \
	adio/drivers/mount.h \
	adio/drivers/nfs.c \
	adio/drivers/posix.c \
	adio/drivers/posix.h \
	adio/drivers/request.c \
	adio/drivers/request.h \
	adio/drivers/size_probe.c \
	adio/drivers/size_probe.h \
	adio/drivers/uncached.c \
	include/adio.h \
	include/brio_driver.h
