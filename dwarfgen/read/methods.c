/* methods.c: reads the compiler's methods, with their variables and exception clauses. */
#include "dwarfgen/read/loclist.h"
#include "dwarfgen/read/reader.h"

struct signature {
    struct method *method;
    VEC(struct type *) types;
};

struct body {
    struct method *method;
    struct variable **last_variable;
    VEC(struct located_span) ranges;
    VEC(struct eh_clause) clauses;
};

static bool read_parameter_type(struct reader *r, Dwarf_Die *die, struct entry *entry,
                                void *context)
{
    (void)die;
    struct signature *signature = context;
    struct type *type = read_type(r, &entry->type);
    signature->method->has_this |= entry->is_artificial;
    vec_push(&signature->types, type ? type : model_pointer_to(r->model, r->void_type));
    return true;
}

bool read_method_declaration(struct reader *r, Dwarf_Die *die, struct entry *entry,
                             struct type *owner)
{
    struct method *method = arena_new(&r->model->arena, struct method);
    method->name = entry->name;
    method->symbol = entry->linkage_name;
    method->owner = owner;
    method->is_declared = method->is_member = true;
    method->result = read_type(r, &entry->type);
    intmap_slot(&r->methods, entry->unit_off)->pointer = method;
    vec_push(&r->model->declarations, method);

    struct signature signature = {.method = method};
    bool ok = entry_children(r, die, read_parameter_type, &signature);
    array_assign(&method->parameters, &r->model->arena, &signature.types);
    vec_deinit(&signature.types);
    return ok;
}

static struct span code_of(struct entry *entry)
{
    uint64_t start = entry_number(&entry->low_pc), end = entry_number(&entry->high_pc);
    return (struct span){start, entry->high_pc.form == DW_FORM_addr ? end : start + end};
}

static void add_range(struct reader *r, struct body *body, struct span span,
                      struct bytes expression)
{
    struct located_span range = {.span = span};
    if (read_location(expression, &range.location))
        vec_push(&body->ranges, range);
    else
        r->model->bad_locations++;
}

static struct loclist list_in(const struct reader *r, unsigned version, uint64_t offset)
{
    struct cursor entries = cursor_at(version < 5 ? r->debug_loc : r->debug_loclists, offset);
    return (struct loclist){entries, version, r->model->unit_base, {0}};
}

/* With IlcDwarfVersion=5 the unit's header says 5, but its lists may still be those of version 4.
 */
static struct loclist open_list(struct reader *r, const struct method *method, uint64_t offset)
{
    struct loclist old = list_in(r, 4, offset), trial = old;
    struct span span;
    struct bytes expression;
    if (r->version < 5)
        return old;
    if (!loclist_next(&trial, &span, &expression) ||
        !span_holds(method->code, span.start - r->model->unit_base))
        return list_in(r, 5, offset);
    r->model->mislabelled_lists++;
    return old;
}

static bool read_ranges(struct reader *r, struct entry *entry, struct body *body,
                        struct variable *variable)
{
    Dwarf_Block block;
    body->ranges.count = 0;
    if (entry->location.form == DW_FORM_sec_offset) {
        struct loclist list = open_list(r, body->method, entry_number(&entry->location));
        struct span span;
        struct bytes expression;
        while (loclist_next(&list, &span, &expression))
            add_range(r, body, span, expression);
        if (list.entries.failed)
            return reader_fail(r, entry->unit_off, "a location list cannot be read");
    } else if (entry->location.code && dwarf_formblock(&entry->location, &block) == 0) {
        add_range(r, body, body->method->code, (struct bytes){block.data, block.length});
        variable->is_unbounded = body->ranges.count > 0;
    }
    array_assign(&variable->ranges, &r->model->arena, &body->ranges);
    return true;
}

static bool read_variable(struct reader *r, struct entry *entry, struct body *body)
{
    struct variable *variable = arena_new(&r->model->arena, struct variable);
    variable->name = entry_keep_name(r, entry);
    variable->type = read_type(r, &entry->type);
    variable->is_parameter = entry->tag == DW_TAG_formal_parameter;
    variable->is_artificial = entry->is_artificial;
    *body->last_variable = variable;
    body->last_variable = &variable->next;
    if (variable->type && variable->type != r->void_type)
        return read_ranges(r, entry, body, variable);

    /* Its type failed to load, so nothing true can be shown. */
    variable->type = model_pointer_to(r->model, r->void_type);
    r->model->untyped_variables++;
    return true;
}

static bool read_body_part(struct reader *r, Dwarf_Die *die, struct entry *entry, void *context)
{
    (void)die;
    struct body *body = context;
    if (entry->tag == DW_TAG_formal_parameter || entry->tag == DW_TAG_variable)
        return read_variable(r, entry, body);
    if (entry->tag == DW_TAG_try_block)
        vec_push(&body->clauses, (struct eh_clause){code_of(entry), 0});
    else if (entry->tag == DW_TAG_catch_block && body->clauses.count)
        vec_last(&body->clauses)->handler = code_of(entry).start;
    return true;
}

bool read_method_definition(struct reader *r, Dwarf_Die *die, struct entry *entry,
                            struct method *method)
{
    struct span code = code_of(entry);
    if (!span_is_empty(method->code) || span_is_empty(code) ||
        !elf_file_is_code(r->input.image->binary, code.start, code.end))
        return true; /* a body that was folded into another, or dropped */
    method->code = code;
    vec_push(&r->model->methods, method);

    struct body body = {.method = method, .last_variable = &method->variables};
    bool ok = entry_children(r, die, read_body_part, &body);
    array_assign(&method->clauses, &r->model->arena, &body.clauses);
    vec_deinit(&body.ranges);
    vec_deinit(&body.clauses);
    return ok;
}
