/* runtime_facts.c: the symbols have each row of clr/facts.def that this program should have.
 *
 * A member counts as present if any description of its type has it, because a native library may
 * have a type of the same name. A file that lacks most of the runtime's native or managed types
 * has another runtime or no symbols for it, and is not held to those rows. */
#include "base/text.h"
#include "clr/facts.h"
#include "clr/mangling.h"
#include "verifier/checks/checks.h"
#include "verifier/types.h"

/* The most base classes and anonymous members that one search for a member enters. */
enum { SEARCH_BUDGET = 64 };

/* One of the rows that have a spelling. */
struct match {
    enum clr_fact fact;
    const struct match *next;
};

struct search {
    const struct debug_info *info;
    struct arena arena;
    struct strmap managed, native; /* matches, for types and globals */
    struct buffer name;            /* of the entry at hand, with its scopes */
    bool is_found[CLR_FACT_COUNT];
    bool has_fields[CLR_FACT_COUNT], has_statics[CLR_FACT_COUNT]; /* of types */
};

static void add_match(struct search *s, struct strmap *map, const char *name, enum clr_fact fact)
{
    union map_value *slot = strmap_slot(map, name, strlen(name));
    struct match match = {fact, slot->pointer};
    slot->pointer = arena_copy(&s->arena, &match, 1, sizeof match);
}

/* A file that was not repaired, or was without the build's inputs, has the compiler's names. */
static void add_managed_matches(struct search *s, const char *name, enum clr_fact fact)
{
    char *mangled = arena_printf(&s->arena, CLR_MANGLED_CORELIB "%s", name);
    for (char *dot = mangled; (dot = strchr(dot, '.'));)
        *dot = '_';
    add_match(s, &s->managed, name, fact);
    add_match(s, &s->managed, mangled, fact);
}

static void index_spellings(struct search *s)
{
    for (enum clr_fact fact = CLR_NONE; fact < CLR_FACT_COUNT; fact++) {
        enum clr_kind kind = clr_facts[fact].kind;
        if (clr_facts[fact].owner || kind == CLR_KIND_SYMBOL || kind == CLR_KIND_NAME)
            continue;
        clr_each_spelling (spelling, fact) {
            const char *name = arena_strdup(&s->arena, spelling.text);
            if (clr_is_managed_type(fact))
                add_managed_matches(s, name, fact);
            else
                add_match(s, &s->native, name, fact);
        }
    }
}

static bool has_member(const struct debug_info *info, const struct info_entry *type,
                       enum clr_fact member, unsigned *budget)
{
    child_each (child, info, type) {
        if (child->name && child->tag != DW_TAG_subprogram && clr_is_spelled(member, child->name))
            return true;
        bool is_part = child->tag == DW_TAG_inheritance || (is_field(child) && !child->name);
        if (is_part && *budget) {
            --*budget;
            if (has_member(info, type_of(info, child), member, budget))
                return true;
        }
    }
    return false;
}

static void note_entry(struct search *s, const struct info_entry *entry, enum clr_fact fact)
{
    s->is_found[fact] = true;
    if (entry->tag == DW_TAG_typedef)
        entry = type_of(s->info, entry);
    child_each (child, s->info, entry) {
        s->has_fields[fact] |= child->tag == DW_TAG_member && !child->is_declaration;
        s->has_statics[fact] |= child->tag == DW_TAG_member && child->is_declaration;
    }
    for (enum clr_fact member = CLR_NONE; member < CLR_FACT_COUNT; member++) {
        unsigned budget = SEARCH_BUDGET;
        if (clr_facts[member].owner == fact && !s->is_found[member])
            s->is_found[member] = has_member(s->info, entry, member, &budget);
    }
}

static void search_scope(struct search *s, const struct info_entry *scope, bool is_managed)
{
    size_t scope_length = s->name.size;
    const char *separator = is_managed ? "." : "::";
    child_each (child, s->info, scope) {
        bool is_scope = child->tag == DW_TAG_namespace || type_is_aggregate(child);
        bool is_leaf = child->tag == DW_TAG_enumeration_type || child->tag == DW_TAG_typedef ||
                       child->tag == DW_TAG_variable;
        if (!child->name || !(is_scope || is_leaf))
            continue;
        char plain[CLR_NAME_SIZE];
        s->name.size = scope_length;
        buffer_text(&s->name, scope_length ? separator : "");
        buffer_text(&s->name, child->name);
        if (!clr_without_arguments(buffer_cstring(&s->name), plain))
            continue;
        const struct match *match =
            strmap_get(is_managed ? &s->managed : &s->native, plain, strlen(plain)).pointer;
        for (; match; match = match->next)
            note_entry(s, child, match->fact);
        if (is_scope)
            search_scope(s, child, is_managed);
    }
}

static bool has_symbol(const struct image *image, enum clr_fact fact)
{
    clr_each_spelling (spelling, fact)
        vec_each (symbol, &image->symbols)
            if (*symbol->name == *spelling.text && text_equal(symbol->name, spelling.text))
                return true;
    return false;
}

static bool has_most_types(const struct search *s, enum clr_kind kind)
{
    size_t count = 0, found = 0;
    for (enum clr_fact fact = CLR_NONE; fact < CLR_FACT_COUNT; fact++) {
        count += clr_facts[fact].kind == kind;
        found += clr_facts[fact].kind == kind && s->is_found[fact];
    }
    return 2 * found >= count;
}

/* Of two rows that replace each other, the older stands for both. */
static bool is_of_other_release(const struct search *s, enum clr_fact fact)
{
    for (enum clr_fact old = CLR_NONE; old < CLR_FACT_COUNT; old++)
        if (clr_replacements[old] == fact)
            return true;
    return s->is_found[clr_replacements[fact]] ||
           (clr_prerequisites[fact] && !s->is_found[clr_prerequisites[fact]]);
}

/* The compiler describes no field of a class that the program never creates, and no static of one
 * whose statics it never uses. */
static bool is_expected(const struct search *s, enum clr_fact fact)
{
    enum clr_fact owner = clr_facts[fact].owner;
    switch (clr_facts[fact].kind) {
    case CLR_KIND_NATIVE_TYPE:
    case CLR_KIND_GLOBAL:
    case CLR_KIND_SYMBOL:
        return has_most_types(s, CLR_KIND_NATIVE_TYPE);
    case CLR_KIND_MANAGED_TYPE:
        return has_most_types(s, CLR_KIND_MANAGED_TYPE);
    case CLR_KIND_FIELD:
        return clr_is_managed_type(owner) ? s->has_fields[owner] : s->is_found[owner];
    case CLR_KIND_STATIC:
        return clr_is_managed_type(owner) ? s->has_statics[owner] : s->is_found[owner];
    case CLR_KIND_ENUMERATOR:
        return s->is_found[owner];
    default:
        return false;
    }
}

void check_runtime_facts(struct audit *audit)
{
    struct search s = {&audit->info};
    index_spellings(&s);
    vec_each (unit, &audit->info.units) {
        s.name.size = 0;
        search_scope(&s, info_entry(s.info, unit->root), unit->is_managed);
    }
    for (enum clr_fact fact = CLR_NONE; fact < CLR_FACT_COUNT; fact++) {
        char name[CLR_NAME_SIZE];
        if (s.is_found[fact] || !is_expected(&s, fact) || is_of_other_release(&s, fact) ||
            (clr_facts[fact].kind == CLR_KIND_SYMBOL && has_symbol(audit->image, fact)))
            continue;
        flag_named(audit, RULE_RUNTIME_FACT_MISSING, clr_fact_name(fact, name), 0,
                   "it is missing, so %s", clr_features[clr_facts[fact].feature].unknown);
    }
    strmap_deinit(&s.managed);
    strmap_deinit(&s.native);
    buffer_deinit(&s.name);
    arena_deinit(&s.arena);
}
