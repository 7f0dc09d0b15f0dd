#include "dwarfgen/read/runtime.h"

#include "base/search.h"
#include "base/text.h"
#include "clr/facts.h"
#include "image/dwarf_input.h"
#include "image/runtime_release.h"

enum { NAMESPACE_DEPTH_LIMIT = 8 };

static bool is_named(Dwarf_Die *die, enum clr_fact fact)
{
    return dwarf_diename(die) && clr_is_spelled(fact, dwarf_diename(die));
}

static const struct symbol *find_symbol(const symbol_list *symbols, enum clr_fact fact)
{
    clr_each_spelling (name, fact) {
        const struct symbol *symbol = symbols_find(symbols, name.text);
        if (symbol)
            return symbol;
    }
    return NULL;
}

static uint32_t member_offset(Dwarf_Die *type, enum clr_fact field)
{
    Dwarf_Die member;
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member))
        if (is_named(&member, field))
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset);
    return (uint32_t)offset;
}

static void read_layouts(const symbol_list *symbols, Dwarf_Die *root, struct runtime_facts *out)
{
    Dwarf_Die type;
    for (int end = dwarf_child(root, &type); !end; end = dwarf_siblingof(&type, &type)) {
        if (is_named(&type, CLR_THROW)) {
            out->facts[FACT_EXCEPTION_OBJECT] = member_offset(&type, CLR_THROW_EXCEPTION);
            out->facts[FACT_EXCEPTION_KIND] = member_offset(&type, CLR_THROW_KIND);
        } else if (is_named(&type, CLR_THREAD_LOCALS)) {
            const struct symbol *thread = find_symbol(symbols, CLR_CURRENT_THREAD);
            uint32_t statics = member_offset(&type, CLR_THREAD_STATICS_TABLE);
            out->thread_statics_tls_off = thread && statics ? thread->entry.st_value + statics : 0;
            out->facts[FACT_HIJACKED_RETURN] = member_offset(&type, CLR_THREAD_HIJACKED_RETURN);
        }
    }
}

static void read_ranges(const struct image *image, Dwarf_Die *root, struct runtime_facts *out)
{
    enum runtime_origin origin =
        dwarf_srclang(root) == DW_LANG_Mips_Assembler ? RUNTIME_ASSEMBLY : RUNTIME_COMPILED;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(root, next, &base, &start, &end)) > 0;)
        if (elf_file_is_code(image->debug, start, end))
            vec_push(&out->code, (struct runtime_code){{start, end}, origin});
}

/* The link discards local symbols. Even a function that the DWARF calls external may have had one,
 * as those of the runtime's libunwind do since .NET 11. */
static void read_function(const struct image *image, Dwarf_Die *die, struct runtime_facts *out)
{
    Dwarf_Attribute attribute;
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!symbol)
        symbol = dwarf_diename(die);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; symbol && (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (elf_file_is_code(image->debug, start, end))
            vec_push(&out->functions,
                     (struct runtime_function){{start, end}, arena_strdup(&out->arena, symbol)});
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
    return ORDER(((const struct runtime_code *)a)->span.start,
                 ((const struct runtime_code *)b)->span.start);
}

/* It counts as part of the runtime. Its build maps this project's folder to "aotsym", which is then
 * in a unit's name, or only in its folder if a compiler cache made the name relative. */
static bool is_of_tracing_agent(Dwarf_Die *root)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute));
    return text_after(dwarf_diename(root), "aotsym/") || (folder && text_after(folder, "aotsym/"));
}

void runtime_facts_read(const struct image *image, const symbol_list *symbols,
                        struct runtime_facts *out)
{
    const struct symbol *hijack = find_symbol(symbols, CLR_HIJACK_STUB);
    out->facts[FACT_HIJACK_STUB] = hijack ? (uint32_t)hijack->entry.st_value : 0;
    out->facts[FACT_MAJOR_VERSION] = runtime_release_of(image).major;

    struct input input;
    struct error unused;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    bool ok = input_open(&input, image, &unused);
    while (ok && dwarf_get_units(input.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        const char *name = root.addr ? dwarf_diename(&root) : NULL;
        if (!name || input_is_managed_unit(&root))
            continue;
        read_functions(image, &root, 0, out);
        if (!strstr(name, "/coreclr/") && !strstr(name, "/src/native/") &&
            !is_of_tracing_agent(&root))
            continue;
        read_ranges(image, &root, out);
        if (text_ends_with(name, "/thread.cpp"))
            read_layouts(symbols, &root, out);
    }
    input_close(&input);
    vec_sort(&out->code, by_start);
}

void runtime_facts_deinit(struct runtime_facts *runtime)
{
    vec_deinit(&runtime->code);
    vec_deinit(&runtime->functions);
    arena_deinit(&runtime->arena);
}

enum runtime_origin runtime_facts_origin(const struct runtime_facts *runtime, uint64_t vaddr)
{
    const struct runtime_code *code = runtime->code.items;
    size_t next = first_index(i, runtime->code.count, code[i].span.start > vaddr);
    return next && vaddr < code[next - 1].span.end ? code[next - 1].origin : NOT_RUNTIME;
}
