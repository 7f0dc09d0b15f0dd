#include "inspect/native_source.h"

#include "image/demangle.h"

enum { NESTING_LIMIT = 128 };

void native_source_open(struct native_source *source, struct elf_file *file)
{
    static const char *const needed[] = {
        ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets", ".debug_addr",
        ".debug_line", ".debug_ranges", ".debug_line_str", ".debug_rnglists",
    };
    struct error ignored;
    *source = (struct native_source){.image = {.binary = file, .debug = file}, .is_open = true};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!elf_file_inflate_one(file, needed[i], &ignored))
            return;
    if (!elf_file_data(file, ".debug_info").size ||
        !input_open(&source->input, &source->image, &ignored))
        return;
    Dwarf_CU *unit = NULL;
    for (Dwarf_Die root;
         dwarf_get_units(source->input.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (root.addr && !input_is_managed_unit(&root))
            vec_push(&source->units, root);
}

void native_source_close(struct native_source *source)
{
    input_close(&source->input);
    vec_deinit(&source->units);
}

/* The linker leaves the code that it dropped at address 0, or in a list of ranges at 1. */
static bool holds(Dwarf_Die *die, uint64_t vaddr)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && start <= vaddr && vaddr < end)
            return true;
    return false;
}

/* The outermost entry with this tag under `parent` that holds the address. */
static bool find_holder(Dwarf_Die *parent, int tag, uint64_t vaddr, unsigned depth, Dwarf_Die *out)
{
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0 && depth < NESTING_LIMIT;
         status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == tag && holds(&child, vaddr)) {
            *out = child;
            return true;
        }
        bool is_scope =
            dwarf_tag(&child) == DW_TAG_namespace || dwarf_tag(&child) == DW_TAG_lexical_block;
        if (is_scope && find_holder(&child, tag, vaddr, depth + 1, out))
            return true;
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *out)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

static struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (!number_of(inlined, DW_AT_call_file, &file) ||
        !number_of(inlined, DW_AT_call_line, &line) || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line};
}

static struct source_line line_in_table(Dwarf_Die *unit, uint64_t vaddr)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, vaddr);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_line){0};
    return (struct source_line){dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
}

static struct native_place describe(Dwarf_Die *unit, Dwarf_Die *function, uint64_t vaddr,
                                    struct arena *arena)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);
    const char *folder = text_of(unit, DW_AT_comp_dir);
    Dwarf_Die inlined;
    struct source_line source = find_holder(function, DW_TAG_inlined_subroutine, vaddr, 0, &inlined)
                                    ? line_of_call(unit, &inlined)
                                    : line_in_table(unit, vaddr);
    if (!source.file || !source.line)
        source = (struct source_line){0};
    else if (*source.file != '/' && folder && *folder == '/')
        source.file = arena_printf(arena, "%s/%s", folder, source.file);
    return (struct native_place){
        symbol ? demangle_native(arena, symbol) : text_of(function, DW_AT_name), source};
}

struct native_place native_source_find(struct native_source *source, uint64_t vaddr,
                                       struct arena *arena)
{
    Dwarf_Die function;
    vec_each (unit, &source->units)
        if (holds(unit, vaddr) && find_holder(unit, DW_TAG_subprogram, vaddr, 0, &function))
            return describe(unit, &function, vaddr, arena);
    return (struct native_place){0};
}
