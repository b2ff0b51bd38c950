/* listing.h - look for an open file in its directory, which a FUSE daemon lists afresh. */
#ifndef ADIO_LISTING_H
#define ADIO_LISTING_H

#include <stdint.h>

enum listing {
    LISTING_AGREES,
    LISTING_RENAMED, /* the directory has the file under another name */
    LISTING_DIFFERS, /* the file's name is gone, or has another inode */
    LISTING_UNKNOWN  /* the directory cannot be read, or time ran out */
};

/* The cost grows with the directory, so it stops when clock_nanoseconds reaches `deadline`. */
enum listing listing_check(int fd, uint64_t deadline);

#endif
