#include "inspect/heap/types.h"

#include "base/text.h"
#include "clr/mangling.h"
#include "inspect/heap/gc.h"
#include "inspect/heap/symbols.h"
#include "stacks/type_name.h"

#define NAMELESS_TYPE "<types built at run time>"

static void add_statics_type(void *context, const char *pattern, uint64_t method_table)
{
    (void)pattern;
    intmap_slot(context, method_table)->number = true;
}

bool heap_types_init(struct heap_types *types, struct target *target, struct error *err)
{
    *types = (struct heap_types){.target = target};
    if (!fact_symbol(target, CLR_FREE_TYPE, &types->free_method_table) &&
        !gc_is_described(target, err))
        return false;
    if (!fact_enumerator(target, CLR_HAS_REFERENCES, &types->has_pointers_flag))
        return fail(err, ERR_UNSUPPORTED,
                    "%s: the symbols do not describe the runtime; give the whole symbol file of "
                    "this build",
                    target->program->path);
    symbols_each(target, CLR_MANGLED_GC_STATICS_TYPE, add_statics_type, &types->statics);
    return true;
}

void heap_types_deinit(struct heap_types *types)
{
    vec_deinit(&types->all);
    vec_deinit(&types->kinds);
    intmap_deinit(&types->by_method_table);
    intmap_deinit(&types->statics);
    intmap_deinit(&types->by_resume_info);
    strmap_deinit(&types->by_name);
    arena_deinit(&types->arena);
}

/* The collector's description of a type's references (gcdesc.h) grows down from the MethodTable.
 * It starts with a count of series. If that is positive, each is an offset, and under it a size
 * from which the object's own was subtracted. If negative, the type is an array of structs: one
 * offset follows, then pairs of how many references there are and how many bytes to skip. */
static uint64_t description_word(struct heap_types *types, const struct heap_type *type,
                                 uint64_t index)
{
    return target_uint(types->target, type->method_table - 8 * (index + 1), 8);
}

static bool set_run(struct reference_run *run, uint64_t offset, uint64_t count, uint64_t room)
{
    *run = (struct reference_run){(uint32_t)offset, (uint32_t)count};
    return offset % 8 == 0 && offset <= room && count <= (room - offset) / 8;
}

static bool read_runs(struct heap_types *types, struct heap_type *type)
{
    uint64_t series = description_word(types, type, 0);
    bool repeats = (int64_t)series < 0;
    uint64_t count = repeats ? -series : series;
    uint64_t room = type->element_size ? type->element_size : type->base_size - 8;
    if (!count || count > room / 8 || (repeats && !type->element_size))
        return false;
    struct reference_run *runs = type->runs.items =
        arena_array(&types->arena, struct reference_run, count);
    type->runs.count = count;
    if (type->element_size && !repeats) /* nothing but references */
        return count == 1 && set_run(runs, 0, room / 8, room);

    uint64_t next = description_word(types, type, 1) - heap_type_data_offset(type);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t word = description_word(types, type, repeats ? 2 + i : 2 + 2 * i);
        bool fits = repeats ? set_run(&runs[i], next, (uint32_t)word, room)
                            : set_run(&runs[i], description_word(types, type, 1 + 2 * i),
                                      (word + type->base_size) / 8, room);
        if (!fits)
            return false;
        next += 8ULL * runs[i].count + (word >> 32);
    }
    return true;
}

static bool read_shape(struct heap_types *types, struct heap_type *type)
{
    struct clr_method_table table;
    if (!method_table_read(types->target, type->method_table, &table))
        return false;
    type->base_size = table.base_size;
    type->element_size = clr_component_size(table.flags);
    return type->base_size >= CLR_SMALLEST_BASE_SIZE &&
           (!(table.flags & types->has_pointers_flag) || read_runs(types, type));
}

static void assign_kind(struct heap_types *types, struct heap_type *type, const char *name)
{
    type->name = arena_strdup(&types->arena, name);
    union map_value *slot = strmap_slot(&types->by_name, type->name, strlen(name));
    if (!slot->number) {
        vec_push(&types->kinds, type->name);
        slot->number = types->kinds.count;
    }
    type->kind = (uint32_t)slot->number - 1;
}

static const struct heap_type *add_type(struct heap_types *types, struct heap_type type,
                                        const char *name)
{
    type.index = (uint32_t)types->all.count;
    assign_kind(types, &type, name);
    const struct heap_type *kept = arena_copy(&types->arena, &type, 1, sizeof type);
    vec_push(&types->all, kept);
    return kept;
}

const struct heap_type *heap_types_load(struct heap_types *types, uint64_t method_table)
{
    const struct heap_type *known = intmap_get(&types->by_method_table, method_table).pointer;
    if (known || !method_table || method_table % 8)
        return known;

    struct heap_type type = {method_table, .is_free = method_table == types->free_method_table,
                             .is_statics = intmap_get(&types->statics, method_table).number};
    const struct address_space *space = &types->target->space;
    char spelled[NAME_SIZE_LIMIT];
    const char *name = NULL;
    if (type.is_free)
        name = "<free>";
    else if (type.is_statics)
        name = STATICS_NAME;
    else if (type_name(space, method_table, spelled))
        name = spelled;
    else if (type_is_built_at_run_time(space, method_table))
        name = NAMELESS_TYPE;
    if (!name || !read_shape(types, &type))
        return NULL;
    if (text_equal(name, CONTINUATION_NAME)) {
        if (!types->continuations.target)
            continuations_init(&types->continuations, types->target);
        type.resume_info_offset = (uint32_t)types->continuations.info_offset;
    }
    known = add_type(types, type, name);
    intmap_slot(&types->by_method_table, method_table)->pointer = (void *)known;
    return known;
}

const struct heap_type *heap_types_of_continuation(struct heap_types *types,
                                                   const struct heap_type *shared,
                                                   uint64_t resume_info)
{
    const struct heap_type *known = intmap_get(&types->by_resume_info, resume_info).pointer;
    if (known)
        return known->method_table == shared->method_table ? known : shared;
    uint64_t site = continuations_site(&types->continuations, resume_info);
    const char *method = site ? stack_name_frame(types->target, site, site).name : NULL;
    if (!method)
        return shared;
    known = add_type(types, *shared, arena_printf(&types->arena, "%s." CONTINUATION_NAME, method));
    intmap_slot(&types->by_resume_info, resume_info)->pointer = (void *)known;
    return known;
}

const struct heap_type *heap_types_guess(struct heap_types *types, uint64_t word)
{
    const struct module *program = &types->target->program->module;
    return word >= program->start && word < program->end
               ? heap_types_load(types, word)
               : intmap_get(&types->by_method_table, word).pointer;
}
