/* image.h - the expected contents of a file: a few regions of data, 512 GiB apart. */
#ifndef TEST_IMAGE_H
#define TEST_IMAGE_H

#include <stdint.h>

#define REGION_DISTANCE ((int64_t)1 << 39)
enum { REGION_COUNT = 4 };

struct image {
    unsigned char *region[REGION_COUNT];
    int64_t capacity[REGION_COUNT];
    int64_t size;
};

void image_write(struct image *image, int64_t offset, const unsigned char *bytes, int64_t size);
/* Returns how many of the bytes lie before the end of the file. */
int64_t image_read(const struct image *image, int64_t offset, unsigned char *bytes, int64_t size);

/* Fails unless the file, which must be closed, equals the image in and around every region. */
void image_check(const struct image *image, const char *name);

void image_free(struct image *image);

#endif
