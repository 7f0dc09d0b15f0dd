/* statics.c: where static fields are.
 *
 * A type has up to three blocks of statics: plain data at a fixed address; those that hold
 * references, in a pinned object behind the cell `__GCSTATICS<type>`; and one object per thread. */
#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

enum block { BLOCK_PLAIN, BLOCK_GC, BLOCK_THREAD, BLOCK_UNKNOWN };

/* The compiler gives thread statics the address of a `__THREADSTATICS` symbol. A block that the
 * program never uses has no symbol, and its fields no address. */
static void find_thread_blocks(const struct model *model, struct intmap *out)
{
    vec_each (symbol, &model->labels.others) {
        const char *type = text_after(symbol->name, "__THREADSTATICS");
        if (type)
            intmap_slot(out, symbol->entry.st_value)->pointer = (void *)type;
    }
}

static enum block block_of(const struct intmap *thread_blocks, const struct storage *storage)
{
    if (storage->kind != STORAGE_FIXED)
        return BLOCK_UNKNOWN;
    if (!storage->indirections)
        return BLOCK_PLAIN;
    return intmap_get(thread_blocks, storage->vaddr).pointer ? BLOCK_THREAD : BLOCK_GC;
}

static bool suits_blocks(const struct intmap *thread_blocks, const struct type *type)
{
    vec_each (field, &type->statics)
        if (block_of(thread_blocks, &field->storage) ==
            (field->type->has_references ? BLOCK_PLAIN : BLOCK_GC))
            return false;
    return true;
}

static size_t sort_by_block(const struct intmap *thread_blocks, struct type *type)
{
    size_t total = type->statics.count, sizes[BLOCK_UNKNOWN + 1] = {0};
    vec_each (field, &type->statics)
        sizes[block_of(thread_blocks, &field->storage)]++;
    size_t gc_start = sizes[BLOCK_PLAIN]; /* which may be there without addresses */
    while (!sizes[BLOCK_PLAIN] && gc_start < sizes[BLOCK_UNKNOWN] &&
           !type->statics.items[gc_start].type->has_references)
        gc_start++;

    size_t next[] = {0, gc_start, total - sizes[BLOCK_THREAD]}, count = 0;
    struct storage *sorted = memory_zeroed(total, sizeof *sorted);
    vec_each (field, &type->statics) {
        enum block block = block_of(thread_blocks, &field->storage);
        if (block != BLOCK_UNKNOWN)
            sorted[next[block]++] = field->storage;
    }
    for (size_t i = 0; i < total; i++) {
        struct storage *storage = &type->statics.items[i].storage;
        count += storage->vaddr != sorted[i].vaddr || storage->offset != sorted[i].offset;
        *storage = sorted[i];
    }
    free(sorted);
    return count;
}

/* The compiler lists a type's static fields block by block, but hands out their addresses in the
 * order of the source (UserDefinedTypeDescriptor.cs). A reference in the plain block shows it. */
size_t reorder_statics(struct program *p)
{
    struct intmap thread_blocks = {0};
    find_thread_blocks(p->model, &thread_blocks);
    bool is_defective = false;
    vec_each (type, &p->model->types)
        is_defective |= !suits_blocks(&thread_blocks, *type);

    size_t count = 0;
    vec_each (type, &p->model->types) {
        if (!is_defective || !(*type)->statics.count)
            continue;
        count += sort_by_block(&thread_blocks, *type);
        if (!suits_blocks(&thread_blocks, *type))
            vec_each (field, &(*type)->statics)
                field->storage = (struct storage){0};
    }
    intmap_deinit(&thread_blocks);
    return count;
}

/* The cell points straight at the object; a second pointer leads into its MethodTable. */
size_t shorten_static_indirection(struct program *p)
{
    size_t count = 0;
    vec_each (type, &p->model->types) {
        vec_each (field, &(*type)->statics) {
            count += field->storage.indirections == 2;
            if (field->storage.indirections == 2)
                field->storage.indirections = 1;
        }
    }
    return count;
}

/* A type's number among the per-thread objects follows a pointer in
 * `__TypeThreadStaticIndex<type>`. Optimised programs pool those objects instead. The number is
 * then negative, and the compiler writes no offset for the field, which stays without a location.
 */
struct storage thread_storage(const struct program *p, uint64_t index_vaddr, uint32_t offset)
{
    struct cursor number = static_data_at(&p->data, index_vaddr + 8);
    uint32_t index = cursor_u32(&number);
    bool is_known = index_vaddr && !number.failed && index <= INT32_MAX &&
                    p->model->runtime.thread_statics_tls_off;
    return (struct storage){is_known ? STORAGE_THREAD : STORAGE_UNKNOWN, 0, offset, index, 0};
}

size_t locate_thread_statics(struct program *p)
{
    struct intmap thread_blocks = {0};
    struct strmap indexes = {0};
    find_thread_blocks(p->model, &thread_blocks);
    vec_each (symbol, &p->model->labels.others) {
        const char *type = text_after(symbol->name, "__TypeThreadStaticIndex");
        if (type)
            strmap_slot(&indexes, type, strlen(type))->number = symbol->entry.st_value;
    }

    size_t count = 0;
    vec_each (type, &p->model->types) {
        vec_each (field, &(*type)->statics) {
            struct storage *storage = &field->storage;
            const char *owner = intmap_get(&thread_blocks, storage->vaddr).pointer;
            if (!owner || !storage->indirections)
                continue;
            uint64_t cell = strmap_get(&indexes, owner, strlen(owner)).number;
            *storage = thread_storage(p, cell, storage->offset);
            count++;
        }
    }
    intmap_deinit(&thread_blocks);
    strmap_deinit(&indexes);
    return count;
}
