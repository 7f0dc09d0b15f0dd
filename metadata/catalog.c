#include "metadata/catalog.h"

#include "base/text.h"
#include "clr/mangling.h"
#include "metadata/demangle.h"
#include "metadata/folding.h"
#include "metadata/inputs.h"
#include "metadata/members.h"
#include "metadata/recorded.h"
#include "metadata/runtime_async.h"
#include "metadata/sharing.h"
#include "metadata/signature.h"
#include "metadata/source.h"
#include "metadata/speller.h"

struct catalog {
    struct inputs inputs;
    struct recorded recorded;
    struct demangler demangler;
    struct speller speller;
    struct source_reader sources;
    struct intmap methods; /* by symbol */
    struct intmap members; /* by the address of a definition */
    shared_variable_list shared_variables;
    uint64_t digest;
};

struct named_method {
    struct managed_method names; /* first, so that a pointer to it is one to the whole */
    struct definition *owner;
    uint32_t row;                  /* 0 for a stub */
    const struct ecma_method *own; /* if it is the user's, and has its code to itself; or NULL */
    const struct ecma_method
        *shared;            /* what instances that share its code have in common; or NULL */
    uint32_t certain_nodes; /* see catalog_certain_nodes */
    const struct record_entry *entry; /* or NULL */
};

static void claim_own_names(struct catalog *catalog)
{
    struct assembly_set *set = &catalog->inputs.set;
    vec_each (item, &set->assemblies) {
        struct assembly *assembly = *item;
        if (assembly->is_input && assembly_set_load(set, assembly))
            for (uint32_t row = 1; row <= ecma_row_count(&assembly->ecma, TABLE_TypeDef); row++)
                speller_claim(&catalog->speller, &assembly->definitions[row]);
    }
}

static void claim_listed_names(struct catalog *catalog, bool of_core)
{
    uint32_t count = ecma_row_count(&catalog->inputs.mstat_file.ecma, TABLE_TypeRef);
    for (uint32_t row = 1; row <= count; row++) {
        struct definition *definition = inputs_listed_type(&catalog->inputs, row);
        if (definition && text_equal(definition->assembly->name, CORE_LIBRARY) == of_core)
            speller_claim(&catalog->speller, definition);
    }
}

/* Plain names go to the program's own types, then to those that it uses, the core's first. */
static void claim_names(struct catalog *catalog)
{
    claim_own_names(catalog);
    claim_listed_names(catalog, true);
    claim_listed_names(catalog, false);
}

bool catalog_open(const char *rsp_path, struct catalog **out, struct error *err)
{
    struct catalog *catalog = memory_zeroed(1, sizeof *catalog);
    catalog->demangler.mangler.set = catalog->speller.set = &catalog->inputs.set;
    *out = NULL;
    if (rsp_path) {
        if (!inputs_open(&catalog->inputs, rsp_path, err)) {
            catalog_close(catalog);
            return false;
        }
        recorded_open(&catalog->recorded, &catalog->inputs);
        catalog->digest = inputs_digest(&catalog->inputs) ^ (uint64_t)catalog->recorded.is_open
                                                                << 1;
        claim_names(catalog);
    }
    *out = catalog;
    return true;
}

void catalog_close(struct catalog *catalog)
{
    if (!catalog)
        return;
    intmap_deinit(&catalog->methods);
    intmap_deinit(&catalog->members);
    vec_deinit(&catalog->shared_variables);
    source_reader_deinit(&catalog->sources);
    speller_deinit(&catalog->speller);
    demangler_deinit(&catalog->demangler);
    recorded_close(&catalog->recorded);
    inputs_close(&catalog->inputs);
    free(catalog);
}

void catalog_evict(struct catalog *catalog)
{
    assembly_evict(&catalog->inputs.mstat_file);
    vec_each (assembly, &catalog->inputs.set.assemblies)
        assembly_evict(*assembly);
}

const char *catalog_missing(const struct catalog *catalog)
{
    if (!catalog->inputs.rsp.object_path)
        return "without the build's inputs names stay mangled, and lost lines are not restored; "
               "pass the compiler's response file "
               "with --rsp obj/.../native/NAME.ilc.rsp";
    if (!catalog->inputs.mstat_file.is_open)
        return "the build has no .mstat, so names are not checked against it and may lack type "
               "arguments; publish with -p:IlcGenerateMstatFile=true";
    return NULL;
}

uint64_t catalog_digest(const struct catalog *catalog)
{
    return catalog->digest;
}

bool catalog_is_own(const struct catalog *catalog, const char *assembly)
{
    const struct assembly *found = assembly_set_find(&catalog->inputs.set, assembly);
    return found && found->is_own;
}

const char *catalog_assembly(const struct catalog *catalog, size_t index)
{
    const struct assembly_set *set = &catalog->inputs.set;
    return index < set->assemblies.count ? set->assemblies.items[index]->name : NULL;
}

const char *catalog_embed_request(const struct catalog *catalog, size_t index)
{
    const struct inputs *inputs = &catalog->inputs;
    return index < inputs->embed_requests.count ? inputs->embed_requests.items[index] : NULL;
}

/* For Windows, .NET 10 lists native libraries among the references. */
static bool is_native_reference(const struct assembly *listed)
{
    struct mapping file;
    struct pe pe;
    struct error ignored;
    if (!listed || listed->is_input || listed->was_tried ||
        !mapping_open(&file, listed->path, &ignored))
        return false;
    bool is_native = !pe_open(&pe, file.bytes, &ignored);
    mapping_close(&file);
    return is_native;
}

struct pdb *catalog_pdb(struct catalog *catalog, const char *assembly)
{
    if (is_native_reference(assembly_set_find(&catalog->inputs.set, assembly)))
        return NULL;
    struct assembly *found = assembly_set_assembly(&catalog->inputs.set, assembly);
    if (found && found->is_own) /* a package is not built again */
        inputs_vet_assembly(&catalog->inputs, found);
    return found ? assembly_set_pdb(&catalog->inputs.set, found) : NULL;
}

bool catalog_check(struct catalog *catalog, const struct code_symbol *symbols, size_t count,
                   struct error *err)
{
    return inputs_check_symbols(&catalog->inputs, symbols, count, err);
}

bool catalog_check_binary(struct catalog *catalog, struct bytes binary, struct error *err)
{
    return inputs_check_binary(&catalog->inputs, binary, err);
}

bool catalog_status(const struct catalog *catalog, struct error *err)
{
    return inputs_status(&catalog->inputs, err);
}

void catalog_warnings(const struct catalog *catalog, struct arena *arena, catalog_lines *out)
{
    assembly_set_warnings(&catalog->inputs.set, arena, out);
    if (catalog->recorded.problem)
        vec_push(out,
                 arena_printf(arena, "there are no inlined frames: %s", catalog->recorded.problem));
}

/* Once any input has proved wrong, nothing more is named. */
static bool can_trust(struct catalog *catalog, const struct ecma_type *type)
{
    if (type->definition && type->definition->assembly)
        inputs_vet_assembly(&catalog->inputs, type->definition->assembly);
    return !catalog->inputs.set.failed;
}

const struct managed_type *catalog_type(struct catalog *catalog, const char *mangled)
{
    struct slice name = slice_of(mangled);
    struct ecma_type *type = demangle_type(&catalog->demangler, name);
    if (!type && slice_skip(&name, CLR_MANGLED_BOX))
        type = demangle_type(&catalog->demangler, name);
    return type && can_trust(catalog, type) ? spell_type(&catalog->speller, type) : NULL;
}

static bool find_method(struct catalog *catalog, struct slice symbol,
                        const struct mstat_method *listed, struct ecma_method *out)
{
    struct ecma_type *owner = listed ? inputs_listed_owner(&catalog->inputs, listed) : NULL;
    bool found = demangle_method(&catalog->demangler, symbol, owner, out);
    return listed ? inputs_vet_method(&catalog->inputs, listed, found ? out : NULL) : found;
}

/* What code does that only leads into the method; NULL for the method's own code. */
static const char *role_of(const struct ecma_method *method, enum async_form form)
{
    if (method->unboxes)
        return "unbox";
    if (method->resumes)
        return "resume";
    return form == ASYNC_TASK_THUNK ? "task" : NULL;
}

static struct named_method *name_symbol(struct catalog *catalog, struct slice symbol)
{
    struct assembly_set *set = &catalog->inputs.set;
    const struct mstat_method *listed = mstat_find(&catalog->inputs.mstat, symbol);
    struct stub code = {0};
    bool is_helper = !listed && demangle_stub(&catalog->demangler, symbol, &code);
    struct ecma_method *method = &code.target;
    if ((!is_helper && !find_method(catalog, symbol, listed, method)) ||
        !can_trust(catalog, method->owner))
        return NULL;

    /* A method that is not listed had its body replaced with a jump. */
    bool has_body = listed || (!is_helper && !catalog->inputs.mstat_file.is_open);
    struct named_method *named = arena_new(&set->arena, struct named_method);
    named->owner = method->owner->definition;
    enum async_form form = runtime_async_form(set, method);
    const char *role = is_helper ? code.role : role_of(method, form);
    named->row = has_body && !role ? method->row : 0;
    named->names.is_stub = !named->row;
    named->names.is_hidden = named->row && (members_is_hidden(named->owner, named->row) ||
                                            runtime_async_may_forward(method));
    named->names.is_runtime_async = !role && form == ASYNC_BODY;
    named->names.owner = spell_type(&catalog->speller, method->owner);
    named->names.assembly = named->names.owner->assembly;

    if (named->row && listed && catalog->recorded.is_open)
        named->entry = recorded_entry(&catalog->recorded, method, listed->code_size);
    if (has_body && !method->resumes)
        named->names.users = folding_hide_differences(&catalog->inputs, listed, method);
    named->certain_nodes = UINT32_MAX;
    if (named->entry && named->names.users != USERS_ONE)
        named->certain_nodes = recorded_common_nodes(&catalog->recorded, &catalog->inputs, listed,
                                                     named->row, named->entry);
    if (named->row && named->names.users == USERS_INSTANCES)
        named->shared = arena_copy(&set->arena, method, 1, sizeof *method);
    sharing_hide_canon(set, method);
    if (named->row && named->names.users == USERS_ONE && named->owner->assembly->is_own)
        named->own = arena_copy(&set->arena, method, 1, sizeof *method);
    if (!spell_method(&catalog->speller, method, role, &named->names))
        return NULL;
    if (listed && named->names.users == USERS_METHODS)
        folding_mark_name(&catalog->inputs, &catalog->speller, listed, &named->names);
    return named;
}

const struct managed_method *catalog_method(struct catalog *catalog, const char *symbol)
{
    if (!catalog->inputs.rsp.object_path)
        return NULL;
    union map_value *slot = intmap_slot(&catalog->methods, slice_key(slice_of(symbol), 0));
    if (!slot->pointer)
        slot->pointer = name_symbol(catalog, slice_of(symbol));
    return slot->pointer;
}

const struct method_source *catalog_source(struct catalog *catalog,
                                           const struct managed_method *method)
{
    const struct named_method *named = (const struct named_method *)method;
    if (!named->row)
        return NULL;
    return source_read(&catalog->sources, &catalog->inputs.set, named->owner, named->row);
}

struct local_types catalog_local_types(struct catalog *catalog, const struct managed_method *method)
{
    struct assembly_set *set = &catalog->inputs.set;
    const struct ecma_method *own = ((const struct named_method *)method)->own;
    const struct ecma_type *locals = own ? signature_locals(set, own) : NULL;
    if (!locals)
        return (struct local_types){0};
    const struct managed_type **items =
        arena_array(&set->arena, const struct managed_type *, locals->count);
    for (uint32_t slot = 0; slot < locals->count; slot++)
        items[slot] = spell_type(&catalog->speller, locals->parts[slot]);
    return (struct local_types){items, locals->count};
}

struct shared_variables catalog_shared_variables(struct catalog *catalog,
                                                 const struct managed_method *method)
{
    const struct ecma_method *shared = ((const struct named_method *)method)->shared;
    const struct method_source *source = shared ? catalog_source(catalog, method) : NULL;
    shared_variable_list *list = &catalog->shared_variables;
    list->count = 0;
    if (source)
        folding_list_variables(&catalog->inputs.set, shared, source, list);
    return (struct shared_variables){list->items, list->count};
}

/* NULL unless an assembly defines it. */
static struct ecma_type *defined_type(struct catalog *catalog, const char *mangled)
{
    struct ecma_type *type = demangle_type(&catalog->demangler, slice_of(mangled));
    bool is_defined = type && type->kind == ECMA_TYPE_NAMED && type->definition->assembly;
    return is_defined && can_trust(catalog, type) ? type : NULL;
}

const struct class_members *catalog_members(struct catalog *catalog, const char *mangled)
{
    struct ecma_type *type = defined_type(catalog, mangled);
    if (!type)
        return NULL;
    union map_value *slot = intmap_slot(&catalog->members, (uintptr_t)type->definition);
    if (!slot->pointer)
        slot->pointer = (void *)members_read(&catalog->inputs.set, type->definition);
    return slot->pointer;
}

struct thread_statics catalog_thread_statics(struct catalog *catalog, const char *mangled)
{
    struct ecma_type *type = defined_type(catalog, mangled);
    return type ? members_thread_statics(&catalog->speller, type) : (struct thread_statics){0};
}

const struct record *catalog_record(const struct catalog *catalog)
{
    return catalog->recorded.is_open ? &catalog->recorded.record : NULL;
}

const struct record_entry *catalog_record_entry(const struct managed_method *method)
{
    return ((const struct named_method *)method)->entry;
}

uint32_t catalog_certain_nodes(const struct managed_method *method)
{
    return ((const struct named_method *)method)->certain_nodes;
}

struct recorded_source catalog_recorded_source(struct catalog *catalog,
                                               const struct record_node *node)
{
    return recorded_source(&catalog->recorded, node);
}

struct recorded_callee catalog_recorded_callee(struct catalog *catalog, uint32_t definition)
{
    return recorded_callee(&catalog->recorded, definition);
}

const struct managed_method *catalog_inlinee(struct catalog *catalog, uint32_t index,
                                             bool is_shared)
{
    struct assembly_set *set = &catalog->inputs.set;
    struct ecma_method method;
    if (!recorded_method(&catalog->recorded, index, &method) || !can_trust(catalog, method.owner))
        return NULL;
    struct named_method *named = arena_new(&set->arena, struct named_method);
    named->owner = method.owner->definition;
    named->row = method.row;
    if (is_shared)
        sharing_hide_differences(set, &method, NULL);
    named->names.owner = spell_type(&catalog->speller, method.owner);
    named->names.assembly = named->names.owner->assembly;
    sharing_hide_canon(set, &method);
    mangler_find_method(&catalog->demangler.mangler, named->owner, slice_of("")); /* overloads */
    return spell_method(&catalog->speller, &method, NULL, &named->names) ? &named->names : NULL;
}
