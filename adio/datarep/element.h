/* element.h - one basic value, in memory and in a big-endian file. */
#ifndef ADIO_ELEMENT_H
#define ADIO_ELEMENT_H

#include "adio/layout/layout.h"

enum encoding {
    ENCODING_BITWISE,  /* the same bits, most significant byte first */
    ENCODING_SIGNED,   /* an integer whose size differs in the file */
    ENCODING_UNSIGNED, /* likewise */
    ENCODING_LOGICAL,  /* 0 or 1; any nonzero value becomes 1 */
    ENCODING_EXTENDED, /* a long double that is not binary128, which it is in the file */
    ENCODING_OPAQUE    /* known only to the application's callbacks */
};

/* An item of `parts` values: two if it is complex. The sizes are those of one value. */
struct element {
    enum encoding encoding;
    int parts;
    int64_t memory_size, file_size;
};

enum conversion_direction { TO_FILE, TO_MEMORY };

/* `count` items, evenly spaced on both sides. */
struct items {
    char *memory, *file;
    int64_t memory_stride, file_stride;
    int64_t count;
};

/* Whether element_convert supports `element`. */
bool element_is_convertible(const struct element *element);

/* Whether element_convert would only copy it. */
bool element_is_unchanged(const struct element *element);

/* Returns 0, or ERANGE if a value does not fit. kernels_fence must follow COPY_STREAMING. */
int element_convert(const struct element *element, enum conversion_direction direction,
                    struct items items, enum copy_mode mode);

#endif
