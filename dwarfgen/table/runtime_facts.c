#include "dwarfgen/table/runtime_facts.h"

#include "base/search.h"
#include "base/text.h"
#include "image/dwarf_input.h"

enum { NAMESPACE_DEPTH_LIMIT = 8 };

static const struct member_fact {
    enum runtime_fact fact;
    const char *type, *member;
} member_facts[] = {
    {FACT_HIJACKED_RETURN, "ThreadBuffer", "m_pvHijackedReturnAddress"}, /* its name in .NET 8 */
    {FACT_HIJACKED_RETURN, "RuntimeThreadLocals", "m_pvHijackedReturnAddress"},
    {FACT_EXCEPTION_OBJECT, "ExInfo", "m_exception"},
    {FACT_EXCEPTION_KIND, "ExInfo", "m_kind"},
};

static bool is_named(Dwarf_Die *die, const char *name)
{
    return dwarf_diename(die) && text_equal(dwarf_diename(die), name);
}

static void read_member(Dwarf_Die *type, const struct member_fact *wanted, uint32_t *facts)
{
    Dwarf_Die member;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member))
        if (is_named(&member, wanted->member) &&
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset) ==
                0)
            facts[wanted->fact] = (uint32_t)offset;
}

static void read_members(Dwarf_Die *root, uint32_t *facts)
{
    Dwarf_Die type;
    for (int end = dwarf_child(root, &type); !end; end = dwarf_siblingof(&type, &type))
        for (size_t i = 0; i < COUNT_OF(member_facts); i++)
            if (is_named(&type, member_facts[i].type))
                read_member(&type, &member_facts[i], facts);
}

static void read_ranges(const struct image *image, Dwarf_Die *root, struct runtime_facts *out)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(root, next, &base, &start, &end)) > 0;)
        if (elf_file_is_code(image->debug, start, end))
            vec_push(&out->code, (struct span){start, end});
}

static void read_function(const struct image *image, Dwarf_Die *die, struct runtime_facts *out)
{
    Dwarf_Attribute attribute;
    struct span code;
    if (dwarf_lowpc(die, &code.start) != 0 || dwarf_highpc(die, &code.end) != 0 ||
        !elf_file_is_code(image->debug, code.start, code.end) ||
        dwarf_hasattr_integrate(die, DW_AT_external))
        return;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (symbol || dwarf_diename(die))
        vec_push(&out->functions,
                 (struct runtime_function){code, symbol ? symbol : dwarf_diename(die)});
}

static void read_functions(const struct image *image, Dwarf_Die *parent, unsigned depth,
                           struct runtime_facts *out)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            read_function(image, &die, out);
        else if (dwarf_tag(&die) == DW_TAG_namespace && depth < NAMESPACE_DEPTH_LIMIT)
            read_functions(image, &die, depth + 1, out);
    }
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct span *)a)->start, ((const struct span *)b)->start);
}

void runtime_facts_read(const struct image *image, struct runtime_facts *out)
{
    const struct symbol *hijack = image_symbol(image, "RhpGcProbeHijack");
    out->facts[FACT_HIJACK_STUB] = hijack ? (uint32_t)hijack->entry.st_value : 0;

    struct input input;
    struct error unused;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    bool ok = input_open(&input, image, &unused);
    while (ok && dwarf_get_units(input.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        const char *name = root.addr ? dwarf_diename(&root) : NULL;
        if (!name || !(strstr(name, "/coreclr/") || strstr(name, "/src/native/")))
            continue;
        read_ranges(image, &root, out);
        read_functions(image, &root, 0, out);
        if (text_ends_with(name, "/thread.cpp"))
            read_members(&root, out->facts);
    }
    input_close(&input);
    vec_sort(&out->code, by_start);
}

void runtime_facts_deinit(struct runtime_facts *runtime)
{
    vec_deinit(&runtime->code);
    vec_deinit(&runtime->functions);
}

bool runtime_facts_own(const struct runtime_facts *runtime, uint64_t vaddr)
{
    size_t next = first_index(i, runtime->code.count, runtime->code.items[i].start > vaddr);
    return next && vaddr < runtime->code.items[next - 1].end;
}
