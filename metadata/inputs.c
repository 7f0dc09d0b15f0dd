#include "metadata/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "metadata/origin.h"
#include "metadata/signature.h"

#define REMEDY "publish again"

enum { LONGEST_QUOTE = 300 };

/* How much of a name goes into a message, which must stay one line. */
static int quoted_size(struct slice name)
{
    size_t size = 0;
    while (size < name.size && size < LONGEST_QUOTE && (uint8_t)name.text[size] >= ' ')
        size++;
    return (int)size;
}

static bool open_mstat(struct inputs *inputs, struct error *err)
{
    struct assembly *file = &inputs->mstat_file;
    file->path = inputs->rsp.mstat_path;
    if (!file->path || access(file->path, F_OK) != 0)
        return true;
    if (!assembly_open(file, &inputs->set.arena, err))
        return false;
    if (!mstat_read(&inputs->mstat, &file->pe, &file->ecma, &inputs->set.arena, err))
        return fail_in(err, file->path);
    assembly_evict(file); /* most of it is symbols, now hashed */
    return true;
}

static bool is_newer(const char *path, const char *other_path)
{
    struct stat file, other;
    if (stat(path, &file) != 0 || stat(other_path, &other) != 0)
        return false;
    return file.st_mtim.tv_sec != other.st_mtim.tv_sec
               ? file.st_mtim.tv_sec > other.st_mtim.tv_sec
               : file.st_mtim.tv_nsec > other.st_mtim.tv_nsec;
}

const char *inputs_beside_object(struct inputs *inputs, const char *extension)
{
    const char *object = inputs->rsp.object_path, *dot = strrchr(path_file_name(object), '.');
    size_t stem = dot ? (size_t)(dot - object) : strlen(object);
    return arena_printf(&inputs->set.arena, "%.*s%s", (int)stem, object, extension);
}

/* A list that is older than the object file was for an earlier build. */
static bool read_embed_requests(struct inputs *inputs, struct error *err)
{
    struct arena *arena = &inputs->set.arena;
    const char *object = inputs->rsp.object_path, *path = inputs_beside_object(inputs, ".embed");
    struct mapping list;
    if (access(path, F_OK) != 0 || is_newer(object, path))
        return true;
    if (!mapping_open(&list, path, err))
        return false;
    char *rest = list.bytes.size
                     ? arena_strndup(arena, (const char *)list.bytes.data, list.bytes.size)
                     : NULL;
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            vec_push(&inputs->embed_requests, line);
    mapping_close(&list);
    return true;
}

bool inputs_open(struct inputs *inputs, const char *rsp_path, struct error *err)
{
    struct mapping text = {0};
    bool ok = mapping_open(&text, rsp_path, err) &&
              rsp_parse(&inputs->rsp, text.bytes, rsp_path, &inputs->set.arena, err);
    mapping_close(&text);
    if (!ok)
        return false;
    vec_each (listed, &inputs->rsp.assemblies)
        assembly_set_add(&inputs->set, listed->path, listed->is_input);
    origin_mark_own(&inputs->set);
    return read_embed_requests(inputs, err) && open_mstat(inputs, err);
}

void inputs_close(struct inputs *inputs)
{
    vec_deinit(&inputs->embed_requests);
    intmap_deinit(&inputs->owners);
    mstat_deinit(&inputs->mstat);
    assembly_close(&inputs->mstat_file);
    rsp_deinit(&inputs->rsp);
    assembly_set_close(&inputs->set);
}

bool inputs_status(const struct inputs *inputs, struct error *err)
{
    if (inputs->mstat_file.ecma.damaged)
        return fail(err, ERR_MALFORMED, "%s: its metadata is damaged", inputs->mstat_file.path);
    return assembly_set_status(&inputs->set, err);
}

/* The .mstat's symbols follow from its metadata, and a module id from its assembly's contents. */
uint64_t inputs_digest(struct inputs *inputs)
{
    struct bytes metadata = inputs->mstat_file.pe.metadata;
    uint64_t digest = XXH3_64bits_withSeed(metadata.data, metadata.size, inputs->rsp.folds_bodies);
    vec_each (assembly, &inputs->set.assemblies) {
        if (!(*assembly)->is_input || !assembly_set_load(&inputs->set, *assembly))
            continue;
        struct bytes id = ecma_guid(&(*assembly)->ecma, Module_Mvid, 1);
        digest = XXH3_64bits_withSeed(id.data, id.size, digest);
    }
    vec_each (request, &inputs->embed_requests) {
        const char *name = path_file_name(*request);
        digest = XXH3_64bits_withSeed(name, strlen(name), digest);
    }
    return digest | 1;
}

bool inputs_check_symbols(struct inputs *inputs, const struct code_symbol *symbols, size_t count,
                          struct error *err)
{
    const struct mstat *mstat = &inputs->mstat;
    bool *is_present = memory_zeroed(mstat->methods.count + 1, sizeof *is_present);
    bool ok = inputs_status(inputs, err);
    for (size_t i = 0; i < count && ok; i++) {
        const struct mstat_method *listed = mstat_find(mstat, slice_of(symbols[i].name));
        if (!listed) /* exports are second names for listed methods */
            continue;
        is_present[listed - mstat->methods.items] = true;
        if (symbols[i].size && symbols[i].size != listed->code_size)
            ok = fail(err, ERR_MISMATCH,
                      "%s: is from another build: %.*s has %u bytes there, and %" PRIu64
                      " in the program; " REMEDY,
                      inputs->mstat_file.path, quoted_size(listed->symbol), listed->symbol.text,
                      listed->code_size, symbols[i].size);
    }
    vec_each (listed, &mstat->methods)
        if (ok && !is_present[listed - mstat->methods.items])
            ok = fail(err, ERR_MISMATCH,
                      "%s: is from another build: the program has no %.*s; " REMEDY,
                      inputs->mstat_file.path, quoted_size(listed->symbol), listed->symbol.text);
    free(is_present);
    return ok;
}

/* The object file is too large to search unless there is a doubt. */
static bool was_compiled(struct inputs *inputs, struct assembly *assembly)
{
    struct mapping object;
    struct error ignored;
    if (!assembly->is_confirmed && mapping_open(&object, inputs->rsp.object_path, &ignored)) {
        assembly->is_confirmed = assembly_is_recorded_in(assembly, object.bytes);
        mapping_close(&object);
    }
    return assembly->is_confirmed;
}

/* A library of static methods may leave no module id, so a missing one counts only if the object
 * file has it. */
bool inputs_check_binary(struct inputs *inputs, struct bytes binary, struct error *err)
{
    vec_each (item, &inputs->set.assemblies) {
        struct assembly *assembly = *item;
        if (assembly->is_input && assembly_set_load(&inputs->set, assembly) &&
            !assembly_is_recorded_in(assembly, binary) && was_compiled(inputs, assembly))
            return fail(err, ERR_MISMATCH, "%s: is from another build than the program; " REMEDY,
                        assembly->path);
    }
    return inputs_status(inputs, err);
}

/* Copying makes a file newer too, so the date only raises the doubt. */
void inputs_vet_assembly(struct inputs *inputs, struct assembly *assembly)
{
    if (assembly->was_vetted)
        return;
    assembly->was_vetted = true;
    const char *output =
        inputs->mstat_file.is_open ? inputs->rsp.mstat_path : inputs->rsp.object_path;
    if (is_newer(assembly->path, output) && !was_compiled(inputs, assembly)) {
        struct error err;
        error_set(&err, ERR_MISMATCH, "%s: was built again after %s was written; " REMEDY,
                  assembly->path, path_file_name(output));
        assembly_set_fail(&inputs->set, &err);
    }
}

/* A reference that is known to be the compiled one has only a name that we cannot follow. */
static void report_changed(struct inputs *inputs, struct assembly *assembly, struct slice name)
{
    const char *path = assembly->path;
    if (!assembly_set_needs(assembly) &&
        (!assembly->is_own || assembly->ecma.damaged || was_compiled(inputs, assembly))) {
        if (!assembly->names_problem && !assembly->ecma.damaged)
            assembly->names_problem =
                arena_printf(&inputs->set.arena, "%s: has no match for some, such as %.*s", path,
                             quoted_size(name), name.text);
        return;
    }
    struct error err;
    error_set(&err, ERR_MISMATCH, "%s: is from another build than %s: they differ on %.*s; " REMEDY,
              path, path_file_name(inputs->mstat_file.path), quoted_size(name), name.text);
    assembly_set_fail(&inputs->set, &err);
}

/* The assembly that a reference in the .mstat points into; NULL for the compiler's own. */
static struct assembly *listed_home(struct inputs *inputs, uint32_t row)
{
    struct ecma *ecma = &inputs->mstat_file.ecma;
    uint32_t scope = ecma_token(ecma, TypeRef_ResolutionScope, row);
    if (token_table(scope) == TABLE_AssemblyRef)
        return assembly_set_assembly(&inputs->set,
                                     ecma_string(ecma, AssemblyRef_Name, token_row(scope)));
    struct definition *enclosing =
        assembly_set_resolve(&inputs->set, &inputs->mstat_file, token_row(scope));
    return enclosing ? enclosing->assembly : NULL;
}

struct definition *inputs_listed_type(struct inputs *inputs, uint32_t row)
{
    struct definition *definition = assembly_set_resolve(&inputs->set, &inputs->mstat_file, row);
    if (!definition)
        return NULL;
    if (definition->assembly) {
        inputs_vet_assembly(inputs, definition->assembly);
        return definition;
    }
    struct assembly *home = listed_home(inputs, row);
    if (home && !text_ends_with(definition->name, "Canon")) /* made, but said to be in the core */
        report_changed(inputs, home, slice_of(definition->name));
    return NULL;
}

static struct ecma_type *owner_of(struct inputs *inputs, uint32_t token)
{
    struct assembly *file = &inputs->mstat_file;
    uint32_t owner = ecma_token(&file->ecma, MemberRef_Class, mstat_reference(&file->ecma, token));
    union map_value *known = intmap_slot(&inputs->owners, owner);
    if (!known->pointer)
        known->pointer = signature_type(&inputs->set, file, owner);
    return known->pointer;
}

struct ecma_type *inputs_listed_owner(struct inputs *inputs, const struct mstat_method *listed)
{
    struct ecma_type *owner = owner_of(inputs, listed->token);
    return owner && owner->definition && owner->definition->assembly ? owner : NULL;
}

/* Equal strings and blobs are stored once, so their offsets can be compared. */
bool inputs_folded_instance(struct inputs *inputs, const struct mstat_method *kept,
                            const struct mstat_folded *folded, struct ecma_method *out)
{
    struct assembly *file = &inputs->mstat_file;
    struct ecma *ecma = &file->ecma;
    *out = (struct ecma_method){.owner = owner_of(inputs, folded->token)};
    if (token_table(folded->token) == TABLE_MethodSpec)
        out->arguments = signature_instantiation(&inputs->set, file, token_row(folded->token));

    const struct ecma_type *owner = owner_of(inputs, kept->token);
    uint32_t a = mstat_reference(ecma, kept->token), b = mstat_reference(ecma, folded->token);
    return owner && out->owner && owner->definition == out->owner->definition &&
           ecma_number(ecma, MemberRef_Name, a) == ecma_number(ecma, MemberRef_Name, b) &&
           ecma_number(ecma, MemberRef_Signature, a) == ecma_number(ecma, MemberRef_Signature, b);
}

/* Compares two signatures but for their results. */
static bool have_same_parameters(const struct ecma_type *a, const struct ecma_type *b)
{
    if (!a || !b || a->count != b->count)
        return false;
    for (uint32_t i = 1; i < a->count; i++)
        if (a->parts[i] != b->parts[i])
            return false;
    return true;
}

static bool is_as_listed(struct inputs *inputs, const struct mstat_method *listed,
                         const struct ecma_method *found)
{
    struct assembly *file = &inputs->mstat_file, *assembly = method_assembly(found);
    if (found->is_unexpected) /* removed from the assembly, or made by a later compiler */
        return assembly && was_compiled(inputs, assembly);
    if (!found->row || found->unboxes || found->resumes)
        return true;
    uint32_t reference = mstat_reference(&file->ecma, listed->token);
    if (!slice_equals(method_name(found), ecma_string(&file->ecma, MemberRef_Name, reference)))
        return false;
    if (!assembly->is_overloaded[found->row])
        return true;
    /* The symbol gives only an overload's place among its namesakes. */
    struct cursor theirs = ecma_blob(&file->ecma, MemberRef_Signature, reference);
    struct cursor ours = ecma_blob(&assembly->ecma, MethodDef_Signature, found->row);
    const struct ecma_type *a = signature_method(&inputs->set, file, theirs, found);
    const struct ecma_type *b = signature_method(&inputs->set, assembly, ours, found);
    return a == b || (found->is_async_variant && have_same_parameters(a, b));
}

bool inputs_vet_method(struct inputs *inputs, const struct mstat_method *listed,
                       const struct ecma_method *found)
{
    if (found && is_as_listed(inputs, listed, found))
        return true;
    struct ecma_type *owner = inputs_listed_owner(inputs, listed);
    /* The symbol may have a type argument from an assembly that could not be read. */
    if (owner && (found || !inputs->set.has_unreadable))
        report_changed(inputs, owner->definition->assembly, listed->symbol);
    return false;
}
