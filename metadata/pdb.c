#include "metadata/pdb.h"

#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "metadata/inflate.h"

enum { DOCUMENT_NAMES_SIZE_LIMIT = 128 << 20 };

/* Beside the assembly under the same name, or else under the name that the assembly records. */
static const char *find_file(struct arena *arena, const char *assembly_path, const char *recorded)
{
    const char *name = path_file_name(assembly_path), *dot = strrchr(name, '.');
    size_t stem = dot ? (size_t)(dot - assembly_path) : strlen(assembly_path);
    const char *candidates[] = {arena_printf(arena, "%.*s.pdb", (int)stem, assembly_path),
                                path_beside(arena, assembly_path, path_file_name(recorded))};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (text_ends_with(candidates[i], ".pdb") && access(candidates[i], F_OK) == 0)
            return candidates[i];
    return NULL;
}

/* Names share their parts, so a small PDB can spell out a great deal. */
static bool document_names_fit(struct ecma *ecma)
{
    size_t total = 0;
    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_Document); row++) {
        struct cursor parts = ecma_blob(ecma, Document_Name, row);
        for (cursor_u8(&parts); cursor_left(&parts);) {
            struct cursor part = ecma_blob_at(ecma, ecma_read_unsigned(&parts));
            total += 1 + cursor_left(&part);
            if (total > DOCUMENT_NAMES_SIZE_LIMIT)
                return false;
        }
    }
    return true;
}

static bool read_tables(struct pdb *pdb, struct bytes contents, struct error *err)
{
    if (!ecma_open(&pdb->ecma, contents, err))
        return fail_in(err, pdb->path);
    if (!document_names_fit(&pdb->ecma))
        return fail(err, ERR_UNSUPPORTED,
                    "%s: the paths of its sources come to more than the limit of 128 MiB",
                    pdb->path);
    pdb->documents =
        arena_array(pdb->arena, const char *, ecma_row_count(&pdb->ecma, TABLE_Document) + 1);
    return true;
}

static bool read_matching(struct pdb *pdb, struct bytes contents, const struct pe_pdb *entry,
                          const char *assembly_path, struct error *err)
{
    pdb->recorded_path = entry->path;
    if (!read_tables(pdb, contents, err))
        return false;
    return (pdb->ecma.pdb_id.size && memcmp(pdb->ecma.pdb_id.data, entry->id, PDB_ID_SIZE) == 0) ||
           fail(err, ERR_MISMATCH,
                "%s: is from another build than %s; build both again, or delete the PDB", pdb->path,
                path_file_name(assembly_path));
}

bool pdb_open(struct pdb *pdb, const struct pe *assembly, const char *assembly_path,
              struct arena *arena, struct error *err)
{
    *pdb = (struct pdb){.arena = arena};
    struct pe_pdb entry;
    if (!pe_find_pdb(assembly, &entry, err))
        return fail_in(err, assembly_path);
    if (!entry.path)
        return true;
    if (!entry.deflated.size) {
        pdb->path = find_file(pdb->arena, assembly_path, entry.path);
        return !pdb->path || (mapping_open(&pdb->file, pdb->path, err) &&
                              read_matching(pdb, pdb->file.bytes, &entry, assembly_path, err));
    }

    struct bytes contents;
    pdb->path = assembly_path;
    if (entry.inflated_size > PDB_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED,
                    "%s: its embedded PDB is larger than the limit of 512 MiB", pdb->path);
    if (!inflate_exactly(entry.deflated, entry.inflated_size, arena, &contents))
        return fail(err, ERR_MALFORMED, "%s: its embedded PDB does not inflate", pdb->path);
    return read_matching(pdb, contents, &entry, assembly_path, err);
}

void pdb_open_recorded(struct pdb *pdb, const struct pe *assembly, struct arena *arena)
{
    *pdb = (struct pdb){.arena = arena};
    struct pe_pdb entry;
    struct error ignored;
    if (!pe_find_pdb(assembly, &entry, &ignored) || !entry.path || entry.path[0] != '/' ||
        !text_ends_with(entry.path, ".pdb"))
        return;
    pdb->path = entry.path;
    if (!mapping_open(&pdb->file, pdb->path, &ignored) ||
        !read_matching(pdb, pdb->file.bytes, &entry, "", &ignored))
        pdb_close(pdb);
}

bool pdb_open_alone(struct pdb *pdb, struct bytes contents, const char *path, struct arena *arena,
                    struct error *err)
{
    *pdb = (struct pdb){.path = path, .arena = arena};
    return read_tables(pdb, contents, err) &&
           (pdb->ecma.pdb_id.size || fail(err, ERR_MALFORMED, "%s: is not a PDB", path));
}

void pdb_close(struct pdb *pdb)
{
    mapping_close(&pdb->file);
    *pdb = (struct pdb){0};
}

/* A name is a separator, then the heap offsets of the parts that it joins. */
static const char *join_document_name(struct pdb *pdb, struct cursor parts)
{
    struct buffer name = {0};
    uint8_t separator = cursor_u8(&parts);
    while (cursor_left(&parts)) {
        struct cursor part = ecma_blob_at(&pdb->ecma, ecma_read_unsigned(&parts));
        struct bytes text = cursor_bytes(&part, cursor_left(&part));
        buffer_add(&name, text.data, text.size);
        if (separator && cursor_left(&parts))
            buffer_u8(&name, separator);
    }
    pdb->ecma.damaged |= parts.failed;
    const char *joined = arena_strdup(pdb->arena, buffer_cstring(&name));
    buffer_deinit(&name);
    return joined;
}

const char *pdb_document(struct pdb *pdb, uint32_t row)
{
    if (!row || row > ecma_row_count(&pdb->ecma, TABLE_Document)) {
        pdb->ecma.damaged = true;
        return "";
    }
    if (!pdb->documents[row])
        pdb->documents[row] = join_document_name(pdb, ecma_blob(&pdb->ecma, Document_Name, row));
    return pdb->documents[row];
}

struct cursor pdb_custom(struct pdb *pdb, uint32_t parent, const uint8_t kind[ECMA_GUID_SIZE])
{
    struct ecma_rows rows = ecma_find(&pdb->ecma, CustomDebugInformation_Parent, parent);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        struct bytes guid = ecma_guid(&pdb->ecma, CustomDebugInformation_Kind, row);
        if (guid.size && memcmp(guid.data, kind, ECMA_GUID_SIZE) == 0)
            return ecma_blob(&pdb->ecma, CustomDebugInformation_Value, row);
    }
    return (struct cursor){0};
}

void pdb_sequence_points(struct pdb *pdb, uint32_t method, sequence_points *out)
{
    struct ecma *ecma = &pdb->ecma;
    if (!ecma_row_count(ecma, TABLE_MethodDebugInformation))
        return;
    struct cursor c = ecma_blob(ecma, MethodDebugInformation_SequencePoints, method);
    if (!cursor_left(&c))
        return;
    ecma_read_unsigned(&c); /* the signature of the locals */
    uint32_t document = ecma_number(ecma, MethodDebugInformation_Document, method);
    if (!document)
        document = ecma_read_unsigned(&c);

    /* Each record is written as its difference from the one before. */
    struct sequence_point point = {0};
    bool has_line = false;
    for (bool is_first = true; cursor_left(&c); is_first = false) {
        uint32_t advance = ecma_read_unsigned(&c);
        if (!advance && !is_first) {
            document = ecma_read_unsigned(&c);
            continue;
        }
        point.il_offset += advance;
        uint32_t lines = ecma_read_unsigned(&c);
        uint32_t columns = ecma_read_unsigned(&c); /* signed if there are lines; unused then */
        if (!lines && !columns)
            continue; /* hidden */
        point.line += has_line ? (uint32_t)ecma_read_signed(&c) : ecma_read_unsigned(&c);
        has_line = true;
        ecma_read_unsigned(&c); /* the first column */
        point.document = pdb_document(pdb, document);
        vec_push(out, point);
    }
    ecma->damaged |= c.failed;
}

void pdb_locals(struct pdb *pdb, uint32_t method, source_locals *out)
{
    struct ecma *ecma = &pdb->ecma;
    struct ecma_rows scopes =
        ecma_find(ecma, LocalScope_Method, token_make(TABLE_MethodDef, method));
    for (uint32_t scope = scopes.first; scope < scopes.end && !ecma->damaged; scope++) {
        struct source_local local = {.il_start = ecma_number(ecma, LocalScope_StartOffset, scope)};
        local.il_end = local.il_start + ecma_number(ecma, LocalScope_Length, scope);
        struct ecma_rows variables = ecma_list(ecma, LocalScope_VariableList, scope);
        for (uint32_t row = variables.first; row < variables.end; row++) {
            local.name = ecma_string(ecma, LocalVariable_Name, row);
            local.slot = ecma_number(ecma, LocalVariable_Index, row);
            vec_push(out, local);
        }
    }
}
