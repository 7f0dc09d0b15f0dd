#include "inspect/dwarf_index.h"

#include "base/parallel.h"
#include "base/text.h"

enum { NESTING_LIMIT = 128, QUALIFIED_NAME_LIMIT = 1 << 16 };

/* Lines, locations and frames are half of the debug information, and are not needed. */
static const char *const needed_sections[] = {
    ".debug_info",   ".debug_str",  ".debug_str_offsets",
    ".debug_abbrev", ".debug_addr", ".debug_line_str",
};

struct inflation {
    const struct elf_file *file;
    struct error errors[COUNT_OF(needed_sections)];
};

static void inflate_one(void *context, size_t i, unsigned worker)
{
    (void)worker;
    struct inflation *inflation = context;
    elf_file_inflate_one(inflation->file, needed_sections[i], &inflation->errors[i]);
}

static bool inflate_needed(struct elf_file *file, struct error *err)
{
    struct inflation inflation = {file};
    parallel_for(COUNT_OF(needed_sections), inflate_one, &inflation);
    for (size_t i = 0; i < COUNT_OF(needed_sections); i++) {
        if (inflation.errors[i].kind) {
            *err = inflation.errors[i];
            return false;
        }
    }
    return elf_file_data(file, ".debug_info").size ||
           fail(err, ERR_UNSUPPORTED, "%s: has no debug information", file->path);
}

struct planned_unit {
    Dwarf_Off root;
    bool is_managed;
    uint64_t urgency;
};

static int by_urgency(const void *a, const void *b)
{
    const struct planned_unit *first = a, *second = b;
    int order = ORDER(first->urgency, second->urgency);
    return order ? order : ORDER(first->root, second->root);
}

/* Only a matter of speed. Most questions are about the runtime's threads, and about the core
 * library, whose units are in the order of their types' names. */
static uint64_t urgency_of(Dwarf_Die *root)
{
    const char *name = dwarf_diename(root);
    return name &&
           (text_after(name, "System.Private.CoreLib/") ||
            text_ends_with(name, "/threadstore.cpp") || text_ends_with(name, "/thread.cpp") ||
            text_ends_with(name, "/RuntimeInstance.cpp"));
}

bool index_open(struct dwarf_index *index, struct elf_file *file, struct error *err)
{
    *index = (struct dwarf_index){.image = {.binary = file, .debug = file}};
    if (!inflate_needed(file, err) || !input_open(&index->input, &index->image, err))
        return false;
    VEC(struct planned_unit) units = {0};
    Dwarf_CU *unit = NULL;
    for (Dwarf_Die root;
         dwarf_get_units(index->input.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (root.addr)
            vec_push(&units,
                     (struct planned_unit){dwarf_dieoffset(&root), input_is_managed_unit(&root),
                                           urgency_of(&root)});
    vec_sort(&units, by_urgency);
    vec_each (planned, &units) {
        struct name_space *space = planned->is_managed ? &index->managed : &index->native;
        vec_push(&space->unread, planned->root);
    }
    vec_deinit(&units);
    return true;
}

static void close_space(struct name_space *space)
{
    vec_deinit(&space->unread);
    strmap_deinit(&space->types);
    strmap_deinit(&space->typedefs);
    strmap_deinit(&space->variables);
}

void index_close(struct dwarf_index *index)
{
    input_close(&index->input);
    close_space(&index->managed);
    close_space(&index->native);
    intmap_deinit(&index->units);
    intmap_deinit(&index->names);
    intmap_deinit(&index->definitions);
    vec_deinit(&index->types_with_statics);
    arena_deinit(&index->arena);
}

struct unit_reader {
    struct dwarf_index *index;
    struct name_space *space;
    VEC(Dwarf_Die) static_definitions;
};

/* `scope` is the qualified name of what holds the entry, or "". NULL if the entry has no name. */
static const char *qualify(struct unit_reader *r, const char *scope, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name || !*scope)
        return name;
    const char *separator = r->space == &r->index->managed ? "." : "::";
    size_t size = strlen(scope) + strlen(separator) + strlen(name) + 1;
    if (size > QUALIFIED_NAME_LIMIT)
        return NULL;
    char *qualified = arena_alloc(&r->index->arena, size, 1);
    stpcpy(stpcpy(stpcpy(qualified, scope), separator), name);
    return qualified;
}

static void define(struct strmap *map, const char *name, Dwarf_Die *die)
{
    union map_value *slot = strmap_slot(map, name, strlen(name));
    if (!slot->number)
        slot->number = dwarf_dieoffset(die);
}

static void read_variable(struct unit_reader *r, const char *scope, Dwarf_Die *die,
                          Dwarf_Die *parent)
{
    struct dwarf_index *index = r->index;
    bool is_declaration = dwarf_hasattr(die, DW_AT_declaration);
    if (!is_declaration && !dwarf_hasattr(die, DW_AT_location))
        return;
    if (dwarf_hasattr(die, DW_AT_specification)) {
        vec_push(&r->static_definitions, *die);
    } else if (r->space == &index->managed) {
        Dwarf_Off owner = dwarf_dieoffset(parent);
        if (!index->types_with_statics.count || *vec_last(&index->types_with_statics) != owner)
            vec_push(&index->types_with_statics, owner);
    } else {
        const char *name = qualify(r, scope, die);
        if (name && is_declaration)
            intmap_slot(&index->names, dwarf_dieoffset(die))->pointer = (void *)name;
        else if (name)
            define(&r->space->variables, name, die);
    }
}

/* Returns the scope of the entry's children, or NULL if they are of no interest. */
static const char *read_entry(struct unit_reader *r, const char *scope, Dwarf_Die *die,
                              Dwarf_Die *parent)
{
    int tag = dwarf_tag(die);
    const char *name;
    switch (tag) {
    case DW_TAG_namespace:
        name = qualify(r, scope, die);
        return name ? name : scope;
    case DW_TAG_member:
    case DW_TAG_variable:
        read_variable(r, scope, die, parent);
        return NULL;
    case DW_TAG_typedef:
        if ((name = qualify(r, scope, die)))
            define(&r->space->typedefs, name, die);
        return NULL;
    case DW_TAG_base_type:
    case DW_TAG_class_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (!(name = qualify(r, scope, die)))
            return NULL;
        intmap_slot(&r->index->names, dwarf_dieoffset(die))->pointer = (void *)name;
        if (!dwarf_hasattr(die, DW_AT_declaration))
            define(&r->space->types, name, die);
        return tag == DW_TAG_enumeration_type ? NULL : name;
    default:
        return NULL;
    }
}

/* Returns the address of the zero that ends the children, or NULL. Going on from there spares
 * dwarf_siblingof a second pass over them at each level. */
static uint8_t *read_children(struct unit_reader *r, const char *scope, Dwarf_Die *parent,
                              unsigned depth)
{
    Dwarf_Die die, next;
    if (depth > NESTING_LIMIT || dwarf_child(parent, &die) != 0)
        return NULL;
    struct bytes info = elf_file_data(r->index->image.debug, ".debug_info");
    for (;; die = next) {
        const char *inner = read_entry(r, scope, &die, parent);
        uint8_t *end =
            inner && dwarf_haschildren(&die) > 0 ? read_children(r, inner, &die, depth + 1) : NULL;
        if (!end) {
            int status = dwarf_siblingof(&die, &next);
            if (status != 0)
                return status > 0 ? next.addr : NULL;
        } else if (end + 1 >= info.data + info.size) {
            return NULL;
        } else if (!end[1]) {
            return end + 1;
        } else {
            next = (Dwarf_Die){.addr = end + 1, .cu = die.cu};
        }
    }
}

static void read_unit(struct dwarf_index *index, struct name_space *space, Dwarf_Off offset)
{
    Dwarf_Die root, declaration;
    Dwarf_Attribute attribute;
    union map_value *slot = intmap_slot(&index->units, offset);
    if (slot->pointer || !dwarf_offdie(index->input.dwarf, offset, &root))
        return;
    slot->pointer = space;
    struct unit_reader r = {index, space};
    read_children(&r, "", &root, 0);
    vec_each (die, &r.static_definitions) {
        if (!dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &declaration))
            continue;
        intmap_slot(&index->definitions, dwarf_dieoffset(&declaration))->number =
            dwarf_dieoffset(die);
        const char *name = intmap_get(&index->names, dwarf_dieoffset(&declaration)).pointer;
        if (name)
            define(&space->variables, name, die);
    }
    vec_deinit(&r.static_definitions);
}

static bool read_next_unit(struct dwarf_index *index, struct name_space *space)
{
    if (!space->unread.count)
        return false;
    read_unit(index, space, space->unread.items[--space->unread.count]);
    return true;
}

/* `second` may be NULL. */
static Dwarf_Off find(struct dwarf_index *index, struct name_space *space,
                      const struct strmap *first, const struct strmap *second, const char *name)
{
    size_t length = strlen(name);
    Dwarf_Off found;
    do {
        found = strmap_get(first, name, length).number;
        found = found || !second ? found : strmap_get(second, name, length).number;
    } while (!found && read_next_unit(index, space));
    return found;
}

Dwarf_Off index_type(struct dwarf_index *index, struct name_space *space, const char *name)
{
    return find(index, space, &space->types, NULL, name);
}

Dwarf_Off index_type_or_typedef(struct dwarf_index *index, const char *native_name)
{
    return find(index, &index->native, &index->native.types, &index->native.typedefs, native_name);
}

Dwarf_Off index_variable(struct dwarf_index *index, const char *native_name)
{
    return find(index, &index->native, &index->native.variables, NULL, native_name);
}

struct name_space *index_unit_of(struct dwarf_index *index, Dwarf_Die *die)
{
    Dwarf_Die root;
    if (!dwarf_diecu(die, &root, NULL, NULL))
        return &index->native;
    struct name_space *space = intmap_get(&index->units, dwarf_dieoffset(&root)).pointer;
    if (!space) {
        space = input_is_managed_unit(&root) ? &index->managed : &index->native;
        read_unit(index, space, dwarf_dieoffset(&root));
    }
    return space;
}

void index_all(struct dwarf_index *index, struct name_space *space)
{
    while (read_next_unit(index, space))
        continue;
}
