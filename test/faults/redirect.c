#include "test/faults/redirect.h"
#include "test/mpi/harness.h"
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t get_dynamic_value(const struct link_map *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* On some processors the loader leaves these addresses relative. */
static const void *get_dynamic_table(const struct link_map *library, Elf64_Sxword tag)
{
    uintptr_t address = get_dynamic_value(library, tag);
    return (const void *)(address < library->l_addr ? address + library->l_addr : address);
}

static void overwrite(uintptr_t slot, void (*function)(void))
{
    uintptr_t page = (uintptr_t)getpagesize();
    EQUAL(0, mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE));
    memcpy((void *)slot, &function, sizeof function);
}

int redirect_imports(const struct redirection *redirections, int count)
{
    const Elf64_Sxword tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    void *handle = dlopen("libbrio-core.so", RTLD_NOW | RTLD_NOLOAD);
    struct link_map *library;
    CHECK(handle != NULL && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0);
    const Elf64_Sym *symbols = get_dynamic_table(library, DT_SYMTAB);
    const char *names = get_dynamic_table(library, DT_STRTAB);
    int changed = 0;
    for (int t = 0; t < LENGTH(tables); t++) {
        const Elf64_Rela *relocations = get_dynamic_table(library, tables[t][0]);
        for (size_t r = 0; r < get_dynamic_value(library, tables[t][1]) / sizeof *relocations;
             r++) {
            const char *name = names + symbols[ELF64_R_SYM(relocations[r].r_info)].st_name;
            for (int i = 0; i < count; i++) {
                if (strcmp(name, redirections[i].name) != 0)
                    continue;
                overwrite(library->l_addr + relocations[r].r_offset, redirections[i].replacement);
                changed++;
            }
        }
    }
    return changed;
}

static const struct redirection *mpi_redirections;
static int mpi_redirection_count;

static int split_into_nodes(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    (void)type, (void)info;
    const char *node_size = getenv("BRIO_TEST_NODE_SIZE");
    CHECK(node_size != NULL);
    return MPI_LIBRARY(PMPI_Comm_split)(comm, rank / (int)strtol(node_size, NULL, 10), key, node);
}

void (*redirect_find_original(const char *name))(void)
{
    void (*(*find)(const char *))(void);
    if (strcmp(name, "PMPI_Comm_split_type") == 0 && getenv("BRIO_TEST_NODE_SIZE"))
        return (void (*)(void))split_into_nodes;
    *(void **)&find = dlsym(RTLD_DEFAULT, "brio_next_definition");
    return find(name);
}

static void (*find_redirected(const char *name))(void)
{
    for (int i = 0; i < mpi_redirection_count; i++)
        if (strcmp(name, mpi_redirections[i].name) == 0)
            return mpi_redirections[i].replacement;
    return redirect_find_original(name);
}

void redirect_mpi_calls(const struct redirection *redirections, int count)
{
    struct redirection lookup = {"brio_next_definition", (void (*)(void))find_redirected};
    mpi_redirections = redirections;
    mpi_redirection_count = count;
    CHECK(redirect_imports(&lookup, 1) > 0);
}
