/* workdir.h - the suite's own subdirectory, with a fresh one inside it for each check. */
#ifndef CONFORM_WORKDIR_H
#define CONFORM_WORKDIR_H

#include <stdbool.h>

/* A check: makes the subdirectory, and fails unless every rank can write to it. */
void workdir_create(void);

/* Collective: removes the last check's files and gives the next an empty directory. */
void workdir_renew(void);

/* Local, on rank 0. Prints a message and returns false if something is left. */
bool workdir_remove(void);

/* The absolute path of a name in the running check's directory. */
char *get_path(const char *name);

/* Makes this node drop its negative dentries for the running check's directory. */
void workdir_refresh(void);

#endif
