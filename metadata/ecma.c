#include "metadata/ecma.h"

#include "base/text.h"
#include "metadata/pe.h"

enum {
    METADATA_MAGIC = 0x424a5342, /* "BSJB" */
    WIDE_STRINGS = 1,
    WIDE_GUIDS = 2,
    WIDE_BLOBS = 4,
    EXTRA_DATA = 0x40,
    MAX_ROWS = 0xffffff,     /* what a token can address */
    MAX_STRING_SIZE = 16384, /* any number of rows can share one, and each may copy it */
};

/* What a column holds. END closes a row, and ROW(table) is a row number in that table. */
enum column_kind {
    END,
    U16,
    U32,
    STRING,
    GUID,
    BLOB,
    FIRST_CODED,
    TypeDefOrRef = FIRST_CODED,
    HasConstant,
    HasCustomAttribute,
    HasFieldMarshal,
    HasDeclSecurity,
    MemberRefParent,
    HasSemantics,
    MethodDefOrRef,
    MemberForwarded,
    Implementation,
    CustomAttributeType,
    ResolutionScope,
    TypeOrMethodDef,
    HasCustomDebugInformation,
    FIRST_ROW,
};
#define ROW(table) (FIRST_ROW + TABLE_##table)
#define T(table) TABLE_##table

#define ATTRIBUTE_PARENTS                                                                          \
    T(MethodDef), T(Field), T(TypeRef), T(TypeDef), T(Param), T(InterfaceImpl), T(MemberRef),      \
        T(Module), T(DeclSecurity), T(Property), T(Event), T(StandAloneSig), T(ModuleRef),         \
        T(TypeSpec), T(Assembly), T(AssemblyRef), T(File), T(ExportedType), T(ManifestResource),   \
        T(GenericParam), T(GenericParamConstraint), T(MethodSpec)

/* A coded index has a tag in its low bits, which picks one of several tables (II.24.2.6). */
static const struct coding {
    uint8_t tag_bits, count, tables[27];
} codings[FIRST_ROW] = {
    [TypeDefOrRef] = {2, 3, {T(TypeDef), T(TypeRef), T(TypeSpec)}},
    [HasConstant] = {2, 3, {T(Field), T(Param), T(Property)}},
    [HasCustomAttribute] = {5, 22, {ATTRIBUTE_PARENTS}},
    [HasFieldMarshal] = {1, 2, {T(Field), T(Param)}},
    [HasDeclSecurity] = {2, 3, {T(TypeDef), T(MethodDef), T(Assembly)}},
    [MemberRefParent] = {3, 5, {T(TypeDef), T(TypeRef), T(ModuleRef), T(MethodDef), T(TypeSpec)}},
    [HasSemantics] = {1, 2, {T(Event), T(Property)}},
    [MethodDefOrRef] = {1, 2, {T(MethodDef), T(MemberRef)}},
    [MemberForwarded] = {1, 2, {T(Field), T(MethodDef)}},
    [Implementation] = {2, 3, {T(File), T(AssemblyRef), T(ExportedType)}},
    [CustomAttributeType] = {3, 4, {T(Module), T(Module), T(MethodDef), T(MemberRef)}},
    [ResolutionScope] = {2, 4, {T(Module), T(ModuleRef), T(AssemblyRef), T(TypeRef)}},
    [TypeOrMethodDef] = {1, 2, {T(TypeDef), T(MethodDef)}},
    [HasCustomDebugInformation] = {5,
                                   27,
                                   {ATTRIBUTE_PARENTS, T(Document), T(LocalScope), T(LocalVariable),
                                    T(LocalConstant), T(ImportScope)}},
};

/* Tables lie end to end, so finding one takes the row size of all. */
static const uint8_t schema[TABLE_COUNT][ECMA_MAX_COLUMNS] = {
    [T(Module)] = {U16, STRING, GUID, GUID, GUID},
    [T(TypeRef)] = {ResolutionScope, STRING, STRING},
    [T(TypeDef)] = {U32, STRING, STRING, TypeDefOrRef, ROW(Field), ROW(MethodDef)},
    [T(FieldPtr)] = {ROW(Field)},
    [T(Field)] = {U16, STRING, BLOB},
    [T(MethodPtr)] = {ROW(MethodDef)},
    [T(MethodDef)] = {U32, U16, U16, STRING, BLOB, ROW(Param)},
    [T(ParamPtr)] = {ROW(Param)},
    [T(Param)] = {U16, U16, STRING},
    [T(InterfaceImpl)] = {ROW(TypeDef), TypeDefOrRef},
    [T(MemberRef)] = {MemberRefParent, STRING, BLOB},
    [T(Constant)] = {U16, HasConstant, BLOB},
    [T(CustomAttribute)] = {HasCustomAttribute, CustomAttributeType, BLOB},
    [T(FieldMarshal)] = {HasFieldMarshal, BLOB},
    [T(DeclSecurity)] = {U16, HasDeclSecurity, BLOB},
    [T(ClassLayout)] = {U16, U32, ROW(TypeDef)},
    [T(FieldLayout)] = {U32, ROW(Field)},
    [T(StandAloneSig)] = {BLOB},
    [T(EventMap)] = {ROW(TypeDef), ROW(Event)},
    [T(EventPtr)] = {ROW(Event)},
    [T(Event)] = {U16, STRING, TypeDefOrRef},
    [T(PropertyMap)] = {ROW(TypeDef), ROW(Property)},
    [T(PropertyPtr)] = {ROW(Property)},
    [T(Property)] = {U16, STRING, BLOB},
    [T(MethodSemantics)] = {U16, ROW(MethodDef), HasSemantics},
    [T(MethodImpl)] = {ROW(TypeDef), MethodDefOrRef, MethodDefOrRef},
    [T(ModuleRef)] = {STRING},
    [T(TypeSpec)] = {BLOB},
    [T(ImplMap)] = {U16, MemberForwarded, STRING, ROW(ModuleRef)},
    [T(FieldRVA)] = {U32, ROW(Field)},
    [T(EncLog)] = {U32, U32},
    [T(EncMap)] = {U32},
    [T(Assembly)] = {U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING},
    [T(AssemblyProcessor)] = {U32},
    [T(AssemblyOS)] = {U32, U32, U32},
    [T(AssemblyRef)] = {U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB},
    [T(AssemblyRefProcessor)] = {U32, ROW(AssemblyRef)},
    [T(AssemblyRefOS)] = {U32, U32, U32, ROW(AssemblyRef)},
    [T(File)] = {U32, STRING, BLOB},
    [T(ExportedType)] = {U32, U32, STRING, STRING, Implementation},
    [T(ManifestResource)] = {U32, U32, STRING, Implementation},
    [T(NestedClass)] = {ROW(TypeDef), ROW(TypeDef)},
    [T(GenericParam)] = {U16, U16, TypeOrMethodDef, STRING},
    [T(MethodSpec)] = {MethodDefOrRef, BLOB},
    [T(GenericParamConstraint)] = {ROW(GenericParam), TypeDefOrRef},
    [T(Document)] = {BLOB, GUID, BLOB, GUID},
    [T(MethodDebugInformation)] = {ROW(Document), BLOB},
    [T(LocalScope)] = {ROW(MethodDef), ROW(ImportScope), ROW(LocalVariable), ROW(LocalConstant),
                       U32, U32},
    [T(LocalVariable)] = {U16, U16, STRING},
    [T(LocalConstant)] = {STRING, BLOB},
    [T(ImportScope)] = {ROW(ImportScope), BLOB},
    [T(StateMachineMethod)] = {ROW(MethodDef), ROW(MethodDef)},
    [T(CustomDebugInformation)] = {HasCustomDebugInformation, GUID, BLOB},
};

/* What decides the width of indexes. A PDB's depend on the row counts of its assembly too. */
struct sizes {
    uint8_t heaps;
    uint32_t rows[TABLE_COUNT];
};

static bool is_wide(const struct sizes *sizes, unsigned kind)
{
    if (kind >= FIRST_ROW)
        return sizes->rows[kind - FIRST_ROW] > UINT16_MAX;
    for (unsigned tag = 0; tag < codings[kind].count; tag++)
        if (sizes->rows[codings[kind].tables[tag]] > (uint32_t)UINT16_MAX >> codings[kind].tag_bits)
            return true;
    return kind == U32 || (kind == STRING && (sizes->heaps & WIDE_STRINGS)) ||
           (kind == GUID && (sizes->heaps & WIDE_GUIDS)) ||
           (kind == BLOB && (sizes->heaps & WIDE_BLOBS));
}

static void read_row_counts(struct cursor *c, uint64_t present, struct sizes *sizes)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (present >> table & 1)
            sizes->rows[table] = cursor_u32(c);
}

static bool read_tables(struct ecma *ecma, struct bytes stream, struct sizes *sizes,
                        struct error *err)
{
    struct cursor c = cursor_at(stream, 6); /* after the version */
    sizes->heaps = cursor_u8(&c);
    cursor_u8(&c); /* reserved */
    uint64_t present = cursor_u64(&c);
    cursor_u64(&c); /* which tables are sorted */
    read_row_counts(&c, present, sizes);
    if (sizes->heaps & EXTRA_DATA)
        cursor_u32(&c);

    for (unsigned table = 0; table < TABLE_COUNT && !c.failed; table++) {
        struct ecma_layout *layout = &ecma->tables[table];
        layout->row_count = present >> table & 1 ? sizes->rows[table] : 0;
        if (layout->row_count > MAX_ROWS || (layout->row_count && schema[table][0] == END))
            return fail(err, ERR_UNSUPPORTED, "metadata table 0x%02x is unknown or too large",
                        table);
        for (unsigned i = 0; i < ECMA_MAX_COLUMNS && schema[table][i] != END; i++) {
            layout->row_size += is_wide(sizes, schema[table][i]) ? 4 : 2;
            layout->starts[i + 1] = (uint8_t)layout->row_size;
        }
        layout->bytes = cursor_bytes(&c, (uint64_t)layout->row_count * layout->row_size);
    }
    return !c.failed || fail(err, ERR_MALFORMED, "its metadata tables are missing or cut short");
}

static bool read_pdb_stream(struct ecma *ecma, struct bytes stream, struct sizes *sizes)
{
    struct cursor c = cursor_at(stream, 0);
    ecma->pdb_id = cursor_bytes(&c, PDB_ID_SIZE);
    cursor_u32(&c); /* entry point */
    read_row_counts(&c, cursor_u64(&c), sizes);
    return !c.failed;
}

bool ecma_open(struct ecma *ecma, struct bytes metadata, struct error *err)
{
    *ecma = (struct ecma){0};
    struct cursor c = cursor_at(metadata, 0);
    if (cursor_u32(&c) != METADATA_MAGIC)
        return fail(err, ERR_MALFORMED, "holds no ECMA-335 metadata");
    cursor_u64(&c);                  /* version and a reserved word */
    cursor_take(&c, cursor_u32(&c)); /* the runtime's version */
    cursor_u16(&c);                  /* flags */

    struct sizes sizes = {0};
    struct bytes tables = {0};
    for (unsigned left = cursor_u16(&c); left && !c.failed; left--) {
        struct cursor contents = cursor_at(metadata, cursor_u32(&c));
        struct bytes stream = cursor_bytes(&contents, cursor_u32(&c));
        const char *name = cursor_string(&c);
        cursor_take(&c, -c.pos % 4);
        if (text_equal(name, "#~") || text_equal(name, "#-"))
            tables = stream;
        else if (text_equal(name, "#Strings"))
            ecma->strings = stream;
        else if (text_equal(name, "#Blob"))
            ecma->blobs = stream;
        else if (text_equal(name, "#GUID"))
            ecma->guids = stream;
        else if (text_equal(name, "#Pdb"))
            c.failed |= !read_pdb_stream(ecma, stream, &sizes);
        else if (text_equal(name, "#JTD"))
            return fail(err, ERR_UNSUPPORTED, "its metadata is in the form of a hot reload delta");
        else
            continue; /* obfuscators add streams that lie nowhere, and the runtime skips them */
        c.failed |= contents.failed;
    }
    if (c.failed)
        return fail(err, ERR_MALFORMED, "its metadata streams are cut short");
    return read_tables(ecma, tables, &sizes, err);
}

static enum ecma_table table_of(enum ecma_column column)
{
    return (enum ecma_table)(column >> 4);
}

static unsigned kind_of(enum ecma_column column)
{
    return schema[table_of(column)][column & 15];
}

uint32_t ecma_number(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    const struct ecma_layout *layout = &ecma->tables[table_of(column)];
    const uint8_t *start = &layout->starts[column & 15];
    struct cursor c = cursor_at(layout->bytes, (uint64_t)(row - 1) * layout->row_size + start[0]);
    uint32_t value = start[1] - start[0] == 2 ? cursor_u16(&c) : cursor_u32(&c);
    ecma->damaged |= c.failed;
    return value;
}

uint32_t ecma_token(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    const struct coding *coding = &codings[kind_of(column)];
    uint32_t value = ecma_number(ecma, column, row);
    uint32_t tag = value & ((1U << coding->tag_bits) - 1), target = value >> coding->tag_bits;
    if (tag < coding->count && target <= MAX_ROWS)
        return token_make(coding->tables[tag], target);
    ecma->damaged = true;
    return 0;
}

const char *ecma_string(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    struct cursor c = cursor_at(ecma->strings, ecma_number(ecma, column, row));
    if (cursor_left(&c) > MAX_STRING_SIZE)
        c.end = c.pos + MAX_STRING_SIZE + 1;
    const char *text = cursor_string(&c);
    ecma->damaged |= c.failed;
    return text;
}

struct cursor ecma_blob_at(struct ecma *ecma, uint32_t heap_off)
{
    struct cursor c = cursor_at(ecma->blobs, heap_off);
    struct cursor blob = cursor_sub(&c, heap_off ? ecma_read_unsigned(&c) : 0);
    ecma->damaged |= blob.failed;
    return blob;
}

struct cursor ecma_blob(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    return ecma_blob_at(ecma, ecma_number(ecma, column, row));
}

struct bytes ecma_guid(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    uint64_t index = ecma_number(ecma, column, row);
    if (!index)
        return (struct bytes){0};
    struct cursor c = cursor_at(ecma->guids, (index - 1) * ECMA_GUID_SIZE);
    struct bytes guid = cursor_bytes(&c, ECMA_GUID_SIZE);
    ecma->damaged |= c.failed;
    return guid;
}

/* The table that a list column's numbers count in. Writers that must keep every token, such as
 * obfuscators, cannot sort the members, and list them in order in a Ptr table instead. */
static enum ecma_table listed_table(const struct ecma *ecma, enum ecma_column column)
{
    static const uint8_t pointers[TABLE_COUNT] = {
        [T(Field)] = T(FieldPtr), [T(MethodDef)] = T(MethodPtr), [T(Param)] = T(ParamPtr)};
    enum ecma_table members = kind_of(column) - FIRST_ROW, pointer = pointers[members];
    return pointer && ecma_row_count(ecma, pointer) ? pointer : members;
}

uint32_t ecma_listed_row(struct ecma *ecma, enum ecma_column column, uint32_t position)
{
    enum ecma_table members = kind_of(column) - FIRST_ROW, table = listed_table(ecma, column);
    uint32_t row =
        table == members ? position : ecma_number(ecma, (enum ecma_column)(table << 4), position);
    if (row && row <= ecma_row_count(ecma, members))
        return row;
    ecma->damaged = true;
    return 0;
}

struct ecma_rows ecma_list(struct ecma *ecma, enum ecma_column column, uint32_t row)
{
    uint32_t limit = ecma_row_count(ecma, listed_table(ecma, column)) + 1;
    bool is_last = row == ecma_row_count(ecma, table_of(column));
    struct ecma_rows rows = {ecma_number(ecma, column, row),
                             is_last ? limit : ecma_number(ecma, column, row + 1)};
    if (rows.first && rows.first <= rows.end && rows.end <= limit)
        return rows;
    ecma->damaged = true;
    return (struct ecma_rows){0};
}

/* How `token` is written in a column of that kind. */
static uint32_t encode(unsigned kind, uint32_t token)
{
    for (unsigned tag = 0; kind < FIRST_ROW && tag < codings[kind].count; tag++)
        if (codings[kind].tables[tag] == token_table(token))
            return token_row(token) << codings[kind].tag_bits | tag;
    return token_row(token);
}

struct ecma_rows ecma_find(struct ecma *ecma, enum ecma_column column, uint32_t token)
{
    uint32_t wanted = encode(kind_of(column), token);
    uint32_t limit = ecma_row_count(ecma, table_of(column)) + 1;
    struct ecma_rows rows = {1, limit};
    while (rows.first < rows.end) {
        uint32_t middle = rows.first + (rows.end - rows.first) / 2;
        if (ecma_number(ecma, column, middle) < wanted)
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    while (rows.end < limit && ecma_number(ecma, column, rows.end) == wanted)
        rows.end++;
    return rows;
}

/* Big-endian, in 1, 2 or 4 bytes, as the top bits of the first say. */
static inline uint32_t read_compressed(struct cursor *c, unsigned *out_bits)
{
    uint8_t first = cursor_u8(c);
    *out_bits = first < 0x80 ? 7 : first < 0xc0 ? 14 : 29;
    if (first < 0x80)
        return first;
    uint32_t value = first;
    for (unsigned have = 8; have < *out_bits; have += 8)
        value = value << 8 | cursor_u8(c);
    c->failed |= first >= 0xe0;
    return c->failed ? 0 : value & ((1U << *out_bits) - 1);
}

uint32_t ecma_read_unsigned(struct cursor *c)
{
    unsigned bits;
    return read_compressed(c, &bits);
}

/* The sign is rotated into the lowest bit. */
int32_t ecma_read_signed(struct cursor *c)
{
    unsigned bits;
    uint32_t value = read_compressed(c, &bits);
    return (int32_t)(value >> 1) - (value & 1 ? 1 << (bits - 1) : 0);
}
