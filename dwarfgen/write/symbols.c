/* A method with a C# name gets these symbols beside its mangled one:
 *
 *   _Z24Shop.Core.Order.Add(int)   its linkage name, without which gdb 18's `rbreak` fails
 *       Shop.Core.Order.Add(int)   global, so that perf and eu-stack prefer it
 *                 Order.Add(int)   for breakpoints
 *       Shop.Core.Order.Add        if it is overloaded, so that a breakpoint takes all overloads
 *                 Order.Add
 *
 * The program's own generic methods get the last two without their type arguments too.
 * The first three are tails of one string, and so are the last two. A funclet gets the global one
 * only, so that a breakpoint by a short name stops in the body alone.
 *
 * Sentry's reader takes the first symbol at an address, and local ones must come first. So the full
 * name also stands as a local symbol, ahead of the linker's.
 *
 * The aliases of inlined copies have the type STT_COMMON. gdb takes any symbol in a section of code
 * for a function, and the other readers know no use for this type. */
#include "dwarfgen/write/symbols.h"

#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/write/aliases.h"

enum { METHOD_TABLE_HEADER_SIZE = 24, BATCH_SIZE = 256 * 1024 };

static void write_names(struct symbol_table *w, size_t least_size)
{
    if (w->names.size < least_size)
        return;
    w->has_failed = w->has_failed || !rewrite_stream(w->file, buffer_bytes(&w->names), &w->err);
    w->written_size += w->names.size;
    w->names.size = 0;
}

static uint32_t next_name(struct symbol_table *w)
{
    write_names(w, BATCH_SIZE);
    return (uint32_t)(w->written_size + w->names.size);
}

static uint32_t add_name(struct symbol_table *w, const char *text, size_t length)
{
    uint32_t offset = next_name(w);
    buffer_add(&w->names, text, length);
    buffer_u8(&w->names, 0);
    return offset;
}

static void add_entry(struct symbol_table *w, Elf64_Sym entry)
{
    bool is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
    struct buffer *list = is_local ? &w->locals : &w->globals;
    buffer_add(w->leading.size ? list : &w->leading, &entry, sizeof entry); /* 0 is the null one */
}

static void add_function(struct symbol_table *w, uint32_t name, struct buffer *list,
                         const struct frame *frame)
{
    unsigned binding = list == &w->globals ? STB_GLOBAL : STB_LOCAL;
    const struct elf_file *file = w->file->source;
    const struct section *section = elf_file_code_section(file, frame->start, frame->end);
    if (section)
        buffer_add(list,
                   &(Elf64_Sym){name, ELF64_ST_INFO(binding, STT_FUNC), STV_DEFAULT,
                                (Elf64_Section)(section - file->sections.items), frame->start,
                                frame->end - frame->start},
                   sizeof(Elf64_Sym));
}

static void add_short_name(struct symbol_table *w, const struct method *method, uint32_t full_name)
{
    if (method->identity->type_pos && !method->identity->is_stub)
        add_function(w, full_name + method->identity->type_pos, &w->locals, method->frames.items);
}

/* The full and the short name, without what follows their first `length` bytes. */
static void add_cut_names(struct symbol_table *w, const struct method *method, uint32_t length)
{
    uint32_t name = add_name(w, method->identity->full_name, length);
    add_function(w, name, &w->locals, method->frames.items);
    add_short_name(w, method, name);
}

static void add_csharp_names(struct symbol_table *w, const struct method *method)
{
    const struct managed_method *identity = method->identity;
    uint32_t linkage_name = next_name(w), length = (uint32_t)strlen(identity->full_name);
    method_add_linkage_name(method, &w->names);
    uint32_t full_name = next_name(w) - length;
    buffer_u8(&w->names, 0);
    if (method->is_declared) /* else it is not worth the time that gdb takes to demangle it */
        add_function(w, linkage_name, &w->locals, method->frames.items);
    add_function(w, full_name, &w->leading, method->frames.items);
    add_short_name(w, method, full_name);
    vec_each (frame, &method->frames)
        add_function(w, full_name, &w->globals, frame);

    if (identity->mark_pos < length)
        add_cut_names(w, method, identity->mark_pos);
    if (identity->signature_pos < identity->mark_pos)
        add_cut_names(w, method, identity->signature_pos);
    if (identity->arguments_pos)
        add_cut_names(w, method, identity->arguments_pos);
}

static void add_funclet_names(struct symbol_table *w, const struct method *method)
{
    for (size_t i = 1; i < method->frames.count; i++) {
        uint32_t name = next_name(w);
        buffer_printf(&w->names, "%s$funclet%zu%c", method->symbol, i, 0);
        add_function(w, name, &w->locals, &method->frames.items[i]);
    }
}

/* `names` has the offset of each inlinee's first alias, which the others follow. */
static void add_copy_aliases(struct symbol_table *w, const struct method *method,
                             struct intmap *names)
{
    const struct elf_file *file = w->file->source;
    const struct section *section =
        elf_file_code_section(file, method->code.start, method->code.end);
    copy_starts starts = {0};
    aliases_find_starts(method, &starts);
    for (size_t i = 0; section && i < method->copies.count; i++) {
        const struct inlinee *inlinee = method->copies.items[i].inlinee;
        struct aliases aliases = aliases_of(inlinee);
        if (!aliases.count || !starts.items[i + 1])
            continue;
        union map_value *first = intmap_slot(names, (uintptr_t)inlinee);
        if (!first->number) {
            first->number = next_name(w);
            vec_each (alias, &aliases)
                add_name(w, alias->text, alias->size);
        }
        Elf64_Sym entry = {(uint32_t)first->number, ELF64_ST_INFO(STB_LOCAL, STT_COMMON),
                           STV_DEFAULT, (Elf64_Section)(section - file->sections.items),
                           starts.items[i + 1]};
        vec_each (alias, &aliases) {
            add_entry(w, entry);
            entry.st_name += (uint32_t)alias->size + 1;
        }
    }
    vec_deinit(&starts);
}

static void carry(struct symbol_table *w, const char *name, Elf64_Sym entry)
{
    entry.st_name = *name ? add_name(w, name, strlen(name)) : 0;
    add_entry(w, entry);
}

/* Such as `__GetGCStaticBase_<type>`, which is no method, and gets a readable name. */
static bool is_renamed_helper(const struct code_label *label)
{
    return label->identity && label->identity->is_stub && text_after(label->symbol->name, "__") &&
           ELF64_ST_BIND(label->symbol->entry.st_info) == STB_LOCAL;
}

/* A method's own symbols shrink to its body. */
static void carry_code(struct symbol_table *w, const struct code_label *label,
                       const struct frame *frame)
{
    Elf64_Sym entry = label->symbol->entry;
    if (frame && frame->kind == FRAME_BODY && frame->start == label->vaddr &&
        ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size)
        entry.st_size = frame->end - frame->start;
    if (frame || !is_renamed_helper(label))
        carry(w, label->symbol->name, entry);
}

void symbols_carry(const struct model *model, struct symbol_table *table)
{
    buffer_u8(&table->names, 0);
    vec_each (symbol, &model->labels.rest)
        carry(table, (*symbol)->name, (*symbol)->entry);
    vec_each (label, &model->labels.code) {
        labels_fetch_ahead(&model->labels.code, label);
        carry_code(table, label, frames_find(&model->frames, label->vaddr));
    }
    vec_each (label, &model->labels.method_tables) {
        labels_fetch_ahead(&model->labels.method_tables, label);
        carry(table, label->symbol->name, label->symbol->entry);
    }
    size_t size = table->leading.size + table->locals.size + table->globals.size;
    table->dropped_count = model->image->symbols.count - size / sizeof(Elf64_Sym);
}

static void add_method_table(struct symbol_table *w, const struct table_label *label)
{
    Elf64_Sym entry = {next_name(w), ELF64_ST_INFO(STB_LOCAL, STT_OBJECT),
                       STV_DEFAULT,  label->section,
                       label->vaddr, METHOD_TABLE_HEADER_SIZE};
    buffer_text(&w->names, "typeof(");
    buffer_text(&w->names, label->name);
    buffer_string(&w->names, ")");
    add_entry(w, entry);
}

bool symbols_write(const struct model *model, struct symbol_table *table, struct error *err)
{
    vec_each (label, &model->labels.method_tables)
        add_method_table(table, label);
    struct intmap alias_names = {0};
    vec_each (method, &model->methods) {
        if ((*method)->copies.count)
            add_copy_aliases(table, *method, &alias_names);
        if ((*method)->identity)
            add_csharp_names(table, *method);
        else
            add_funclet_names(table, *method);
    }
    intmap_deinit(&alias_names);
    write_names(table, 0);
    if (table->has_failed) {
        *err = table->err;
        return false;
    }
    return table->written_size <= SECTION_SIZE_LIMIT ||
           fail(err, ERR_UNSUPPORTED, "%s: the names of its symbols would pass the limit of 4 GiB",
                model->image->debug->path);
}

void symbols_add_sections(struct symbol_table *table)
{
    struct buffer *all = &table->leading;
    buffer_add(all, table->locals.data, table->locals.size);
    buffer_deinit(&table->locals);
    uint32_t local_count = (uint32_t)(all->size / sizeof(Elf64_Sym));
    buffer_add(all, table->globals.data, table->globals.size);
    vec_push(&table->file->changes,
             (struct section_change){".symtab", buffer_bytes(all), local_count});
    vec_push(&table->file->changes, (struct section_change){".strtab", .is_streamed = true});
}

void symbols_deinit(struct symbol_table *table)
{
    buffer_deinit(&table->leading);
    buffer_deinit(&table->locals);
    buffer_deinit(&table->globals);
    buffer_deinit(&table->names);
}
