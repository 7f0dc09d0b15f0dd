/* initializers.c: shows whether a type's statics have their values yet.
 *
 * If a type's initializer runs on first use, the word before its plain statics holds the address of
 * that code, and the runtime clears it once the code has returned (NonGCStaticsNode.cs and
 * ClassConstructorRunner.cs). The word becomes the static `__pending_initializer`.
 *
 * An initializer that the compiler ran itself has no code. The few that run at start-up have code
 * but no such word, so a reader checks that the word leads to an initializer. */
#include "base/map.h"
#include "dwarfgen/passes/pass.h"

/* The words in which a plain static starts, by address. */
static void find_occupied_words(const struct model *model, struct intmap *out)
{
    vec_each (type, &model->types) {
        vec_each (field, &(*type)->statics) {
            const struct storage *storage = &field->storage;
            if (storage->kind == STORAGE_FIXED && !storage->indirections)
                intmap_slot(out, (storage->vaddr + storage->offset) / 8 * 8)->number = 1;
        }
    }
}

size_t mark_initializers(struct program *p)
{
    struct model *model = p->model;
    struct strmap blocks = {0}, initialized = {0};
    struct intmap occupied = {0};
    find_occupied_words(model, &occupied);
    vec_each (symbol, &model->labels.plain_statics)
        strmap_slot(&blocks, symbol->name, strlen(symbol->name))->number = symbol->entry.st_value;
    vec_each (name, &model->labels.initialized_types)
        strmap_slot(&initialized, *name, strlen(*name))->number = 1;

    struct type *code_pointer = model_pointer_to(model, model_add_type(model, TYPE_FUNCTION, NULL));
    size_t count = 0;
    vec_each (type, &model->types) {
        const char *name = (*type)->mangled_name;
        if (!(*type)->statics.count || !strmap_get(&initialized, name, strlen(name)).number)
            continue;
        uint64_t block = strmap_get(&blocks, name, strlen(name)).number;
        struct storage word = {STORAGE_FIXED, .vaddr = block - sizeof(uint64_t)};
        if (!block || intmap_get(&occupied, word.vaddr).number)
            continue;
        model_add_static(model, *type,
                         (struct static_field){"__pending_initializer", code_pointer, word});
        count++;
    }
    intmap_deinit(&occupied);
    strmap_deinit(&blocks);
    strmap_deinit(&initialized);
    return count;
}
