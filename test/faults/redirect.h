/* redirect.h - redirects the calls that libbrio makes to other libraries, and nobody else's. */
#ifndef TEST_REDIRECT_H
#define TEST_REDIRECT_H

struct redirection {
    const char *name;
    void (*replacement)(void);
};

/* Rewrites the loaded library's own table of imports. Returns how many entries it changed. */
int redirect_imports(const struct redirection *redirections, int count);

/* The same for MPI functions that Brio looks up as it runs. Call it once, before any file is open.
 */
void redirect_mpi_calls(const struct redirection *redirections, int count);

/*
 * The MPI library's own function, with its prototype. If BRIO_TEST_NODE_SIZE is set, its
 * PMPI_Comm_split_type makes nodes of so many ranks out of one machine.
 */
#define MPI_LIBRARY(name) ((__typeof__(name) *)redirect_find_original(#name))
void (*redirect_find_original(const char *name))(void);

#endif
