/* error.h - an error as an MPI error class and a message. */
#ifndef ADIO_ERROR_H
#define ADIO_ERROR_H

enum { ERROR_TEXT_SIZE = 504 };

/* Trivially copyable, so that ranks can send it. For "no error", only `class` need be set. */
struct error {
    int class; /* MPI_SUCCESS if there is none */
    int rank;  /* the failing rank, after an error reduction; else -1 */
    char text[ERROR_TEXT_SIZE];
};

/* These preserve an existing error, since the first is the cause. They return error->class. */
__attribute__((format(printf, 3, 4))) int error_set(struct error *error, int class,
                                                    const char *format, ...);
/* Derives the class from `errnum`, and appends its strerror text. */
__attribute__((format(printf, 3, 4))) int error_from_errno(struct error *error, int errnum,
                                                           const char *format, ...);
int error_no_memory(struct error *error);

/* The host name, for messages. */
const char *error_get_host_name(void);

#endif
