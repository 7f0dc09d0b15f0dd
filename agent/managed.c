#include "agent/managed.h"

#include <pthread.h>
#include <stdatomic.h>

#include "agent/hook_point.h"
#include "agent/own_memory.h"
#include "agent/subscriber.h"
#include "clr/method_table.h"

/* One run of references, in the collector's description that lies before a MethodTable. */
struct series {
    int64_t size_less_object_size;
    uint64_t offset;
};

enum { MOST_SERIES = 4096 };

static pthread_mutex_t holding = PTHREAD_MUTEX_INITIALIZER;
static unsigned suspension_count;

bool managed_heap_hold(void)
{
    pthread_mutex_lock(&holding);
    bool is_still = !suspension_count;
    if (!is_still)
        pthread_mutex_unlock(&holding);
    return is_still;
}

void managed_heap_release(void)
{
    pthread_mutex_unlock(&holding);
}

void managed_suspension_begins(void)
{
    pthread_mutex_lock(&holding);
    suspension_count++;
    pthread_mutex_unlock(&holding);
}

void managed_suspension_ends(void)
{
    pthread_mutex_lock(&holding);
    suspension_count -= suspension_count > 0;
    pthread_mutex_unlock(&holding);
}

uint64_t managed_type_of(uint64_t object)
{
    return clr_method_table_address(*(const uint64_t *)pointer_to(object));
}

static uint32_t component_size(uint64_t method_table)
{
    const struct clr_method_table *type = pointer_to(method_table);
    return clr_component_size(type->flags);
}

uint64_t managed_size(uint64_t method_table, uint64_t length)
{
    const struct clr_method_table *type = pointer_to(method_table);
    return clr_object_size(type->base_size, clr_component_size(type->flags), length);
}

/* A type that is recognised by its name, and from then on by its address. */
struct known_type {
    const char *name;
    _Atomic uint64_t method_table;
};

static struct known_type string_type = {"string"}, thread_type = {"System.Threading.Thread"};

static bool is_instance(uint64_t object, struct known_type *type)
{
    uint64_t method_table = managed_type_of(object);
    char name[NAME_SIZE_LIMIT];
    if (!type->method_table && aotsym_type_name(method_table, name) && !strcmp(name, type->name))
        type->method_table = method_table;
    return method_table == type->method_table;
}

/* The layouts below are the runtime's own affair, so whatever they yield is checked first. */
static bool is_object(uint64_t address)
{
    struct own_memory memory = {0};
    uint64_t method_table;
    struct clr_method_table type;
    return !(address & 7) && own_memory_read(&memory, address, &method_table, 8) &&
           own_memory_read(&memory, clr_method_table_address(method_table), &type, sizeof type);
}

struct managed_text managed_text_of(uint64_t object)
{
    if (!is_object(object) || !is_instance(object, &string_type))
        return (struct managed_text){0};
    const struct clr_sized_object *text = pointer_to(object);
    return (struct managed_text){text->units, text->length};
}

/* The run at the lowest offset is the one next to the count. */
uint32_t managed_int_after_references(uint64_t object)
{
    struct own_memory memory = {0};
    uint64_t method_table = managed_type_of(object), size = managed_size(method_table, 0);
    struct series run;
    uint32_t value = 0;
    if (!own_memory_read(&memory, method_table - 8 - sizeof run, &run, sizeof run) ||
        run.offset != sizeof method_table)
        return 0;
    uint64_t end = run.offset + size + (uint64_t)run.size_less_object_size;
    return end < size && own_memory_read(&memory, object + end, &value, sizeof value) ? value : 0;
}

/* The search for the one object of a type that another refers to. */
struct search {
    struct known_type *type;
    uint64_t found;
    bool is_ambiguous;
};

/* Whether a type has references at all is a flag whose place changed, so this goes by whether the
 * description fits the object. It looks through up to `depth` arrays. */
static void search_fields(uint64_t object, unsigned depth, struct search *search)
{
    struct own_memory memory = {0};
    uint64_t method_table = managed_type_of(object), count, field;
    uint64_t size =
        managed_size(method_table, ((struct clr_sized_object *)pointer_to(object))->length);
    if (!own_memory_read(&memory, method_table - 8, &count, 8) || count > MOST_SERIES)
        return;
    for (uint64_t i = 1; i <= count; i++) {
        struct series run;
        if (!own_memory_read(&memory, method_table - 8 - i * sizeof run, &run, sizeof run))
            return;
        uint64_t end = run.offset + size + (uint64_t)run.size_less_object_size;
        for (uint64_t offset = run.offset; offset < end && end <= size; offset += 8) {
            if (!own_memory_read(&memory, object + offset, &field, 8) || !is_object(field))
                continue;
            if (is_instance(field, search->type)) {
                search->is_ambiguous |= search->found && search->found != field;
                search->found = field;
            } else if (depth && component_size(method_table)) {
                search_fields(field, depth - 1, search);
            }
        }
    }
}

static uint64_t find_reference(uint64_t object, struct known_type *type, unsigned depth)
{
    struct search search = {type};
    if (is_object(object))
        search_fields(object, depth, &search);
    return search.is_ambiguous ? 0 : search.found;
}

/* The root is the one object with all thread statics. In a Debug build it is an array by module, of
 * arrays by type, of such objects. A Thread has no string but its name. */
struct managed_text managed_thread_name(uint64_t root)
{
    uint64_t thread = find_reference(*(const uint64_t *)pointer_to(root), &thread_type, 2);
    return managed_text_of(find_reference(thread, &string_type, 0));
}
