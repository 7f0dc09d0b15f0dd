/* A method with a C# name gets these symbols beside its mangled one:
 *
 *   _Z24Shop.Core.Order.Add(int)   its linkage name, without which gdb 18's `rbreak` fails
 *       Shop.Core.Order.Add(int)   global, so that perf and eu-stack prefer it
 *                 Order.Add(int)   for breakpoints
 *       Shop.Core.Order.Add        if it is overloaded, so that a breakpoint takes all overloads
 *                 Order.Add
 *
 * The first three are tails of one string, and so are the last two. A funclet gets the global one
 * only, so that a breakpoint by a short name stops in the body alone. */
#include "dwarfgen/write/symbols.h"

#include "base/text.h"

struct writer {
    const struct model *model;
    struct symbol_table *table;
    struct buffer globals;
};

static uint32_t next_name(const struct writer *w)
{
    return (uint32_t)w->table->names.size;
}

static uint32_t add_name(struct writer *w, const char *text, size_t length)
{
    uint32_t offset = next_name(w);
    buffer_add(&w->table->names, text, length);
    buffer_u8(&w->table->names, 0);
    return offset;
}

static void add_entry(struct writer *w, Elf64_Sym entry)
{
    bool is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
    buffer_add(is_local ? &w->table->entries : &w->globals, &entry, sizeof entry);
}

static void add_function(struct writer *w, uint32_t name, unsigned binding,
                         const struct frame *frame)
{
    const struct elf_file *file = w->model->image->debug;
    const struct section *section = elf_file_code_section(file, frame->start, frame->end);
    if (section)
        add_entry(w, (Elf64_Sym){name, ELF64_ST_INFO(binding, STT_FUNC), STV_DEFAULT,
                                 (Elf64_Section)(section - file->sections.items), frame->start,
                                 frame->end - frame->start});
}

static void add_short_name(struct writer *w, const struct method *method, uint32_t full_name)
{
    if (method->identity->type_pos && !method->identity->is_stub)
        add_function(w, full_name + method->identity->type_pos, STB_LOCAL, method->frames.items);
}

static void add_csharp_names(struct writer *w, const struct method *method)
{
    const struct managed_method *identity = method->identity;
    size_t linkage_length = strlen(method->linkage_name), length = strlen(identity->full_name);
    uint32_t linkage_name = add_name(w, method->linkage_name, linkage_length);
    uint32_t full_name = linkage_name + (uint32_t)(linkage_length - length);
    if (method->is_declared) /* else it is not worth the time that gdb takes to demangle it */
        add_function(w, linkage_name, STB_LOCAL, method->frames.items);
    add_short_name(w, method, full_name);
    vec_each (frame, &method->frames)
        add_function(w, full_name, STB_GLOBAL, frame);

    if (identity->signature_pos < length) {
        uint32_t shared_name = add_name(w, identity->full_name, identity->signature_pos);
        add_function(w, shared_name, STB_LOCAL, method->frames.items);
        add_short_name(w, method, shared_name);
    }
}

static void add_funclet_names(struct writer *w, const struct method *method)
{
    for (size_t i = 1; i < method->frames.count; i++) {
        uint32_t name = next_name(w);
        buffer_printf(&w->table->names, "%s$funclet%zu%c", method->symbol, i, 0);
        add_function(w, name, STB_LOCAL, &method->frames.items[i]);
    }
}

/* The compiler's labels on tables that only the runtime reads. They are half of all symbols, and
 * reading symbols is most of a debugger's start-up. */
static bool is_bookkeeping(const struct elf_file *file, const struct symbol *symbol)
{
    static const char *const prefixes[] = {
        "_lsda",
        "_associatedData_",
        "__ehinfo_",
        "__readonlydata_",
        "__writableData",
        "__optionalfields_",
        "__GenericDict_",
        "__GenericInstance_",
        "__GenericVariance_",
        "__InterfaceDispatchCell_",
        "__InterfaceDispatchMap_",
        "__SealedVTable_",
        "__FrozenObj_",
        "__RuntimeType_",
        "__RuntimeMethodHandle_",
        "__fatpointer_",
        "__fataddresstakenpointer_",
        "__Str_",
    };
    if (*symbol->name != '_' || symbol->entry.st_size ||
        ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(symbol->name, prefixes[i]))
            return !elf_file_is_code(file, symbol->entry.st_value, symbol->entry.st_value + 1);
    return false;
}

/* Such as `__GetGCStaticBase_<type>`, which is no method, and now has a readable name. */
static bool is_renamed_helper(const struct method *method, const struct symbol *symbol)
{
    return method && method->identity && method->identity->is_stub &&
           method->symbol == symbol->name && method->frames.items->kind == FRAME_NATIVE &&
           text_after(symbol->name, "__") && ELF64_ST_BIND(symbol->entry.st_info) == STB_LOCAL;
}

/* A method's own symbols shrink to its body. */
static void add_old_symbol(struct writer *w, const struct symbol *symbol)
{
    Elf64_Sym entry = symbol->entry;
    const struct method *method = model_method_at(w->model, entry.st_value);
    if (is_bookkeeping(w->model->image->debug, symbol) || is_renamed_helper(method, symbol)) {
        w->table->dropped_count++;
        return;
    }
    if (method && method->code.start == entry.st_value &&
        method->frames.items->kind == FRAME_BODY && ELF64_ST_TYPE(entry.st_info) == STT_FUNC &&
        entry.st_size)
        entry.st_size = method->frames.items->end - method->code.start;
    entry.st_name = *symbol->name ? add_name(w, symbol->name, strlen(symbol->name)) : 0;
    add_entry(w, entry);
}

void symbols_write(const struct model *model, struct symbol_table *out)
{
    struct writer w = {model, out};
    buffer_u8(&out->names, 0);
    vec_each (symbol, &model->image->symbols)
        add_old_symbol(&w, symbol);
    vec_each (symbol, &model->data_symbols) {
        Elf64_Sym entry = symbol->entry;
        entry.st_name = add_name(&w, symbol->name, strlen(symbol->name));
        add_entry(&w, entry);
    }
    vec_each (method, &model->methods) {
        if ((*method)->identity)
            add_csharp_names(&w, *method);
        else
            add_funclet_names(&w, *method);
    }
    out->local_count = out->entries.size / sizeof(Elf64_Sym);
    buffer_add(&out->entries, w.globals.data, w.globals.size);
    buffer_deinit(&w.globals);
}

void symbols_deinit(struct symbol_table *table)
{
    buffer_deinit(&table->entries);
    buffer_deinit(&table->names);
}
