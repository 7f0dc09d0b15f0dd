#include "dwarfgen/native/tree.h"

#include "dwarfgen/read/loclist.h"

#define IN_DEBUG_TYPES ((uint64_t)1 << 40)

enum { BLOCK_SIZE = 128 };

struct walk {
    struct tree *tree;
    struct native_unit *unit;
    struct intmap described; /* function starts that have their entry */
    struct spans spans;
    struct error *err;
    bool has_code, has_location; /* of the entry being read */
};

uint64_t tree_key(const struct native_unit *unit, uint64_t section_off)
{
    return section_off | (unit->type == DW_UT_type && unit->version < 5 ? IN_DEBUG_TYPES : 0);
}

uint32_t tree_find(const struct tree *tree, uint64_t key)
{
    const struct node *nodes = tree->nodes.items;
    size_t index = intmap_get(&tree->first_in_block, key / BLOCK_SIZE).number;
    while (index && index < tree->nodes.count && nodes[index].key < key)
        index++;
    return index < tree->nodes.count && nodes[index].key == key ? (uint32_t)index : 0;
}

bool tree_target(const struct native_unit *unit, Dwarf_Attribute *attribute, uint64_t *out)
{
    unsigned form = attribute->form;
    if (form != DW_FORM_ref_addr && (form < DW_FORM_ref1 || form > DW_FORM_ref_udata))
        return false;
    Dwarf_Die target;
    *out = dwarf_formref_die(attribute, &target) ? dwarf_dieoffset(&target) : 0;
    if (form != DW_FORM_ref_addr)
        *out = tree_key(unit, *out);
    return true;
}

bool tree_claim(struct tree *tree, uint64_t owner, struct span span)
{
    if (!elf_file_is_code(tree->input.image->debug, span.start, span.end))
        return false;
    if (!owner)
        return true;
    union map_value *slot = intmap_slot(&tree->claims, span.start);
    if (!slot->number)
        slot->number = owner;
    return slot->number == owner;
}

void tree_live_spans(struct tree *tree, Dwarf_Die *die, uint64_t owner, struct spans *out)
{
    Dwarf_Addr base, start, end;
    out->count = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && tree_claim(tree, owner, (struct span){start, end}))
            vec_push(out, (struct span){start, end});
}

static bool function_is_live(struct walk *w, Dwarf_Die *die)
{
    Dwarf_Addr start, end;
    if (dwarf_lowpc(die, &start) == 0 && (dwarf_highpc(die, &end) != 0 || end == start))
        return tree_claim(w->tree, 0, (struct span){start, start}); /* a label, or no bytes */
    tree_live_spans(w->tree, die, w->unit->owner, &w->spans);
    return w->spans.count && intmap_slot(&w->described, w->spans.items->start)->number++ == 0;
}

static bool is_loaded(const struct elf_file *file, uint64_t vaddr)
{
    vec_each (section, &file->sections)
        if ((section->header.sh_flags & SHF_ALLOC) &&
            vaddr - section->header.sh_addr <= section->header.sh_size)
            return true;
    return false;
}

/* Whether the variable has a fixed address, and if so that address. */
static bool static_address(const struct walk *w, Dwarf_Die *die, uint64_t *out)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(die, DW_AT_location, &attribute), &block) != 0)
        return false;
    struct cursor c = cursor_at((struct bytes){block.data, block.length}, 0);
    uint8_t op = cursor_u8(&c);
    *out =
        op == DW_OP_addr ? cursor_u64(&c) : address_by_index(w->unit->addresses, cursor_uleb(&c));
    uint8_t next = cursor_u8(&c);
    bool is_tls = next == DW_OP_GNU_push_tls_address || next == DW_OP_form_tls_address;
    return (op == DW_OP_addr || op == DW_OP_addrx) && !is_tls;
}

static bool is_dead(struct walk *w, Dwarf_Die *die, int tag, bool parent_is_dead)
{
    uint64_t vaddr;
    if (w->has_code && (tag == DW_TAG_subprogram || tag == DW_TAG_label))
        return !function_is_live(w, die) || (parent_is_dead && tag == DW_TAG_label);
    if (w->has_location && tag == DW_TAG_variable && static_address(w, die, &vaddr))
        return !is_loaded(w->tree->input.image->debug, vaddr);
    return parent_is_dead;
}

static int note_attribute(Dwarf_Attribute *attribute, void *context)
{
    struct walk *w = context;
    uint64_t target;
    w->has_code |= attribute->code == DW_AT_low_pc || attribute->code == DW_AT_ranges;
    w->has_location |= attribute->code == DW_AT_location;
    if (attribute->code != DW_AT_sibling && tree_target(w->unit, attribute, &target))
        vec_push(&w->tree->edges, target);
    return DWARF_CB_OK;
}

static bool fail_at(const struct walk *w, Dwarf_Die *die, const char *problem)
{
    return input_damaged(&w->tree->input, ".debug_info", dwarf_dieoffset(die), problem, w->err);
}

static bool index_entry(struct walk *w, Dwarf_Die *die, uint32_t parent, unsigned depth)
{
    struct tree *tree = w->tree;
    uint32_t index = (uint32_t)tree->nodes.count;
    struct node node = {
        .key = tree_key(w->unit, dwarf_dieoffset(die)),
        .parent = parent,
        .first_edge = (uint32_t)tree->edges.count,
        .tag = (uint16_t)dwarf_tag(die),
    };
    w->has_code = w->has_location = false;
    if (depth > NESTING_LIMIT)
        return fail_at(w, die, "entries nest more than 1000 deep");
    if (!node.tag || node.key <= vec_last(&tree->nodes)->key ||
        dwarf_getattrs(die, note_attribute, w, 0) != 1)
        return fail_at(w, die, "an entry cannot be read");
    node.is_dead = is_dead(w, die, node.tag, tree->nodes.items[parent].is_dead);
    if (index == 1 || node.key / BLOCK_SIZE != vec_last(&tree->nodes)->key / BLOCK_SIZE)
        intmap_slot(&tree->first_in_block, node.key / BLOCK_SIZE)->number = index;
    vec_push(&tree->nodes, node);

    Dwarf_Die child;
    int status = dwarf_child(die, &child);
    for (; status == 0; status = dwarf_siblingof(&child, &child))
        if (!index_entry(w, &child, index, depth + 1))
            return false;
    tree->nodes.items[index].end = (uint32_t)tree->nodes.count;
    return status > 0 || fail_at(w, die, dwarf_errmsg(-1));
}

static uint64_t root_number(struct native_unit *unit, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(&unit->root, name, &attribute), &value) ? otherwise : value;
}

static bool index_unit(struct walk *w, Dwarf_CU *handle)
{
    struct tree *tree = w->tree;
    const struct elf_file *file = tree->input.image->debug;
    struct native_unit unit = {.node = (uint32_t)tree->nodes.count};
    Dwarf_Die type;
    uint8_t address_size, offset_size;
    if (dwarf_cu_info(handle, &unit.version, &unit.type, &unit.root, NULL, &unit.id, &address_size,
                      &offset_size) != 0 ||
        !unit.root.addr)
        return input_damaged(&tree->input, ".debug_info", 0, "a unit of unknown kind", w->err);
    if (address_size != 8 || offset_size != 4)
        return fail(w->err, ERR_UNSUPPORTED,
                    "%s: a native unit uses 64-bit DWARF; compile that code without -gdwarf64",
                    file->path);
    if (input_is_managed_unit(&unit.root))
        return true;

    unit.key = tree_key(&unit, dwarf_dieoffset(&unit.root) - dwarf_cuoffset(&unit.root));
    if (unit.type == DW_UT_type &&
        dwarf_cu_info(handle, NULL, NULL, NULL, &type, NULL, NULL, NULL) == 0 && type.addr)
        unit.type_key = tree_key(&unit, dwarf_dieoffset(&type));
    unit.owner = root_number(&unit, DW_AT_stmt_list, ~unit.key - 1) + 1;
    if (dwarf_lowpc(&unit.root, &unit.base) != 0)
        unit.base = 0;
    struct cursor addresses =
        cursor_at(elf_file_data(file, ".debug_addr"), root_number(&unit, DW_AT_addr_base, 0));
    unit.addresses = cursor_bytes(&addresses, cursor_left(&addresses));

    vec_push(&tree->units, unit);
    w->unit = vec_last(&tree->units);
    return index_entry(w, &unit.root, 0, 0);
}

/* What a dead entry brings along when something live refers to it: a type its members, a function
 * its parameters. */
static bool belongs_to(const struct node *child, const struct node *parent)
{
    if (parent->tag == DW_TAG_subprogram)
        return child->tag == DW_TAG_formal_parameter || child->tag == DW_TAG_unspecified_parameters;
    return parent->tag != DW_TAG_lexical_block && parent->tag != DW_TAG_inlined_subroutine;
}

static bool mark_kept(struct tree *tree, struct error *err)
{
    struct node *nodes = tree->nodes.items;
    VEC(uint32_t) wanted = {0};
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        if (!nodes[i].is_dead)
            vec_push(&wanted, i);

    bool ok = true;
    while (ok && wanted.count) {
        uint32_t index = wanted.items[--wanted.count];
        struct node *node = &nodes[index];
        if (!index || node->is_kept)
            continue;
        node->is_kept = true;
        vec_push(&wanted, node->parent);
        size_t last_edge = index + 1 < tree->nodes.count ? node[1].first_edge : tree->edges.count;
        for (size_t edge = node->first_edge; ok && edge < last_edge; edge++) {
            vec_push(&wanted, tree_find(tree, tree->edges.items[edge]));
            ok = *vec_last(&wanted) || input_damaged(&tree->input, ".debug_info", node->key,
                                                     "a reference leads to no entry", err);
        }
        for (uint32_t child = index + 1; node->is_dead && child < node->end;
             child = nodes[child].end)
            if (belongs_to(&nodes[child], node))
                vec_push(&wanted, child);
    }
    vec_deinit(&wanted);
    return ok;
}

bool tree_read(struct tree *tree, const struct image *image, struct error *err)
{
    *tree = (struct tree){0};
    if (!input_open(&tree->input, image, err))
        return false;
    vec_push(&tree->nodes, (struct node){0});

    struct walk w = {.tree = tree, .err = err};
    Dwarf_CU *unit = NULL;
    bool ok = true;
    int status = 0;
    while (ok &&
           (status = dwarf_get_units(tree->input.dwarf, unit, &unit, NULL, NULL, NULL, NULL)) == 0)
        ok = index_unit(&w, unit);
    intmap_deinit(&w.described);
    vec_deinit(&w.spans);
    if (ok && status < 0)
        return input_damaged(&tree->input, ".debug_info", vec_last(&tree->nodes)->key,
                             "the next unit cannot be read", err);
    return ok && mark_kept(tree, err);
}

void tree_deinit(struct tree *tree)
{
    input_close(&tree->input);
    vec_deinit(&tree->units);
    vec_deinit(&tree->nodes);
    vec_deinit(&tree->edges);
    intmap_deinit(&tree->claims);
    intmap_deinit(&tree->first_in_block);
}
