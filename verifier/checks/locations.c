/* locations.c: a variable's locations lie in its function, and can hold a value of its type. */
#include "verifier/checks/checks.h"
#include "verifier/parts.h"
#include "verifier/types.h"

enum { SMALLEST_VECTOR = 16 };

struct variable {
    struct audit *audit;
    enum arch arch;
    const struct info_entry *entry, *type, *function;
    uint64_t size; /* 0 if unknown */
};

/* Each looks at one place, and returns whether it made a finding. A variable gets one at most from
 * each of them. */
typedef bool place_check(const struct variable *v, const struct info_place *place,
                         const struct parts *parts);

static uint64_t address_of(const struct variable *v, const struct info_place *place)
{
    if (v->entry->has_location_list || !v->function->extents.count)
        return place->extent.start;
    return v->audit->info.extents.items[v->function->extents.first].start;
}

static bool is_in_method(const struct variable *v, struct extent extent)
{
    const struct frames *frames = &v->audit->frames;
    uint64_t function_start = v->audit->info.extents.items[v->function->extents.first].start;
    const struct frame *own = frames_find(frames, function_start);
    const struct frame *first = frames_find(frames, extent.start);
    const struct frame *last = frames_find(frames, extent.end - 1);
    return own && first && last && first->method_start == own->method_start &&
           last->method_start == own->method_start;
}

static bool check_extent(const struct variable *v, const struct info_place *place,
                         const struct parts *parts)
{
    (void)parts;
    if (place->extent.end == UINT64_MAX || !v->function->extents.count ||
        info_covers(&v->audit->info, v->function, place->extent) ||
        (audit_is_managed(v->audit, v->entry) && is_in_method(v, place->extent)))
        return false;
    flag_entry(v->audit, RULE_LOCATION_OUTSIDE_FUNCTION, v->entry, place->extent.start,
               "it has a location for " EXTENT_FORMAT ", outside its function",
               EXTENT_OF(place->extent));
    return true;
}

/* C compilers leave out the pieces at the end that they know nothing about. */
static bool check_pieces(const struct variable *v, const struct info_place *place,
                         const struct parts *parts)
{
    if (!v->size || !parts->total_size || parts->total_size == v->size ||
        (parts->total_size < v->size && !audit_is_managed(v->audit, v->entry)))
        return false;
    flag_entry(v->audit, RULE_PIECES_SIZE_MISMATCH, v->entry, address_of(v, place),
               "its pieces have %" PRIu64 " bytes, but its type %" PRIu64, parts->total_size,
               v->size);
    return true;
}

static bool holds_integer(const struct variable *v, const struct part *part)
{
    struct scalars scalars;
    if (!type_scalars(&v->audit->info, v->type, &scalars))
        return false;
    for (const struct scalar *s = scalars.items; s < scalars.items + scalars.count; s++)
        if (s->offset >= part->start && (!part->size || s->offset - part->start < part->size))
            if (!s->is_float)
                return true;
    return false;
}

/* What is wrong with the register that holds this part, or NULL. The floats of a struct may be in a
 * general register, because that is how structs with other fields too are passed. */
static const char *register_problem(const struct variable *v, const struct part *part)
{
    uint64_t size = part->size ? part->size : v->size;
    switch (register_kind(v->arch, part->reg)) {
    case REGISTER_GENERAL:
        if (type_is_float(v->type))
            return "which holds no floats";
        return size > sizeof(uint64_t) ? "which is too small" : NULL;
    case REGISTER_VECTOR:
        /* The compiler also copies whole structs, such as a Guid, through vector registers. */
        if (size < SMALLEST_VECTOR && holds_integer(v, part))
            return "which holds no integers or references";
        return size > registers_of(v->arch)->vector_size ? "which is too small" : NULL;
    default:
        return "which managed code never uses";
    }
}

static bool check_registers(const struct variable *v, const struct info_place *place,
                            const struct parts *parts)
{
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        const char *problem = part->kind == PART_REGISTER ? register_problem(v, part) : NULL;
        if (problem) {
            flag_entry(v->audit, RULE_REGISTER_MISMATCH, v->entry, address_of(v, place),
                       "it is in %s, %s", register_name(v->arch, part->reg).text, problem);
            return true;
        }
    }
    return false;
}

static bool check_bases(const struct variable *v, const struct info_place *place,
                        const struct parts *parts)
{
    (void)parts;
    run_each (operation, &v->audit->info.operations, place->operations) {
        if (operation->code == DW_OP_bregx &&
            register_kind(v->arch, operation->reg) != REGISTER_GENERAL) {
            flag_entry(v->audit, RULE_BASE_REGISTER_INVALID, v->entry, address_of(v, place),
                       "its address is computed from %s",
                       register_name(v->arch, operation->reg).text);
            return true;
        }
    }
    return false;
}

static bool check_order(const struct variable *v, const struct info_place *place,
                        const struct parts *parts)
{
    const struct part *low = &parts->items[0], *high = &parts->items[1];
    if (v->entry->tag != DW_TAG_formal_parameter || parts->count != 2 ||
        low->kind != PART_REGISTER || high->kind != PART_REGISTER ||
        register_kind(v->arch, low->reg) != register_kind(v->arch, high->reg))
        return false;
    uint64_t vaddr = address_of(v, place);
    const struct frame *frame = frames_find(&v->audit->frames, vaddr);
    int earlier = register_argument_index(v->arch, high->reg);
    if (!frame || frame->method_start != vaddr || earlier < 0 ||
        register_argument_index(v->arch, low->reg) != earlier + 1)
        return false;
    flag_entry(v->audit, RULE_PIECES_REVERSED, v->entry, vaddr, "%s comes before %s",
               register_name(v->arch, low->reg).text, register_name(v->arch, high->reg).text);
    return true;
}

static const struct {
    place_check *run;
    bool is_for_managed;
} place_checks[] = {
    {check_extent, false}, {check_pieces, false}, {check_registers, true},
    {check_bases, true},   {check_order, true},
};

static void check_variable(struct audit *audit, const struct info_entry *entry)
{
    const struct debug_info *info = &audit->info;
    struct variable v = {
        .audit = audit,
        .arch = audit->image->arch,
        .entry = entry,
        .type = type_of(info, entry),
        .function = info_enclosing(info, entry, DW_TAG_subprogram),
    };
    v.size = type_size(info, v.type);
    bool is_managed = audit_is_managed(audit, entry), has_fired[COUNT_OF(place_checks)] = {0};
    run_each (place, &info->places, entry->places) {
        struct parts parts = parts_of(info, place);
        for (size_t i = 0; i < COUNT_OF(place_checks); i++)
            if (!has_fired[i] && (is_managed || !place_checks[i].is_for_managed))
                has_fired[i] = place_checks[i].run(&v, place, &parts);
    }
}

void check_locations(struct audit *audit)
{
    vec_each (entry, &audit->info.entries)
        if (entry->places.count &&
            (entry->tag == DW_TAG_variable || entry->tag == DW_TAG_formal_parameter))
            check_variable(audit, entry);
}
