/* names.c: puts the catalog's C# names on methods, types and MethodTables. */
#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

void identify_methods(struct program *p)
{
    vec_each (method, &p->model->methods) {
        (*method)->identity = catalog_method(p->catalog, (*method)->symbol);
        (*method)->is_resumable = labels_is_resumed(&p->model->labels, (*method)->symbol);
    }
    vec_each (method, &p->model->declarations)
        (*method)->identity = catalog_method(p->catalog, (*method)->symbol);
}

/* .NET 8 gives stubs no size. The next symbol does not say where one ends, because the linker
 * discards the symbols of static C functions. It ends where control can get no further. */
static struct span measure_stub(const struct image *image, struct span room)
{
    uint64_t end = room.start, furthest_target = room.start;
    for (bool goes_on = true; end < room.end && (goes_on || end <= furthest_target);) {
        struct bytes code = elf_file_at(image->binary, end);
        struct insn insn;
        if (!(image->arch == ARCH_X64 ? decode_x64 : decode_arm64)(code, end, &insn))
            break;
        if (insn.flow == FLOW_BRANCH && span_holds(room, insn.target) &&
            insn.target > furthest_target)
            furthest_target = insn.target;
        goes_on = insn_falls_through(&insn);
        end += insn.size;
    }
    return span_overlap(room, (struct span){room.start, end});
}

/* The code that starts at a symbol, if the compiler made it. The next symbol is at `limit`. */
static struct span managed_code_at(const struct model *model, const struct code_label *label,
                                   uint64_t limit)
{
    const struct symbol *symbol = label->symbol;
    uint64_t start = label->vaddr;
    const struct frame *frame = frames_find(&model->frames, start);
    if (frame && frame->kind == FRAME_BODY && frame->start == start)
        return (struct span){start, frames_last_funclet(&model->frames, frame)->end};
    if (frame || !label->identity)
        return (struct span){0};
    const Elf64_Shdr *section = &model->image->debug->sections.items[symbol->entry.st_shndx].header;
    struct span room =
        span_overlap((struct span){start, limit},
                     (struct span){section->sh_addr, section->sh_addr + section->sh_size});
    return symbol->entry.st_size
               ? span_overlap(room, (struct span){start, start + symbol->entry.st_size})
               : measure_stub(model->image, room);
}

/* The compiler describes only methods that have a PDB and a visible line. */
size_t add_missing_methods(struct program *p)
{
    struct model *model = p->model;
    const struct code_label *next = model->labels.code.items,
                            *end = next + model->labels.code.count;
    VEC(struct method *) added = {0};
    vec_each (label, &model->labels.code) {
        while (next < end && next->vaddr <= label->vaddr)
            next++;
        struct method *last = added.count ? *vec_last(&added) : NULL;
        if (last && last->code.start == label->vaddr && !last->identity && label->identity) {
            last->symbol = last->name = label->symbol->name; /* not its export name */
            last->identity = label->identity;
        }
        if ((last && label->vaddr < last->code.end) || model_method_at(model, label->vaddr))
            continue;
        struct span code = managed_code_at(model, label, next < end ? next->vaddr : UINT64_MAX);
        if (span_is_empty(code) || model_method_at(model, code.end - 1))
            continue;
        struct method *method = arena_new(&model->arena, struct method);
        method->symbol = method->name = label->symbol->name;
        method->identity = label->identity;
        method->code = code;
        vec_push(&added, method);
    }

    size_t count = added.count;
    vec_each (method, &added)
        vec_push(&model->methods, *method);
    model_sort_methods(model);
    vec_deinit(&added);
    return count;
}

static bool name_method(struct method *method)
{
    if (method->identity)
        method->name = method->identity->name;
    return method->identity;
}

size_t name_methods(struct program *p)
{
    size_t count = 0;
    vec_each (method, &p->model->methods)
        count += name_method(*method);
    vec_each (method, &p->model->declarations)
        count += name_method(*method);
    return count;
}

struct namer {
    struct model *model;
    struct strmap namespaces; /* by dotted name */
    struct intmap types;      /* by the address of the catalog's type */
    struct intmap enums;      /* likewise */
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
        else if (names[i])
            intmap_slot(&n.enums, (uintptr_t)names[i])->pointer = type;
    }
    for (size_t i = 0; i < type_count; i++) {
        struct type *type = model->types.items[i];
        if (!names[i])
            continue;
        apply_name(&n, type, names[i]);
        /* The compiler describes some enums a second time, as a struct with the field `value__`. */
        if (type->kind == TYPE_CLASS && intmap_get(&n.enums, (uintptr_t)names[i]).pointer)
            type->name = arena_printf(&model->arena, "%s#struct", type->name);
        count++;
    }
    free(names);
    strmap_deinit(&n.namespaces);
    strmap_deinit(&n.keywords);
    intmap_deinit(&n.types);
    intmap_deinit(&n.enums);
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
    return model->labels.method_tables.count;
}
