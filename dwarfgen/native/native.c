#include "dwarfgen/native/native.h"

#include "dwarfgen/native/expression.h"
#include "dwarfgen/native/frame_table.h"
#include "dwarfgen/native/line_table.h"
#include "dwarfgen/read/loclist.h"

struct carrier {
    struct tree tree;
    struct die_writer dies;
    struct native_counts *counts;
    struct sources *files;
    struct arena arena;
    struct intmap line_tables; /* by their offset in the input */
    struct bytes info, types, strings;

    struct native_unit *unit;
    const struct line_table *lines; /* the unit's, or NULL */
    struct spans unit_code;

    Dwarf_Die *die;
    const struct node *node;
    const char *problem; /* with the entry, once there is one */

    struct spans spans;
    struct expression expression;
};

/* The bytes from an attribute's value to the end of its section. */
static struct cursor value_of(const struct carrier *c, const Dwarf_Attribute *attribute)
{
    bool in_types = tree_key(c->unit, 0) != 0;
    struct bytes section = in_types ? c->types : c->info;
    return cursor_at(section, (uint64_t)(attribute->valp - section.data));
}

/* Steps over a value that means the same wherever it stands. */
static void skip_plain_value(struct cursor *value, unsigned form)
{
    static const uint8_t sizes[] = {
        [DW_FORM_addr] = 8,     [DW_FORM_addrx1] = 1,     [DW_FORM_addrx2] = 2,
        [DW_FORM_addrx3] = 3,   [DW_FORM_addrx4] = 4,     [DW_FORM_data1] = 1,
        [DW_FORM_data2] = 2,    [DW_FORM_data4] = 4,      [DW_FORM_data8] = 8,
        [DW_FORM_data16] = 16,  [DW_FORM_flag] = 1,       [DW_FORM_line_strp] = 4,
        [DW_FORM_ref_sig8] = 8, [DW_FORM_sec_offset] = 4,
    };
    if (form < sizeof sizes && sizes[form])
        cursor_take(value, sizes[form]);
    else if (form == DW_FORM_udata || form == DW_FORM_sdata || form == DW_FORM_addrx ||
             form == DW_FORM_GNU_addr_index)
        cursor_uleb(value);
    else if (form == DW_FORM_string)
        cursor_string(value);
    else if (form == DW_FORM_block)
        cursor_take(value, cursor_uleb(value));
    else if (form == DW_FORM_block1 || form == DW_FORM_block2 || form == DW_FORM_block4)
        cursor_take(value, cursor_uint(value, form == DW_FORM_block1   ? 1
                                              : form == DW_FORM_block2 ? 2
                                                                       : 4));
    else if (form != DW_FORM_flag_present)
        value->failed = true;
}

static bool carry_plain(struct carrier *c, Dwarf_Attribute *attribute)
{
    if (attribute->form == DW_FORM_implicit_const) {
        Dwarf_Sword number = 0;
        dwarf_formsdata(attribute, &number);
        if (number < 0)
            die_signed(&c->dies, attribute->code, number);
        else
            die_unsigned(&c->dies, attribute->code, (uint64_t)number);
        return true;
    }
    struct cursor value = value_of(c, attribute);
    size_t start = value.pos;
    skip_plain_value(&value, attribute->form);
    die_raw(&c->dies, attribute->code, attribute->form,
            (struct bytes){attribute->valp, value.pos - start});
    return !value.failed;
}

static bool carry_string(struct carrier *c, Dwarf_Attribute *attribute)
{
    const char *text = dwarf_formstring(attribute);
    if (!text)
        return false;
    if (attribute->form != DW_FORM_strp && (const uint8_t *)text != c->strings.data && text[-1])
        c->counts->split_strings++;
    die_string(&c->dies, attribute->code, text);
    return true;
}

static bool carry_expression(struct carrier *c, Dwarf_Attribute *attribute)
{
    Dwarf_Block block;
    if (dwarf_formblock(attribute, &block) != 0)
        return false;
    if (expression_carry(&c->tree, c->unit, (struct bytes){block.data, block.length},
                         &c->expression))
        die_expression(&c->dies, attribute->code, &c->expression);
    return true;
}

static struct loclist open_location_list(struct carrier *c, Dwarf_Attribute *attribute)
{
    const char *name = c->unit->version < 5 ? ".debug_loc" : ".debug_loclists";
    struct bytes section = elf_file_data(c->tree.input.image->debug, name);
    struct cursor value = value_of(c, attribute);
    Dwarf_Word offset = 0;
    if (attribute->form == DW_FORM_loclistx) { /* an index into a table of offsets from its start */
        Dwarf_Attribute base;
        dwarf_formudata(dwarf_attr(&c->unit->root, DW_AT_loclists_base, &base), &offset);
        struct cursor slot = cursor_at(section, offset + cursor_uleb(&value) * 4);
        offset += cursor_u32(&slot);
    } else {
        offset = cursor_u32(&value);
    }
    return (struct loclist){cursor_at(section, offset), c->unit->version, c->unit->base,
                            c->unit->addresses};
}

static bool carry_location_list(struct carrier *c, Dwarf_Attribute *attribute)
{
    struct loclist list = open_location_list(c, attribute);
    struct span span;
    struct bytes expression;
    bool begun = false;
    while (loclist_next(&list, &span, &expression)) {
        if (span_is_empty(span) || !tree_claim(&c->tree, 0, span) ||
            !expression_carry(&c->tree, c->unit, expression, &c->expression))
            continue;
        if (!begun)
            die_section_offset(&c->dies, attribute->code, lists_locations_begin(&c->dies.lists));
        begun = true;
        dies_location(&c->dies, span, &c->expression);
    }
    if (begun)
        lists_locations_end(&c->dies.lists);
    return !list.entries.failed;
}

static bool is_location(unsigned name)
{
    return name == DW_AT_location || name == DW_AT_frame_base || name == DW_AT_string_length ||
           name == DW_AT_static_link || name == DW_AT_return_addr;
}

/* Before version 4 an expression is a block, and an offset a four-byte constant. */
static unsigned modern_form(const struct carrier *c, const Dwarf_Attribute *attribute)
{
    unsigned form = attribute->form;
    bool is_call = attribute->code == DW_AT_GNU_call_site_value ||
                   attribute->code == DW_AT_GNU_call_site_target;
    if (c->unit->version >= 4 || !(is_location(attribute->code) || is_call))
        return form;
    return form == DW_FORM_data4 ? DW_FORM_sec_offset : DW_FORM_exprloc;
}

static bool carry_by_form(struct carrier *c, Dwarf_Attribute *attribute)
{
    uint64_t key;
    if (tree_target(c->unit, attribute, &key)) {
        if (attribute->form == DW_FORM_ref_addr)
            die_far_reference(&c->dies, attribute->code, tree_find(&c->tree, key));
        else
            die_reference(&c->dies, attribute->code, tree_find(&c->tree, key));
        return true;
    }
    switch (modern_form(c, attribute)) {
    case DW_FORM_strp:
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
        return carry_string(c, attribute);
    case DW_FORM_exprloc:
        return carry_expression(c, attribute);
    case DW_FORM_sec_offset:
    case DW_FORM_loclistx:
        return is_location(attribute->code) ? carry_location_list(c, attribute)
                                            : carry_plain(c, attribute);
    default:
        return carry_plain(c, attribute);
    }
}

/* Attributes that say where an entry's code or data is. */
static bool is_placement(unsigned name)
{
    return is_location(name) || name == DW_AT_low_pc || name == DW_AT_high_pc ||
           name == DW_AT_ranges || name == DW_AT_entry_pc || name == DW_AT_call_all_calls ||
           name == DW_AT_call_all_tail_calls || name == DW_AT_GNU_all_call_sites ||
           name == DW_AT_GNU_all_tail_call_sites;
}

static bool carry_attribute(struct carrier *c, Dwarf_Attribute *attribute)
{
    bool is_root = !c->node->parent;
    Dwarf_Word number;
    if (is_placement(attribute->code) && (is_root ? !c->unit_code.count : c->node->is_dead))
        return true;

    switch (attribute->code) {
    case DW_AT_macros:
    case DW_AT_GNU_macros:
    case DW_AT_macro_info:
        c->counts->macro_tables++;
        return true;
    case DW_AT_sibling:          /* only a shortcut */
    case DW_AT_GNU_locviews:     /* numbers that no debugger reads */
    case DW_AT_GNU_pubnames:     /* the indexes are dropped */
    case DW_AT_str_offsets_base: /* strings and lists are now found by offset */
    case DW_AT_loclists_base:
    case DW_AT_rnglists_base:
        return true;
    case DW_AT_stmt_list:
        if (c->lines)
            die_section_offset(&c->dies, DW_AT_stmt_list, c->lines->offset);
        return true;
    case DW_AT_decl_file:
    case DW_AT_call_file:
        if (dwarf_formudata(attribute, &number) != 0)
            return false;
        die_unsigned(&c->dies, attribute->code, line_table_file(c->lines, number));
        return true;
    case DW_AT_ranges:
        if (!is_root)
            tree_live_spans(&c->tree, c->die, 0, &c->spans);
        die_section_offset(&c->dies, DW_AT_ranges,
                           lists_ranges(&c->dies.lists, is_root ? &c->unit_code : &c->spans));
        return true;
    default:
        return carry_by_form(c, attribute);
    }
}

static int on_attribute(Dwarf_Attribute *attribute, void *context)
{
    struct carrier *c = context;
    if (carry_attribute(c, attribute))
        return DWARF_CB_OK;
    c->problem = arena_printf(&c->arena, "attribute %#x, of form %#x, cannot be read",
                              attribute->code, attribute->form);
    return DWARF_CB_ABORT;
}

static bool is_call_site(const struct node *node)
{
    return node->tag == DW_TAG_call_site || node->tag == DW_TAG_GNU_call_site;
}

static bool is_inner_scope(const struct node *node)
{
    return node->tag == DW_TAG_lexical_block || node->tag == DW_TAG_inlined_subroutine;
}

/* GCC puts a call site into the block or inlined call that makes it, and clang into the function.
 * They mean the same, since a site is found by its address. But lldb sees only clang's, and
 * `llvm-dwarfdump --verify` rejects GCC's or never ends. So those move up to their function. */
static bool moves_to_function(const struct node *nodes, uint32_t index)
{
    if (!is_call_site(&nodes[index]))
        return false;
    uint32_t owner = nodes[index].parent;
    while (is_inner_scope(&nodes[owner]))
        owner = nodes[owner].parent;
    return owner != nodes[index].parent && nodes[owner].tag == DW_TAG_subprogram;
}

static bool carry_entry(struct carrier *c, uint32_t index, struct error *err);

/* Those within `scope`, which is a block or an inlined call. */
static bool carry_moved_call_sites(struct carrier *c, uint32_t scope, struct error *err)
{
    const struct node *nodes = c->tree.nodes.items;
    bool ok = true;
    for (uint32_t child = scope + 1; ok && child < nodes[scope].end; child = nodes[child].end) {
        if (is_call_site(&nodes[child]))
            ok = carry_entry(c, child, err);
        else if (is_inner_scope(&nodes[child]) && nodes[child].is_kept)
            ok = carry_moved_call_sites(c, child, err);
    }
    return ok;
}

static bool carry_children(struct carrier *c, uint32_t parent, struct error *err)
{
    const struct node *nodes = c->tree.nodes.items;
    for (uint32_t child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
        if (!moves_to_function(nodes, child) && !carry_entry(c, child, err))
            return false;
        if (nodes[parent].tag == DW_TAG_subprogram && is_inner_scope(&nodes[child]) &&
            nodes[child].is_kept && !carry_moved_call_sites(c, child, err))
            return false;
    }
    return true;
}

static bool carry_entry(struct carrier *c, uint32_t index, struct error *err)
{
    const struct node *nodes = c->tree.nodes.items, *node = &nodes[index];
    if (!node->is_kept) {
        c->counts->dead_entries += node->end - index;
        return true;
    }
    Dwarf_Die die = {.addr = (char *)c->unit->root.addr + (node->key - nodes[c->unit->node].key),
                     .cu = c->unit->root.cu};
    c->die = &die;
    c->node = node;
    die_open(&c->dies, node->tag, index);
    dwarf_getattrs(&die, on_attribute, c, 0);
    if (node->is_dead && node->tag == DW_TAG_subprogram &&
        !dwarf_hasattr(&die, DW_AT_declaration) && !dwarf_hasattr(&die, DW_AT_inline))
        die_flag(&c->dies, DW_AT_declaration);
    c->die = NULL;
    if (c->problem)
        return input_damaged(&c->tree.input, ".debug_info", dwarf_dieoffset(&die), c->problem, err);

    if (!carry_children(c, index, err))
        return false;
    die_close(&c->dies);
    return true;
}

static bool carry_line_table(struct carrier *c, struct error *err)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    c->lines = NULL;
    if (dwarf_formudata(dwarf_attr(&c->unit->root, DW_AT_stmt_list, &attribute), &offset) != 0)
        return true;
    c->lines = intmap_get(&c->line_tables, offset).pointer;
    if (c->lines)
        return true;
    struct line_table *table = arena_new(&c->arena, struct line_table);
    c->lines = intmap_slot(&c->line_tables, offset)->pointer = table;
    return line_table_carry(&c->tree, c->unit, offset, &c->dies.sections->of[DEBUG_LINE], &c->arena,
                            c->files, c->counts, table) ||
           input_damaged(&c->tree.input, ".debug_line", offset, "a table cannot be read", err);
}

static bool carry_unit(struct carrier *c, struct native_unit *unit, struct error *err)
{
    c->unit = unit;
    tree_live_spans(&c->tree, &unit->root, unit->owner, &c->unit_code);
    struct unit_header header = {unit->version, unit->type, c->unit_code.count ? unit->base : 0,
                                 unit->id, tree_find(&c->tree, unit->type_key)};
    if (unit->type == DW_UT_type && !c->tree.nodes.items[header.type_label].is_kept)
        return input_damaged(&c->tree.input, ".debug_info", unit->key, "a type unit has no type",
                             err);
    if (!carry_line_table(c, err))
        return false;
    dies_begin_unit(&c->dies, header);
    if (!carry_entry(c, unit->node, err))
        return false;
    dies_end_unit(&c->dies, &c->unit_code);
    return true;
}

bool native_carry(const struct image *image, struct sections *sections, struct sources *files,
                  struct native_counts *out, struct error *err)
{
    struct carrier c = {
        .counts = out,
        .files = files,
        .info = elf_file_data(image->debug, ".debug_info"),
        .types = elf_file_data(image->debug, ".debug_types"),
        .strings = elf_file_data(image->debug, ".debug_str"),
    };
    *out = (struct native_counts){0};
    dies_init(&c.dies, sections);
    bool ok = tree_read(&c.tree, image, err);
    for (size_t i = 0; ok && i < c.tree.units.count; i++)
        ok = carry_unit(&c, &c.tree.units.items[i], err);
    if (ok)
        dies_resolve(&c.dies);
    ok = ok && frame_table_carry(&c.tree.input, &sections->of[DEBUG_FRAME], out, err);

    dies_deinit(&c.dies);
    tree_deinit(&c.tree);
    arena_deinit(&c.arena);
    intmap_deinit(&c.line_tables);
    vec_deinit(&c.unit_code);
    vec_deinit(&c.spans);
    expression_deinit(&c.expression);
    return ok;
}
