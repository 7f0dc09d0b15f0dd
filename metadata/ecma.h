/* ecma.h: metadata tables and heaps (ECMA-335 II.22 and II.24), of an assembly or a portable PDB.
 *
 * The bytes are borrowed, and there is nothing to release. Opening checks that every table and
 * heap lies inside them. After that, a read through a bad row number or heap offset gives zero or
 * nothing and sets `damaged`, so a caller checks once, before it trusts what it made. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum ecma_table {
    TABLE_Module,
    TABLE_TypeRef,
    TABLE_TypeDef,
    TABLE_FieldPtr,
    TABLE_Field,
    TABLE_MethodPtr,
    TABLE_MethodDef,
    TABLE_ParamPtr,
    TABLE_Param,
    TABLE_InterfaceImpl,
    TABLE_MemberRef,
    TABLE_Constant,
    TABLE_CustomAttribute,
    TABLE_FieldMarshal,
    TABLE_DeclSecurity,
    TABLE_ClassLayout,
    TABLE_FieldLayout,
    TABLE_StandAloneSig,
    TABLE_EventMap,
    TABLE_EventPtr,
    TABLE_Event,
    TABLE_PropertyMap,
    TABLE_PropertyPtr,
    TABLE_Property,
    TABLE_MethodSemantics,
    TABLE_MethodImpl,
    TABLE_ModuleRef,
    TABLE_TypeSpec,
    TABLE_ImplMap,
    TABLE_FieldRVA,
    TABLE_EncLog,
    TABLE_EncMap,
    TABLE_Assembly,
    TABLE_AssemblyProcessor,
    TABLE_AssemblyOS,
    TABLE_AssemblyRef,
    TABLE_AssemblyRefProcessor,
    TABLE_AssemblyRefOS,
    TABLE_File,
    TABLE_ExportedType,
    TABLE_ManifestResource,
    TABLE_NestedClass,
    TABLE_GenericParam,
    TABLE_MethodSpec,
    TABLE_GenericParamConstraint,
    TABLE_Document = 0x30,
    TABLE_MethodDebugInformation,
    TABLE_LocalScope,
    TABLE_LocalVariable,
    TABLE_LocalConstant,
    TABLE_ImportScope,
    TABLE_StateMachineMethod,
    TABLE_CustomDebugInformation,
    TABLE_COUNT = 0x40,
};

enum { ECMA_MAX_COLUMNS = 9, ECMA_GUID_SIZE = 16 };

/* The columns that we read, each with its table. */
#define ECMA_COLUMN(table, index) (TABLE_##table << 4 | (index))
enum ecma_column {
    Module_Mvid = ECMA_COLUMN(Module, 2),
    TypeRef_ResolutionScope = ECMA_COLUMN(TypeRef, 0),
    TypeRef_TypeName,
    TypeRef_TypeNamespace,
    TypeDef_Flags = ECMA_COLUMN(TypeDef, 0),
    TypeDef_TypeName,
    TypeDef_TypeNamespace,
    TypeDef_Extends,
    TypeDef_FieldList,
    TypeDef_MethodList,
    Field_Flags = ECMA_COLUMN(Field, 0),
    Field_Name,
    Field_Signature,
    MethodDef_RVA = ECMA_COLUMN(MethodDef, 0),
    MethodDef_ImplFlags,
    MethodDef_Flags,
    MethodDef_Name,
    MethodDef_Signature,
    MethodDef_ParamList,
    Param_Flags = ECMA_COLUMN(Param, 0),
    Param_Sequence,
    Param_Name,
    MemberRef_Class = ECMA_COLUMN(MemberRef, 0),
    MemberRef_Name,
    MemberRef_Signature,
    CustomAttribute_Parent = ECMA_COLUMN(CustomAttribute, 0),
    CustomAttribute_Type,
    CustomAttribute_Value,
    ClassLayout_ClassSize = ECMA_COLUMN(ClassLayout, 1),
    ClassLayout_Parent,
    StandAloneSig_Signature = ECMA_COLUMN(StandAloneSig, 0),
    TypeSpec_Signature = ECMA_COLUMN(TypeSpec, 0),
    Assembly_MajorVersion = ECMA_COLUMN(Assembly, 1),
    Assembly_MinorVersion,
    Assembly_Name = ECMA_COLUMN(Assembly, 7),
    AssemblyRef_Name = ECMA_COLUMN(AssemblyRef, 6),
    ExportedType_TypeName = ECMA_COLUMN(ExportedType, 2),
    ExportedType_TypeNamespace,
    ExportedType_Implementation,
    NestedClass_NestedClass = ECMA_COLUMN(NestedClass, 0),
    NestedClass_EnclosingClass,
    GenericParam_Owner = ECMA_COLUMN(GenericParam, 2),
    GenericParam_Name,
    MethodSpec_Method = ECMA_COLUMN(MethodSpec, 0),
    MethodSpec_Instantiation,
    Document_Name = ECMA_COLUMN(Document, 0),
    Document_HashAlgorithm,
    Document_Hash,
    MethodDebugInformation_Document = ECMA_COLUMN(MethodDebugInformation, 0),
    MethodDebugInformation_SequencePoints,
    LocalScope_Method = ECMA_COLUMN(LocalScope, 0),
    LocalScope_VariableList = ECMA_COLUMN(LocalScope, 2),
    LocalScope_StartOffset = ECMA_COLUMN(LocalScope, 4),
    LocalScope_Length,
    LocalVariable_Index = ECMA_COLUMN(LocalVariable, 1),
    LocalVariable_Name,
    CustomDebugInformation_Parent = ECMA_COLUMN(CustomDebugInformation, 0),
    CustomDebugInformation_Kind,
    CustomDebugInformation_Value,
};

struct ecma_layout {
    struct bytes bytes;
    uint32_t row_count, row_size;
    uint8_t starts[ECMA_MAX_COLUMNS + 1]; /* of each column, and of the next row */
};

struct ecma {
    struct ecma_layout tables[TABLE_COUNT];
    struct bytes strings, blobs, guids;
    struct bytes pdb_id; /* empty in an assembly */
    bool damaged;
};

/* Rows count from 1, and `end` is not among them. */
struct ecma_rows {
    uint32_t first, end;
};

static inline uint32_t token_make(enum ecma_table table, uint32_t row)
{
    return (uint32_t)table << 24 | row;
}

static inline enum ecma_table token_table(uint32_t token)
{
    return (enum ecma_table)(token >> 24);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & 0xffffff;
}

/* Errors do not name the file. */
bool ecma_open(struct ecma *ecma, struct bytes metadata, struct error *err);

static inline uint32_t ecma_row_count(const struct ecma *ecma, enum ecma_table table)
{
    return ecma->tables[table].row_count;
}

/* A cell, by the kind of its column. */
uint32_t ecma_number(struct ecma *ecma, enum ecma_column column, uint32_t row);
uint32_t ecma_token(struct ecma *ecma, enum ecma_column column, uint32_t row);
const char *ecma_string(struct ecma *ecma, enum ecma_column column, uint32_t row);
struct cursor ecma_blob(struct ecma *ecma, enum ecma_column column, uint32_t row);
struct bytes ecma_guid(struct ecma *ecma, enum ecma_column column, uint32_t row);
/* The members that this row owns, such as a type's methods. For fields, methods and parameters the
 * result holds positions, which `ecma_listed_row` turns into rows of their table. */
struct ecma_rows ecma_list(struct ecma *ecma, enum ecma_column column, uint32_t row);
uint32_t ecma_listed_row(struct ecma *ecma, enum ecma_column column, uint32_t position);

/* The rows that refer to `token`, in a table that is sorted by `column`. */
struct ecma_rows ecma_find(struct ecma *ecma, enum ecma_column column, uint32_t token);
struct cursor ecma_blob_at(struct ecma *ecma, uint32_t heap_off);

/* The compressed integers of blobs (II.23.2). */
uint32_t ecma_read_unsigned(struct cursor *c);
int32_t ecma_read_signed(struct cursor *c);
