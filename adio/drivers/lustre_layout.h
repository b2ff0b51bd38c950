/* lustre_layout.h - set and read a Lustre file's striping. */
#ifndef ADIO_LUSTRE_LAYOUT_H
#define ADIO_LUSTRE_LAYOUT_H

#include "adio.h"

int lustre_create(const struct adio_handle *handle, const struct adio_open_request *request);
int lustre_read_layout(int fd, struct adio_name name, struct adio_striping *striping);

#endif
