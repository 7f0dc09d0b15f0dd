/* names.c: puts the catalog's C# names on methods, types and MethodTables. */
#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

enum { METHOD_TABLE_HEADER_SIZE = 24 };

static int by_address_then_order(const void *a, const void *b)
{
    const struct symbol *first = *(const struct symbol *const *)a,
                        *second = *(const struct symbol *const *)b;
    int order = ORDER(first->entry.st_value, second->entry.st_value);
    return order ? order : ORDER(first, second);
}

/* The code that starts at a symbol, if the compiler made it. .NET 8 gives stubs no size, so they
 * end at `limit`, where the next symbol is. */
static struct span managed_code_at(struct program *p, const struct symbol *symbol, uint64_t limit)
{
    const struct model *model = p->model;
    uint64_t start = symbol->entry.st_value;
    const struct frame *frame = frames_find(&model->frames, start);
    if (frame && frame->kind == FRAME_BODY && frame->start == start)
        return (struct span){start, frames_last_funclet(&model->frames, frame)->end};
    if (frame || !catalog_method(p->catalog, symbol->name))
        return (struct span){0};
    const Elf64_Shdr *section = &model->image->debug->sections.items[symbol->entry.st_shndx].header;
    struct span room =
        span_overlap((struct span){start, limit},
                     (struct span){section->sh_addr, section->sh_addr + section->sh_size});
    return symbol->entry.st_size
               ? span_overlap(room, (struct span){start, start + symbol->entry.st_size})
               : room;
}

/* The compiler describes only methods that have a PDB and a visible line. */
size_t add_missing_methods(struct program *p)
{
    struct model *model = p->model;
    const struct elf_file *file = model->image->debug;
    VEC(const struct symbol *) symbols = {0};
    vec_each (symbol, &model->image->symbols)
        if (*symbol->name && *symbol->name != '$' && !text_after(symbol->name, "__start_") &&
            symbol->entry.st_shndx < file->sections.count &&
            (file->sections.items[symbol->entry.st_shndx].header.sh_flags & SHF_EXECINSTR))
            vec_push(&symbols, symbol);
    vec_sort(&symbols, by_address_then_order);

    VEC(struct method *) added = {0};
    for (size_t i = 0, next = 0; i < symbols.count; i++) {
        const struct symbol *symbol = symbols.items[i];
        uint64_t start = symbol->entry.st_value;
        while (next < symbols.count && symbols.items[next]->entry.st_value <= start)
            next++;
        struct method *last = added.count ? *vec_last(&added) : NULL;
        if (last && last->code.start == start && !catalog_method(p->catalog, last->symbol) &&
            catalog_method(p->catalog, symbol->name))
            last->symbol = last->name = last->linkage_name = symbol->name; /* not its export name */
        if ((last && start < last->code.end) || model_method_at(model, start))
            continue;
        struct span code = managed_code_at(
            p, symbol, next < symbols.count ? symbols.items[next]->entry.st_value : UINT64_MAX);
        if (span_is_empty(code) || model_method_at(model, code.end - 1))
            continue;
        struct method *method = arena_new(&model->arena, struct method);
        method->symbol = method->name = method->linkage_name = symbol->name;
        method->code = code;
        vec_push(&added, method);
    }

    size_t count = added.count;
    vec_each (method, &added)
        vec_push(&model->methods, *method);
    model_sort_methods(model);
    vec_deinit(&symbols);
    vec_deinit(&added);
    return count;
}

/* gdb and lldb show a function under its demangled linkage name, and `_Z<length><text>` demangles
 * to the text. Every other way to spell a dotted name fails in one of them. */
static bool name_method(struct program *p, struct method *method)
{
    const struct managed_method *identity = catalog_method(p->catalog, method->symbol);
    if (!identity)
        return false;
    method->identity = identity;
    method->name = identity->name;
    method->linkage_name =
        arena_printf(&p->model->arena, "_Z%zu%s", strlen(identity->full_name), identity->full_name);
    return true;
}

size_t name_methods(struct program *p)
{
    size_t count = 0;
    vec_each (method, &p->model->methods)
        count += name_method(p, *method);
    vec_each (method, &p->model->declarations)
        count += name_method(p, *method);
    return count;
}

struct namer {
    struct model *model;
    struct strmap namespaces; /* by dotted name */
    struct intmap types;      /* by the address of the catalog's type */
    struct strmap keywords;   /* the names of the base types */
};

static struct type *namespace_named(struct namer *n, const char *dotted)
{
    struct type *parent = NULL;
    for (const char *part = dotted; *part;) {
        size_t length = strcspn(part, ".");
        union map_value *slot =
            strmap_slot(&n->namespaces, dotted, (size_t)(part - dotted) + length);
        if (!slot->pointer && length) {
            struct type *space = model_add_type(n->model, TYPE_NAMESPACE,
                                                arena_strndup(&n->model->arena, part, length));
            space->parent = parent;
            slot->pointer = space;
        }
        parent = length ? slot->pointer : parent;
        part += length + (part[length] == '.');
    }
    return parent;
}

static void apply_name(struct namer *n, struct type *type, const struct managed_type *named)
{
    type->assembly = *named->assembly ? named->assembly : NULL;
    if (strmap_get(&n->keywords, named->name, strlen(named->name)).number && !named->enclosing &&
        !*named->space) {
        type->parent = namespace_named(n, "System"); /* Int32, whose `int` is the base type's */
        return;
    }
    type->name = named->name;
    if (!named->enclosing) {
        type->parent = namespace_named(n, named->space);
        return;
    }
    type->parent = intmap_get(&n->types, (uintptr_t)named->enclosing).pointer;
    if (type->parent)
        return;
    type->parent = model_add_type(n->model, TYPE_CLASS, named->enclosing->name);
    intmap_slot(&n->types, (uintptr_t)named->enclosing)->pointer = type->parent;
    apply_name(n, type->parent, named->enclosing);
}

size_t name_types(struct program *p)
{
    struct model *model = p->model;
    struct namer n = {.model = model};
    size_t type_count = model->types.count, count = 0;
    const struct managed_type **names = memory_zeroed(type_count, sizeof *names);
    strmap_slot(&n.keywords, "char", 4)->number = 1; /* which the compiler calls char16_t */
    for (size_t i = 0; i < type_count; i++) {
        struct type *type = model->types.items[i];
        if (type->kind == TYPE_BASE || type->kind == TYPE_VOID)
            strmap_slot(&n.keywords, type->name, strlen(type->name))->number = 1;
        if (type->kind == TYPE_CLASS || type->kind == TYPE_ENUM)
            names[i] = catalog_type(p->catalog, type->mangled_name);
        if (names[i] && type->kind == TYPE_CLASS)
            intmap_slot(&n.types, (uintptr_t)names[i])->pointer = type;
    }
    for (size_t i = 0; i < type_count; i++) {
        if (names[i])
            apply_name(&n, model->types.items[i], names[i]);
        count += names[i] != NULL;
    }
    free(names);
    strmap_deinit(&n.namespaces);
    strmap_deinit(&n.keywords);
    intmap_deinit(&n.types);
    return count;
}

/* A debugger cannot switch to an object's run-time type: it would take the word before the
 * MethodTable for an offset, and show wrong fields. It can print the symbol that the object's first
 * word points at, which lldb does only for a pointer to a function. */
size_t name_method_tables(struct program *p)
{
    struct model *model = p->model;
    struct type *object = model_find_class(model, "Object");
    if (object && object->fields.count == 1)
        object->fields.items->type =
            model_pointer_to(model, model_add_type(model, TYPE_FUNCTION, NULL));

    vec_each (symbol, &model->image->symbols) {
        const char *mangled = method_table_type(symbol->name);
        if (!mangled || ELF64_ST_TYPE(symbol->entry.st_info) == STT_OBJECT)
            continue; /* the native runtime's vtables are objects */
        const struct managed_type *named = catalog_type(p->catalog, mangled);
        struct data_symbol table = {
            arena_printf(&model->arena, "typeof(%s)", named ? named->full_name : mangled),
            symbol->entry};
        table.entry.st_info = ELF64_ST_INFO(STB_LOCAL, STT_OBJECT);
        table.entry.st_size = METHOD_TABLE_HEADER_SIZE;
        vec_push(&model->data_symbols, table);
    }
    return model->data_symbols.count;
}
