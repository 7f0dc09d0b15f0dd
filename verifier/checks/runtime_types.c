/* runtime_types.c: managed classes and arrays agree with their MethodTables, and can be shown. */
#include "base/text.h"
#include "image/static_data.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"
#include "verifier/types.h"

/* A header word precedes every object, whose first field is its MethodTable pointer. */
enum { WORD = 8, SMALLEST_OBJECT = 3 * WORD };

struct shape {
    const struct info_entry *base, *last_field; /* NULL if there is none */
};

static struct shape shape_of(const struct debug_info *info, const struct info_entry *type)
{
    struct shape shape = {0};
    child_each (child, info, type) {
        if (child->tag == DW_TAG_inheritance)
            shape.base = type_of(info, child);
        else if (is_field(child) &&
                 (!shape.last_field || child->offset >= shape.last_field->offset))
            shape.last_field = child;
    }
    return shape;
}

static uint64_t in_words(uint64_t size)
{
    return (size + WORD - 1) / WORD * WORD;
}

static void check_size(struct audit *audit, const struct info_entry *type,
                       const struct method_table *table)
{
    uint64_t on_heap = in_words(type->size) + (table->is_struct ? 2 * WORD : WORD);
    if ((on_heap < SMALLEST_OBJECT ? SMALLEST_OBJECT : on_heap) != table->base_size)
        flag_entry(audit, RULE_TYPE_SIZE_MISMATCH, type, table->vaddr,
                   "it has %" PRIu64 " bytes, but an object takes %u with its header", type->size,
                   table->base_size);
}

static void check_stride(struct audit *audit, const struct info_entry *type,
                         const struct info_entry *elements, const struct method_table *table)
{
    uint64_t stride = type_size(&audit->info, type_of(&audit->info, elements));
    if (stride && stride != table->component_size)
        flag_entry(audit, RULE_ARRAY_STRIDE_MISMATCH, type, table->vaddr,
                   "its element type has %" PRIu64 " bytes, but elements are %u apart", stride,
                   table->component_size);
}

static bool has_length(const struct debug_info *info, const struct info_entry *elements)
{
    child_each (range, info, elements)
        if (range->has_computed_length || (range->has_length && range->length))
            return true;
    return false;
}

static void check_class(struct audit *audit, const struct info_entry *type)
{
    const struct debug_info *info = &audit->info;
    struct shape shape = shape_of(info, type);
    const struct info_entry *last = shape.last_field ? type_of(info, shape.last_field) : NULL;
    const struct info_entry *elements = last && last->tag == DW_TAG_array_type ? last : NULL;

    struct method_table table;
    audit->scratch.size = 0;
    naming_qualify(info, type, &audit->scratch);
    if (!method_tables_find(&audit->method_tables, buffer_cstring(&audit->scratch), &table))
        table = (struct method_table){0};

    if (table.component_size && elements)
        check_stride(audit, type, elements, &table);
    else if (!table.component_size && (table.is_class || table.is_struct))
        check_size(audit, type, &table);

    if (elements ? !has_length(info, elements) : table.component_size && last)
        flag_entry(audit, RULE_LENGTH_MISSING, type, 0, "its elements have no count");
    if (!last && shape.base && shape.base->has_size && type->size > in_words(shape.base->size) &&
        type->size > SMALLEST_OBJECT - WORD)
        flag_entry(audit, RULE_FIELDS_MISSING, type, 0, "%" PRIu64 " bytes belong to no field",
                   type->size - shape.base->size);
}

void check_type_symbols(struct audit *audit)
{
    struct intmap named = {0};
    vec_each (symbol, &audit->image->symbols)
        if (method_table_typeof_name(symbol->name))
            intmap_slot(&named, symbol->entry.st_value)->number = true;
    vec_each (symbol, &audit->image->symbols) {
        const char *name = method_table_mangled_name(symbol->name);
        if (name && symbol_is_method_table(audit->image->debug, symbol) &&
            !intmap_get(&named, symbol->entry.st_value).number)
            flag_named(audit, RULE_TYPE_SYMBOL_MISSING, name, symbol->entry.st_value,
                       "its MethodTable has no typeof symbol");
    }
    intmap_deinit(&named);
}

void check_runtime_types(struct audit *audit)
{
    if (audit->method_tables.is_stream_unreadable)
        flag_named(audit, RULE_DEHYDRATED_DATA_UNREADABLE, "__dehydrated_data", 0,
                   "it does not unpack to the size of its section");
    vec_each (entry, &audit->info.entries)
        if (type_is_aggregate(entry) && entry->has_size && !entry->is_declaration &&
            audit_is_managed(audit, entry))
            check_class(audit, entry);
}
