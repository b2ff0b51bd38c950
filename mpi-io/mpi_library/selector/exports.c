/*
 * exports.c - hide the exported names that nothing in this process implements.
 *
 * The selector exports the functions of every MPI version. Binaries that run on several versions,
 * such as mpi4py's, test a weak reference or dlsym before they call a newer function, and must get
 * the same result with and without Brio. The loader has no conditional export: an IFUNC resolver
 * would run before this library is relocated. So the selector clears the values of those symbols in
 * its own symbol table, which makes the loader skip them, and resets the weak references that the
 * loader has already bound to them.
 */
#include "mpi-io/mpi_library/selector/selector.h"
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef ElfW(Addr) elf_address;
typedef ElfW(Sym) elf_symbol;
typedef ElfW(Rela) elf_relocation;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Dyn) elf_dynamic_entry;

static const elf_segment *find_segment(const struct dl_phdr_info *object, unsigned type,
                                       elf_address address)
{
    for (const elf_segment *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == type &&
            (!address || address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    return NULL;
}

/* Returns 0 if the object has no entry with this `tag`. */
static elf_address get_dynamic_value(const struct dl_phdr_info *object, long tag)
{
    const elf_segment *segment = find_segment(object, PT_DYNAMIC, 0);
    const elf_dynamic_entry *entry =
        segment ? (void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries only where the dynamic section is writable. */
static void *get_dynamic_table(const struct dl_phdr_info *object, long tag)
{
    elf_address address = get_dynamic_value(object, tag);
    return (void *)(address && address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

/* Returns the protection that the loader gave to the page at `address`. */
static int get_protection(const struct dl_phdr_info *object, elf_address address)
{
    const elf_segment *segment = find_segment(object, PT_LOAD, address);
    elf_address last_byte = address | ((elf_address)getpagesize() - 1);
    if (!segment || find_segment(object, PT_GNU_RELRO, last_byte))
        return PROT_READ;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* Only for callbacks of dl_iterate_phdr, whose lock serializes the changes of protection. */
static void clear_word(const struct dl_phdr_info *object, elf_address *word)
{
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)((elf_address)word & ~(page_size - 1));
    int protection = get_protection(object, (elf_address)word);
    if (mprotect(page, page_size, protection | PROT_WRITE) != 0)
        return;
    __atomic_store_n(word, 0, __ATOMIC_RELAXED);
    (void)mprotect(page, page_size, protection);
}

/* A dl_iterate_phdr callback. `symbols` is a NULL-terminated list of the selector's symbols. */
static int clear_symbols(struct dl_phdr_info *object, size_t size, void *symbols)
{
    (void)size;
    for (elf_symbol **symbol = symbols; *symbol; symbol++)
        if (find_segment(object, PT_LOAD, (elf_address)*symbol))
            clear_word(object, &(*symbol)->st_value);
    return 0;
}

struct reference_scan {
    bool *entry_flags; /* one for each of entry_names */
    bool clears;       /* clears the references to flagged entries; else flags referenced entries */
};

/* A dl_iterate_phdr callback that visits the weak references to the selector's entries. */
static int scan_weak_references(struct dl_phdr_info *object, size_t size, void *argument)
{
    const struct reference_scan *scan = argument;
    const elf_relocation *relocations = get_dynamic_table(object, DT_RELA);
    const elf_symbol *symbols = get_dynamic_table(object, DT_SYMTAB);
    size_t relocation_count = get_dynamic_value(object, DT_RELASZ) / sizeof *relocations;
    (void)size;
    for (size_t i = get_dynamic_value(object, DT_RELACOUNT); i < relocation_count; i++) {
        const elf_symbol *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        elf_address *slot = (elf_address *)(object->dlpi_addr + relocations[i].r_offset);
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        for (size_t index = 0; index < entry_count; index++) {
            if (*slot != (elf_address)entry_addresses[index])
                continue;
            if (!scan->clears)
                scan->entry_flags[index] = true;
            else if (scan->entry_flags[index])
                clear_word(object, slot);
        }
    }
    return 0;
}

/* Fortran's and C++'s names are in other libraries, which the application may load later. */
static bool is_c_function(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI", 3) == 0 && !strstr(name, "MPII_") &&
           strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* An MPI library that was built without MPI-IO gets all of it from Brio. */
static bool is_implemented(const char *name, const struct mpi_library *mpi)
{
    return !is_c_function(name) || dlsym(mpi->handle, name) || dlsym(RTLD_NEXT, name) ||
           (is_file_call(name) && !dlsym(mpi->handle, "PMPI_File_open"));
}

void hide_unimplemented_names(const struct mpi_library *mpi)
{
    static atomic_bool is_done;
    if (is_done)
        return;
    size_t symbol_count = 0;
    struct reference_scan scan = {calloc(entry_count, sizeof(bool)), .clears = true};
    void **symbols = calloc(entry_count + 1, sizeof *symbols);
    for (size_t index = 0; scan.entry_flags && symbols && index < entry_count; index++) {
        Dl_info unused;
        scan.entry_flags[index] = !is_implemented(entry_names[index], mpi);
        if (scan.entry_flags[index] &&
            dladdr1(entry_addresses[index], &unused, &symbols[symbol_count], RTLD_DL_SYMENT) &&
            symbols[symbol_count])
            symbol_count++;
    }
    if (symbol_count) {
        (void)dl_iterate_phdr(clear_symbols, symbols);
        /* dlsym waits for a dlopen in another thread, which may be relocating its object. */
        (void)dlsym(RTLD_DEFAULT, "brio_version");
        (void)dl_iterate_phdr(scan_weak_references, &scan);
    }
    is_done = scan.entry_flags && symbols;
    free(symbols);
    free(scan.entry_flags);
}

/* The symbols stay exported, for an MPI library that the application loads later. */
static void clear_weak_references_without_mpi(void)
{
    bool entry_flags[entry_count];
    struct reference_scan scan = {memset(entry_flags, 0, entry_count), .clears = false};
    (void)dl_iterate_phdr(scan_weak_references, &scan);
    for (size_t index = 0; index < entry_count; index++) {
        entry_flags[index] = entry_flags[index] && strncmp(entry_names[index], "brio_", 5) != 0 &&
                             !dlsym(RTLD_NEXT, entry_names[index]);
        scan.clears |= entry_flags[index];
    }
    if (scan.clears)
        (void)dl_iterate_phdr(scan_weak_references, &scan);
}

/* For an MPI library that is loaded later, the first call of an entry does this. */
__attribute__((constructor)) static void hide_names_at_load(void)
{
    struct mpi_library mpi;
    if (dlsym(RTLD_NEXT, "PMPI_Get_library_version") && find_mpi_library(&mpi))
        hide_unimplemented_names(&mpi);
    else
        clear_weak_references_without_mpi();
    (void)dlerror();
}
