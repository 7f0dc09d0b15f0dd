/* methods.c: the entries for methods, their funclets, blocks and variables. */
#include <dwarf.h>

#include "base/sort.h"
#include "dwarfgen/rows.h"
#include "dwarfgen/write/unit.h"

/* One frame of a method, while its entry is written. */
struct frame_writer {
    struct unit_writer *unit;
    const struct method *method;
    const struct frame *frame;
    const struct variable *self;
    uint32_t self_label;
};

void unit_need_signature(struct unit_writer *u, const struct method *method)
{
    unit_need_type(u, method->result);
    vec_each (type, &method->parameters)
        unit_need_type(u, *type);
}

static void write_position(struct unit_writer *u, const struct method *method, uint32_t line)
{
    if (!method->line || !line)
        return;
    die_unsigned(&u->dies, DW_AT_decl_file, unit_file_number(u, method->file));
    die_unsigned(&u->dies, DW_AT_decl_line, line);
}

void unit_linkage_name(struct unit_writer *u, const struct method *method)
{
    u->text.size = 0;
    method_add_linkage_name(method, &u->text);
    die_passing_string(&u->dies, DW_AT_linkage_name, &u->text);
}

static void write_identity(struct unit_writer *u, const struct method *method)
{
    struct die_writer *w = &u->dies;
    die_string(w, DW_AT_name, method->name);
    unit_linkage_name(u, method);
    write_position(u, method, method->line);
    unit_type_attribute(u, method->result);
    die_flag(w, DW_AT_external);
    if (method->identity && method->identity->is_stub)
        die_flag(w, DW_AT_artificial);
}

void unit_write_declaration(struct unit_writer *u, const struct method *method)
{
    struct die_writer *w = &u->dies;
    uint32_t label = unit_new_label(u),
             self_label = method->has_this ? unit_new_label(u) : NO_LABEL;
    intmap_slot(&u->declarations, (uintptr_t)method)->number = label;
    die_open(w, DW_TAG_subprogram, label);
    write_identity(u, method);
    die_flag(w, DW_AT_declaration);
    if (self_label)
        die_reference(w, DW_AT_object_pointer, self_label);
    vec_each (type, &method->parameters) {
        die_open(w, DW_TAG_formal_parameter, self_label);
        unit_type_attribute(u, *type);
        if (self_label)
            die_flag(w, DW_AT_artificial);
        die_close(w);
        self_label = NO_LABEL;
    }
    die_close(w);
}

static void write_variables(const struct frame_writer *f, const struct variable *first)
{
    struct die_writer *w = &f->unit->dies;
    list_each (variable, first) {
        if (!*variable->name)
            continue;
        unsigned tag = variable->is_parameter || variable == f->self ? DW_TAG_formal_parameter
                                                                     : DW_TAG_variable;
        die_open(w, tag, variable == f->self ? f->self_label : NO_LABEL);
        die_string(w, DW_AT_name, unit_value_name(variable->name));
        write_position(f->unit, f->method, variable->line);
        unit_type_attribute(f->unit, variable->type);
        if (variable->is_artificial)
            die_flag(w, DW_AT_artificial);
        unit_variable_location(f->unit, f->method, f->frame, variable);
        die_close(w);
    }
}

static void write_contents(const struct frame_writer *f, const struct spans *code,
                           const struct variable *variables, const struct scope *scopes);

/* Adds the code of the blocks that it writes to `out`. */
static void write_scopes(const struct frame_writer *f, const struct scope *first, struct spans *out)
{
    struct die_writer *w = &f->unit->dies;
    list_each (scope, first) {
        if (!scope->variables && !scope->is_for_lines) {
            write_scopes(f, scope->children, out);
            continue;
        }
        struct spans code = {0};
        vec_each (span, &scope->spans)
            spans_add(&code, span_overlap(*span, frame_span(f->frame)));
        if (!code.count)
            continue;
        die_open(w, DW_TAG_lexical_block, NO_LABEL);
        die_code(w, &code);
        write_contents(f, &code, scope->variables, scope->children);
        die_close(w);
        vec_each (span, &code)
            vec_push(out, *span);
        vec_deinit(&code);
    }
}

static void write_contents(const struct frame_writer *f, const struct spans *code,
                           const struct variable *variables, const struct scope *scopes)
{
    struct spans inner = {0};
    write_variables(f, variables);
    write_scopes(f, scopes, &inner);
    if (f->method->copies.count) {
        struct spans rest = {0};
        vec_sort_by_key(&inner);
        spans_subtract(code, &inner, &rest);
        unit_write_copies(f->unit, f->method, &rest);
        vec_deinit(&rest);
    }
    vec_deinit(&inner);
}

/* One range for each sequence of the line table. Sentry's reader takes the rows of a range from the
 * first sequence that it meets there. */
static void write_code(const struct frame_writer *f)
{
    struct spans *spans = &f->unit->spans;
    const struct line_row *row = rows_at(f->method, f->frame->start);
    bool has_line = row && row->vaddr == f->frame->start && row->line;
    spans->count = 0;
    vec_push(spans, frame_span(f->frame));
    for (size_t i = rows_index(f->method, f->frame->start + 1),
                end = rows_index(f->method, f->frame->end);
         i < end; i++) {
        row = &f->method->rows.items[i];
        if (has_line == (row->line != 0))
            continue;
        has_line = !has_line;
        vec_last(spans)->end = row->vaddr;
        vec_push(spans, (struct span){row->vaddr, f->frame->end});
    }
    die_code(&f->unit->dies, spans);
}

static void write_frame(struct frame_writer *f)
{
    struct unit_writer *u = f->unit;
    struct die_writer *w = &u->dies;
    uint32_t declaration = (uint32_t)intmap_get(&u->declarations, (uintptr_t)f->method).number;
    die_open(w, DW_TAG_subprogram, NO_LABEL);
    if (declaration)
        die_reference(w, DW_AT_specification, declaration);
    else
        write_identity(u, f->method);
    write_code(f);
    if (f->method->variables || f->method->scopes) {
        static const uint8_t cfa[] = {1, DW_OP_call_frame_cfa};
        die_raw(w, DW_AT_frame_base, DW_FORM_exprloc, (struct bytes){cfa, sizeof cfa});
    }
    if (f->self) {
        f->self_label = unit_new_label(u);
        die_reference(w, DW_AT_object_pointer, f->self_label);
    }
    if (unit_has_call_sites(u, f->method, f->frame))
        die_flag(w, DW_AT_call_all_calls); /* without it lldb reads none */
    struct span code = frame_span(f->frame);
    write_contents(f, &(struct spans){&code, 1}, f->method->variables, f->method->scopes);
    unit_write_call_sites(u, f->method, f->frame);
    /* A lambda or a state machine is no member of the class that it was written in. */
    if (!declaration && f->method->is_declared && f->method->users == USERS_ONE)
        for (const struct type *outer = f->method->owner; outer; outer = outer->parent)
            unit_import_statics(u, outer);
    die_close(w);
}

/* A funclet appears under its method's name, with its method's variables. */
void unit_write_method(struct unit_writer *u, const struct method *method)
{
    struct frame_writer f = {u, method, .self = NULL};
    list_each (variable, method->variables)
        if (variable->is_artificial && variable->type->kind == TYPE_POINTER && !f.self)
            f.self = variable;
    aliases_find_starts(method, &u->copy_starts);
    vec_each (frame, &method->frames) {
        f.frame = frame;
        write_frame(&f);
    }
}
