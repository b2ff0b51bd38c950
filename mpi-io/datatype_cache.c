/*
 * datatype_cache.c - the cache of decoded typemaps.
 *
 * MPI libraries reuse the handle of a freed type at once, so a derived type's typemaps are stored
 * in an attribute, which is deleted with the type. Named types are in a hash table, which is
 * faster. Entries are complete before they are published and are never removed, so readers need no
 * lock.
 */
#include "mpi-io/datatype_cache.h"
#include <stdatomic.h>
#include <stdlib.h>

struct entry {
    MPI_Datatype type;
    const struct datarep *datarep;
    struct typemap typemap;
    _Atomic(struct entry *) next;
};

enum { BUCKET_BITS = 8 };

static _Atomic(struct entry *) named[1 << BUCKET_BITS];
static atomic_int keyval = MPI_KEYVAL_INVALID;

/* Setting an attribute frees the one that was there, so two threads must not do it at once. */
static atomic_flag is_attaching = ATOMIC_FLAG_INIT;

static struct entry *create_entry(MPI_Datatype type, const struct datarep *datarep,
                                  const struct typemap *typemap)
{
    struct entry *entry = malloc(sizeof *entry);
    if (entry)
        *entry = (struct entry){type, datarep, typemap_retain(typemap), NULL};
    return entry;
}

static void free_entries(struct entry *entry)
{
    while (entry) {
        struct entry *next = entry->next;
        typemap_release(&entry->typemap);
        free(entry);
        entry = next;
    }
}

static const struct typemap *find_entry(const struct entry *entry, MPI_Datatype type,
                                        const struct datarep *datarep)
{
    for (; entry; entry = entry->next)
        if (entry->type == type && entry->datarep == datarep)
            return &entry->typemap;
    return NULL;
}

static void push_entry(_Atomic(struct entry *) *list, struct entry *entry)
{
    struct entry *first = *list;
    do
        entry->next = first;
    while (!atomic_compare_exchange_weak(list, &first, entry));
}

static _Atomic(struct entry *) *get_bucket(MPI_Datatype type)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return &named[(uintptr_t)type * golden_ratio >> (64 - BUCKET_BITS)];
}

const struct typemap *typemap_cache_find_named(MPI_Datatype type, const struct datarep *datarep)
{
    return find_entry(*get_bucket(type), type, datarep);
}

void typemap_cache_add_named(MPI_Datatype type, const struct datarep *datarep,
                             const struct typemap *typemap)
{
    struct entry *entry = create_entry(type, datarep, typemap);
    if (entry)
        push_entry(get_bucket(type), entry);
}

static struct entry *get_attached_entries(MPI_Datatype type)
{
    struct entry *entries = NULL;
    int key = keyval;
    int found = 0;
    if (key != MPI_KEYVAL_INVALID)
        PMPI_Type_get_attr(type, key, &entries, &found);
    return found ? entries : NULL;
}

const struct typemap *typemap_cache_find_derived(MPI_Datatype type, const struct datarep *datarep)
{
    return find_entry(get_attached_entries(type), type, datarep);
}

static int delete_attribute(MPI_Datatype type, int key, void *entries, void *state)
{
    (void)type, (void)key, (void)state;
    free_entries(entries);
    return MPI_SUCCESS;
}

static bool attach_entry(MPI_Datatype type, struct entry *entry)
{
    struct entry *first = get_attached_entries(type);
    int key = keyval;

    if (first) {
        push_entry(&first->next, entry);
        return true;
    }
    if (key == MPI_KEYVAL_INVALID &&
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_attribute, &key, NULL) != MPI_SUCCESS)
        return false;
    keyval = key;
    return PMPI_Type_set_attr(type, key, entry) == MPI_SUCCESS;
}

void typemap_cache_add_derived(MPI_Datatype type, const struct datarep *datarep,
                               const struct typemap *typemap)
{
    /* Skip caching if the lock is busy: waiting inside an MPI callback could deadlock. */
    if (atomic_flag_test_and_set_explicit(&is_attaching, memory_order_acquire))
        return;

    struct entry *entry = create_entry(type, datarep, typemap);
    if (entry && !attach_entry(type, entry))
        free_entries(entry);
    atomic_flag_clear_explicit(&is_attaching, memory_order_release);
}

void datatype_free_cache_keyval(void)
{
    int key = atomic_exchange(&keyval, MPI_KEYVAL_INVALID);
    if (key != MPI_KEYVAL_INVALID)
        PMPI_Type_free_keyval(&key);
}
