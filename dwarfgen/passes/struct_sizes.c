/* struct_sizes.c: the compiler rounds a struct's size up to 8, which breaks every array of it.
 *
 * The exact size is in the MethodTable of an array of the struct, if the program has one. Otherwise
 * it is what the fields need, and no more than the room that the struct has inside other types. */
#include "base/map.h"
#include "base/text.h"
#include "clr/mangling.h"
#include "clr/method_table.h"
#include "dwarfgen/passes/pass.h"

struct estimate {
    uint32_t stated, exact, room, alignment;
    bool is_done;
};

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return alignment > 1 ? (size + alignment - 1) / alignment * alignment : size;
}

static bool rounds_to(uint64_t size, uint32_t stated)
{
    return size && round_up(size, 8) == stated;
}

static void find_exact_sizes(struct program *p, struct estimate *estimates)
{
    struct strmap sizes = {0}; /* by the element's mangled name */
    vec_each (label, &p->model->labels.method_tables) {
        const char *name = label->array_name;
        const char *vector = name ? text_after(name, CLR_MANGLED_VECTOR) : NULL;
        const char *element = name && !vector ? text_after(name, CLR_MANGLED_ARRAY) : vector;
        const char *end = element ? strrchr(element, vector ? '>' : ',') : NULL;
        if (!end)
            continue;
        struct cursor table = static_data_at(&p->data, label->vaddr);
        uint32_t flags = cursor_u32(&table);
        if (clr_has_elements(flags))
            strmap_slot(&sizes, element, (size_t)(end - element))->number =
                clr_component_size(flags);
    }
    vec_each (item, &p->model->types) {
        const struct type *type = *item;
        uint64_t size = 0;
        if (type_is_struct(type))
            size = strmap_get(&sizes, type->mangled_name, strlen(type->mangled_name)).number;
        estimates[type->index] = (struct estimate){
            type->size, rounds_to(size, type->size) ? (uint32_t)size : 0, type->size, 1, false};
    }
    strmap_deinit(&sizes);
}

static int by_offset(const void *a, const void *b)
{
    return ORDER(((const struct field *)a)->offset, ((const struct field *)b)->offset);
}

static void find_room(const struct model *model, struct estimate *estimates)
{
    VEC(struct field) fields = {0};
    vec_each (outer, &model->types) {
        fields.count = 0;
        vec_each (field, &(*outer)->fields)
            vec_push(&fields, *field);
        vec_sort(&fields, by_offset);
        const struct estimate *whole = &estimates[(*outer)->index];
        for (size_t i = 0; i < fields.count; i++) {
            struct estimate *inner = &estimates[fields.items[i].type->index];
            uint32_t end = i + 1 < fields.count ? fields.items[i + 1].offset
                           : whole->exact       ? whole->exact
                                                : whole->stated;
            uint32_t room = end - fields.items[i].offset;
            if (room < inner->room && rounds_to(room, inner->stated))
                inner->room = room;
        }
    }
    vec_deinit(&fields);
}

static void settle(struct type *type, struct estimate *estimates, unsigned depth)
{
    struct estimate *estimate = &estimates[type->index];
    if (estimate->is_done || depth == TYPE_DEPTH_LIMIT)
        return;
    estimate->is_done = true;
    if (!type_is_struct(type)) {
        estimate->alignment = type->size && type->size <= 8 ? type->size : 1;
        return;
    }

    uint64_t end = 1;
    uint32_t packing = 8;
    vec_each (field, &type->fields) {
        settle(field->type, estimates, depth + 1);
        uint32_t alignment = estimates[field->type->index].alignment;
        while (field->offset % (alignment < packing ? alignment : packing))
            packing /= 2;
        estimate->alignment = alignment > estimate->alignment ? alignment : estimate->alignment;
        end = field->offset + (uint64_t)field->type->size > end
                  ? field->offset + (uint64_t)field->type->size
                  : end;
    }
    end *= type->length ? type->length : 1;
    estimate->alignment = estimate->alignment < packing ? estimate->alignment : packing;

    uint64_t needed = round_up(end, estimate->alignment);
    if (rounds_to(needed, estimate->stated)) /* else its size was declared, and is larger */
        type->size = (uint32_t)needed;
    if (estimate->room < type->size && estimate->room >= end)
        type->size = estimate->room;
    if (estimate->exact)
        type->size = estimate->exact;
}

/* How often the struct repeats its only field; 0 if it is no inline array or `fixed` buffer. */
static uint32_t repetitions(const struct type *type)
{
    if (!type_is_struct(type) || !type->members || type->fields.count != 1)
        return 0;
    uint32_t item_size = type->fields.items->type->size;
    return type->members->buffer_size && item_size ? type->members->buffer_size / item_size
                                                   : type->members->inline_length;
}

size_t resize_structs(struct program *p)
{
    struct model *model = p->model;
    bool is_rounded = true;
    vec_each (type, &model->types) {
        is_rounded &= !type_is_struct(*type) || (*type)->size % 8 == 0;
        if (repetitions(*type))
            (*type)->length = repetitions(*type);
    }
    if (!is_rounded)
        return 0;

    struct estimate *estimates = memory_zeroed(model->types.count, sizeof *estimates);
    find_exact_sizes(p, estimates);
    find_room(model, estimates);
    size_t count = 0;
    vec_each (type, &model->types) {
        settle(*type, estimates, 0);
        count += (*type)->size != estimates[(*type)->index].stated;
    }
    free(estimates);
    return count;
}

/* An interface has size zero, yet inherits Object. */
size_t resize_interfaces(struct program *p)
{
    size_t count = 0;
    vec_each (item, &p->model->types) {
        struct type *type = *item;
        if (type->kind == TYPE_CLASS && type->target && type->size < type->target->size) {
            type->size = type->target->size;
            count++;
        }
    }
    return count;
}
