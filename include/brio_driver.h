/*
 * brio_driver.h - the contract between Brio and a filesystem driver. It needs no other header of
 * Brio's or MPI's, and a driver links with neither.
 *
 * A driver sees one rank's paths, offsets and bytes, never a datatype or a communicator. A slot's
 * result is 0 or an errno value, and none prints or aborts. Several threads may be in a driver at
 * once. Brio loads NAME.so from the directories of BRIO_DRIVER_PATH, and looks for this in it:
 *
 *     const struct adio_driver brio_driver = {.version = BRIO_DRIVER_VERSION, .name = "NAME", ...};
 */
#ifndef BRIO_DRIVER_H
#define BRIO_DRIVER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Goes up with every incompatible change in this file. Brio rejects a driver of another version. */
#define BRIO_DRIVER_VERSION 1

/* What Brio knows of the filesystem, whichever driver serves it. Other bits are Brio's own. */
enum adio_trait {
    ADIO_LOCAL = 1,          /* one kernel holds the only cache */
    ADIO_MAPS = 2,           /* a shared mapping is as good as write(2), and fast */
    ADIO_RESERVES = 4,       /* reserving space before a large write makes it faster */
    ADIO_NO_LOCKS = 8,       /* byte-range locks may succeed and exclude nobody */
    ADIO_NO_INODES = 16,     /* two nodes may give one file different inode numbers */
    ADIO_DAEMON = 32,        /* a process serves it, through FUSE */
    ADIO_DAEMON_CACHES = 64, /* and may keep names and small files, which the kernel cannot drop */
    ADIO_GLUSTERFS = 128     /* that process is the client of GlusterFS */
};

/* What Brio may rely on with a driver. */
enum adio_capability {
    ADIO_CAP_COHERENT = 1, /* other nodes see a write without `flush` and `refresh` */
    ADIO_CAP_LOCKS = 2,    /* `lock` works; without it Brio does without the filesystem's locks */
    ADIO_CAP_MAPPING = 4,  /* Brio may map `fd`, if the filesystem has the trait ADIO_MAPS too */
    ADIO_CAP_ANNOUNCE_END = 8 /* `announce` also gets a `count` of 0 when a collective call ends */
};

/* In all of them one rank creates the file first. */
enum adio_open_plan {
    ADIO_OPEN_GENERIC,  /* then the others open it, or only aggregators if hints say so */
    ADIO_OPEN_SCALABLE, /* another rank opens it when it first needs it */
    ADIO_OPEN_FAILSAFE  /* every rank opens it at once, whatever the hints say */
};

/* A name as openat(2) takes it. The directory is AT_FDCWD unless the full path is too long. */
struct adio_name {
    int directory;
    const char *path;
};

struct adio_open_request {
    struct adio_name name;
    int flags; /* O_RDONLY, O_WRONLY or O_RDWR, with O_CREAT and O_EXCL */
    mode_t permissions;
    bool exists;   /* another rank has it open, so ENOENT may be a stale answer */
    bool disputed; /* the name resolved to different files, so its cache entry is stale */
};

enum adio_choice { ADIO_AUTOMATIC, ADIO_ALWAYS, ADIO_NEVER };

/* The requested hints. A driver applies what it can, and Brio reports the rest as ignored. */
struct adio_hints {
    int64_t unit;   /* bytes in a stripe; 0 if not given */
    int count;      /* stripes; 0 if not given, and -1 for one on each storage target */
    int first;      /* the first stripe's target; -1 if not given */
    int per_target; /* the most stripes on one target; 0 if not given */
    int writers;    /* the aggregators that will write between nodes; 1 on one node */
    enum adio_choice lock_ahead;
    int lock_ahead_ranges; /* how many to ask for at once */
};

/*
 * How a collective call assigns file domains to aggregators. Their edges are multiples of `unit`,
 * except that ADIO_DEAL_ALIGNED may split the large units of a read-only file.
 */
enum adio_dealing {
    ADIO_DEAL_ALIGNED, /* in any way */
    ADIO_DEAL_CYCLIC,  /* stripe k to aggregator k mod A, where A suits `count` if it can */
    ADIO_DEAL_LONG     /* one contiguous run to each */
};

/* An open file's layout. */
struct adio_striping {
    int64_t unit; /* bytes in a stripe or a block */
    int count;    /* stripes; 0 if the filesystem has no such setting */
    int first;    /* the first stripe's target, or -1 */
    int targets;  /* distinct ones that hold the stripes, or 0 */
    enum adio_dealing dealing;
    bool varies;      /* other parts of the file have another layout */
    bool locks_ahead; /* the driver follows the hints on lock-ahead */
};

/* An aggregator's file domains in one collective call: `count` ranges, `stride` bytes apart. */
struct adio_ranges {
    int64_t offset, length, stride, count;
    bool writing;
    int aggregators; /* that take part in the call */
};

struct adio_piece {
    char *buffer;
    int64_t offset, size;
};

/* Extents to read or write, in order. Neither it nor they move until it has finished. */
struct adio_request {
    const struct adio_piece *pieces;
    size_t count;
    bool writing;
    bool may_defer; /* the caller has other work to do, so EINPROGRESS is of use */

    int64_t done;                    /* the driver's count of bytes transferred; starts at 0 */
    void *data;                      /* the driver's own; starts as NULL */
    struct queue_entry *queue_entry; /* for posix->start; NULL in a request that a driver builds */
};

/* What a rank last knew of its file's attributes. Only Brio's own drivers use it. */
struct adio_attributes {
    _Atomic int64_t size;
    int64_t time;        /* st_ctim, in nanoseconds */
    bool refreshed;      /* they come from the server, and not from the open */
    atomic_bool recent;  /* the time was so near the present that it may hide a change */
    atomic_bool changes; /* the file has changed while this rank had it open */
    int64_t
        own_close_time; /* if not 0: this process wrote last, unless `time` is later than this */
};

/* One rank's open file. */
struct adio_handle {
    /* Brio sets these before `create` and `open`. */
    const struct adio_driver *driver;
    const struct adio_driver *posix; /* the POSIX slots, for a driver to wrap */
    unsigned traits;
    int rank, nodes;
    bool direct_read, direct_write;
    struct adio_hints hints;

    /* Brio sets this on every rank by the end of the collective open. */
    struct adio_striping striping;

    /* `open` sets these. Brio calls fstat on `fd`, so the filesystem must be mounted. */
    int fd;
    int direct_fd; /* the same file with O_DIRECT, or -1 */
    void *data;    /* the driver's own; starts as NULL */

    /* A loaded driver leaves the rest to Brio. */
    bool readable, writable;
    atomic_bool nonblocking; /* `fd` still has O_NONBLOCK */
    atomic_bool modified;    /* this rank has created the file or written to it */
    atomic_int state;        /* starts at 0 */
    int spare_fd;            /* starts at -1, and is closed with the others */
    struct adio_attributes seen;
};

enum adio_lock { ADIO_UNLOCK, ADIO_LOCK_SHARED, ADIO_LOCK_EXCLUSIVE };

/*
 * A loaded driver's null slot gets the POSIX call on `fd`. But `open` and `close` go together, so
 * do `start` and `test`, and a driver without ADIO_CAP_COHERENT needs `flush` and `refresh`.
 */
struct adio_driver {
    unsigned version; /* BRIO_DRIVER_VERSION; the first member in every version */
    const char *name;
    enum adio_open_plan open_plan;
    unsigned capabilities;

    int (*open)(struct adio_handle *handle, const struct adio_open_request *request);
    int (*close)(struct adio_handle *handle); /* the handle is gone even if it fails */
    int (*remove)(struct adio_name name);

    /*
     * Makes an empty file with the layout of handle->hints, and does not keep it open. EEXIST if
     * the name is taken. After any other error it leaves no file, and Brio makes one by `open`.
     */
    int (*create)(const struct adio_handle *handle, const struct adio_open_request *request);

    /* One rank calls it after `open`. After an error the file has no known layout. */
    int (*describe)(struct adio_handle *handle, struct adio_name name,
                    struct adio_striping *striping);

    /* Says which ranges this rank may read or write next. It is only advice, so it cannot fail. */
    void (*announce)(struct adio_handle *handle, const struct adio_ranges *ranges);

    /*
     * Transfers all extents; only the end of the file may shorten a read. Either slot may return
     * EINPROGRESS. Brio then calls `test`, perhaps from another thread, until it returns another
     * value.
     */
    int (*start)(struct adio_handle *handle, struct adio_request *request);
    int (*test)(struct adio_handle *handle, struct adio_request *request);

    /* Optional. Before the close, after a flush: discards this node's cached attributes. */
    void (*revalidate)(struct adio_handle *handle);

    int (*size)(struct adio_handle *handle, int64_t *size); /* the true one, not a cached one */
    int (*resize)(struct adio_handle *handle, int64_t size);
    int (*allocate)(struct adio_handle *handle, int64_t size); /* EOPNOTSUPP: Brio writes zeros */

    int (*sync)(struct adio_handle *handle);    /* this rank's writes reach the storage */
    int (*flush)(struct adio_handle *handle);   /* they reach where other nodes read */
    int (*refresh)(struct adio_handle *handle); /* later reads see what others have flushed */

    /*
     * Never waits: EAGAIN if another handle holds the range. Getting a lock also does the work of
     * `refresh`, except on a FUSE mount, where Brio calls that too. Closing the handle gives up
     * its locks. Offsets from 2^62 on are the driver's own: Brio locks none of them.
     */
    int (*lock)(struct adio_handle *handle, enum adio_lock how, int64_t offset, int64_t size);
};

extern __attribute__((visibility("default"))) const struct adio_driver brio_driver;

#endif
