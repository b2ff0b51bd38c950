/*
 * state.h - a mock for the filesystems whose servers no package has.
 *
 * Preloaded, it makes $MOCK/KIND look like a mount of that kind, over a local directory:
 *
 *     lustre, gpfs, beegfs    as documented, with 4 storage targets
 *     lustre-old              as Lustre 2.10 with localflock: no overstriping, no lock-ahead
 *     lustre-old-servers      a current client, and servers without lock-ahead and fallocate
 *     KIND-refusing           rejects every special call
 *     orangefs, dvs, afs, 9p, dfuse, wekafs, unknown, userspace      see the table in state.c
 *
 * It logs each special request, and models the lock manager and the clients' caches. It shows that
 * a driver follows the filesystem's source or manual, and nothing about speed. Its constants are
 * written apart from the drivers', as numbers and byte offsets, so that one mistake cannot be in
 * both.
 */
#ifndef MOCK_STATE_H
#define MOCK_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { TARGETS = 4, GPFS_BLOCK = 256 * 1024, MOST_OBJECTS = 2000, MOST_NODES = 64 };

enum kind {
    NO_KIND,
    LUSTRE,
    GPFS,
    BEEGFS,
    ORANGEFS,
    DVS,
    AFS,
    NINE_P,
    DFUSE,
    WEKAFS,
    UNKNOWN,
    USERSPACE, /* a preloaded library, whose descriptors the kernel does not know */
    KIND_COUNT
};

struct mock_filesystem {
    const char *directory, *mount_type;
    long magic;             /* statfs's f_type; 0 for that of the underlying directory */
    long block_size;        /* st_blksize; 0 likewise */
    bool caches_data;       /* see client_cache.c */
    bool caches_attributes; /* from open to open, also for AT_STATX_FORCE_SYNC */
};

extern const struct mock_filesystem mock_filesystems[KIND_COUNT];

struct mock {
    enum kind kind;
    bool old, old_servers, refusing;
};

struct mock find_mock_by_path(const char *path);
struct mock find_mock(int fd);

struct extent_lock {
    int node, object;
    bool writing;
    int64_t start, end; /* within the object; `end` is past the last byte */
};

/* One node's cache of one file. */
struct client {
    int64_t file_size;     /* the cached attribute */
    int64_t start, length; /* of the range in `buffer` */
    bool dirty;
    bool direct_on_server;              /* BeeGFS: the server's handle has O_DIRECT */
    bool assumes_zeros;                 /* dfuse: this node has extended the empty file */
    int64_t written_start, written_end; /* dfuse: what it has written since */
    char buffer[8192];
};

/* What the servers know of one file or directory. All nodes share it. */
struct state {
    int64_t unit; /* 0 while it has no layout */
    int count;
    int64_t mdt_bytes; /* the length of a Data-on-MDT component */
    size_t layout_size;
    unsigned char layout[64 * 1024]; /* the value of lustre.lov */

    int revocations, locks_ahead, fcntl_locks, syncs;
    int unexpanded_accesses; /* Lustre: reads and writes with lock expansion off */
    int direct_writes, cached_writes, glimpses;
    int page_reads; /* Lustre: of a page below the end of the file that a write covers in part */
    int undeclared_accesses;                 /* GPFS: those outside the node's access range */
    uint64_t writers[MOST_OBJECTS];          /* a bit for each node that wrote the object */
    struct extent_lock declared[MOST_NODES]; /* GPFS: each node's access range */
    int lock_count;
    struct extent_lock locks[8192];

    struct client clients[MOST_NODES];

    size_t log_size;
    char log[256 * 1024]; /* a line for each request: "NODE NAME HEXADECIMAL-BYTES" */
    int descriptor;       /* of the process that has taken it */
};

/* The state of an open file, for this thread alone until it gives it back. */
struct state *state_acquire(int fd);
void state_release(struct state *state);

/* Starts afresh, for a new file that may have an old one's inode number. */
void state_remove(int fd);

void state_log(struct state *state, const char *name, const void *bytes, size_t size);

/* The number that ends this host's name, as on-nodes gives them; else 0. */
int get_node_index(void);

/* Little-endian fields of 1 to 8 bytes. */
uint64_t get_field(const void *bytes, size_t offset, size_t size);
void put_field(void *bytes, size_t offset, size_t size, uint64_t value);

enum lock_manner { LOCK_WIDENED, LOCK_EXACT, LOCK_IF_FREE, LOCK_ON_SERVER };

/* Gets this node the locks for a range of the file. */
void locks_acquire(struct state *state, enum kind kind, int64_t offset, int64_t size, bool writing,
                   enum lock_manner manner);

/* These return an errno value. */
int lustre_set_layout(struct mock mount, int fd, void *bytes);
void lustre_apply_default_layout(int fd, int directory);
int lustre_advise(struct mock mount, int fd, const void *bytes, bool *no_expand);

/* client_cache.c. `open_flags` are those of the descriptor. Like pread and pwrite. */
ssize_t client_read(enum kind kind, int fd, int open_flags, void *buffer, size_t size,
                    off_t offset);
ssize_t client_write(enum kind kind, int fd, int open_flags, const void *buffer, size_t size,
                     off_t offset);

enum client_event {
    CLIENT_OPEN,
    CLIENT_CLOSE,
    CLIENT_SYNC,
    CLIENT_STAT,
    CLIENT_FORCED_STAT,
    CLIENT_DONTNEED
};

/* Applies a system call to this node's cache. Returns the size that the node reports afterwards. */
int64_t client_handle_event(enum kind kind, int fd, enum client_event event);

/* Like ftruncate. */
int client_truncate(enum kind kind, int fd, off_t size);

#endif
