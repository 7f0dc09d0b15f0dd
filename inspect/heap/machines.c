#include "inspect/heap/machines.h"

#include "base/text.h"
#include "image/awaits_format.h"
#include "inspect/heap/names.h"

#define BODY_SUFFIX ".MoveNext"

static const char *method_at(struct arena *arena, const struct name_table *names, uint64_t vaddr)
{
    struct named_code code;
    char name[NAME_SIZE_LIMIT];
    if (!name_table_find_code(names, vaddr, &code))
        return NULL;
    size_t length = name_table_code_name(names, code.index, name);
    return arena_strndup(arena, name,
                         length - (text_ends_with(name, BODY_SUFFIX) ? strlen(BODY_SUFFIX) : 0));
}

static void read_awaits(struct arena *arena, struct cursor *records, struct state_machine *out)
{
    uint64_t count = cursor_uleb(records);
    records->failed |= count > cursor_left(records);
    out->awaits.count = records->failed ? 0 : count;
    out->awaits.items = arena_array(arena, struct machine_await, out->awaits.count);
    const char *last_file = NULL;
    vec_each (await, &out->awaits) {
        await->state = cursor_uleb(records);
        await->source.line = (uint32_t)cursor_uleb(records);
        const char *file = cursor_string(records);
        await->source.file = last_file = *file ? file : last_file;
    }
}

/* Shared code is recorded under its type parameters, so most generic types are found by their
 * definition. Where that has several bodies, the method's name loses its arguments too. */
static void add_definition(struct machines *machines, struct state_machine *machine)
{
    union map_value *slot =
        strmap_slot(&machines->by_definition, machine->definition, strlen(machine->definition));
    if (slot->pointer) {
        machine = arena_copy(&machines->arena, machine, 1, sizeof *machine);
        machine->method = name_definition(&machines->arena, machine->method);
    }
    slot->pointer = machine;
}

/* A repair without the build's inputs knows no assembly, and writes an empty list of machines. */
bool machines_are_described(const struct target *target)
{
    const struct symbol_file *symbols = target->program->symbols;
    struct cursor records = cursor_at(elf_file_data(&symbols->file, AWAITS_SECTION), 0);
    return cursor_u32(&records) == AWAITS_VERSION && name_table_assembly_count(&symbols->names);
}

bool machines_init(struct machines *machines, const struct target *target)
{
    *machines = (struct machines){0};
    const struct symbol_file *symbols = target->program->symbols;
    struct cursor records = cursor_at(elf_file_data(&symbols->file, AWAITS_SECTION), 0);
    if (!machines_are_described(target))
        return false;
    cursor_u32(&records);
    while (cursor_left(&records) && !records.failed) {
        const char *type = cursor_string(&records);
        uint64_t vaddr = cursor_uleb(&records);
        if (!*type) {
            records.failed |= cursor_uleb(&records) != 0;
            intmap_slot(&machines->runtime_async, vaddr)->number = true;
            continue;
        }
        struct state_machine *machine = arena_new(&machines->arena, struct state_machine);
        machine->definition = name_definition(&machines->arena, type);
        machine->method = method_at(&machines->arena, &symbols->names, vaddr);
        read_awaits(&machines->arena, &records, machine);
        if (records.failed || !machine->method)
            continue;
        strmap_slot(&machines->by_type, type, strlen(type))->pointer = machine;
        strmap_slot(&machines->by_method, machine->method, strlen(machine->method))->pointer =
            machine;
        intmap_slot(&machines->by_code, vaddr)->pointer = machine;
        add_definition(machines, machine);
    }
    return true;
}

void machines_deinit(struct machines *machines)
{
    strmap_deinit(&machines->by_type);
    strmap_deinit(&machines->by_definition);
    strmap_deinit(&machines->by_method);
    intmap_deinit(&machines->by_code);
    intmap_deinit(&machines->runtime_async);
    arena_deinit(&machines->arena);
}

const struct state_machine *machines_of_type(struct machines *machines, const char *type)
{
    const struct state_machine *exact = strmap_get(&machines->by_type, type, strlen(type)).pointer;
    if (exact)
        return exact;
    const char *definition = name_definition(&machines->arena, type);
    return strmap_get(&machines->by_definition, definition, strlen(definition)).pointer;
}

const struct state_machine *machines_of_method(const struct machines *machines, const char *method)
{
    return strmap_get(&machines->by_method, method, strlen(method)).pointer;
}

bool machines_find_code(const struct machines *machines, const struct target *target, uint64_t site,
                        struct async_code *out)
{
    const struct module *program = &target->program->module;
    struct named_code code;
    if (site < program->start || site >= program->end ||
        !name_table_find_code(&target->program->symbols->names, site - program->bias, &code))
        return false;
    *out = (struct async_code){code.method_start,
                               intmap_get(&machines->by_code, code.method_start).pointer,
                               code.kind != CODE_METHOD};
    return out->machine || intmap_get(&machines->runtime_async, code.method_start).number;
}

struct source_line machine_await(const struct state_machine *machine, int64_t state)
{
    for (size_t i = 0; machine && i < machine->awaits.count; i++)
        if (machine->awaits.items[i].state == (uint64_t)state)
            return machine->awaits.items[i].source;
    return (struct source_line){0};
}
