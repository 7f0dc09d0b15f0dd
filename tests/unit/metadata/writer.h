/* writer.h: writes small assemblies, PDBs and .mstat files. Every index is two bytes wide. */
#pragma once

#include "base/buffer.h"
#include "metadata/ecma.h"

enum { MODULE_ID = 0x5a }; /* each byte of every assembly's */

/* A zeroed writer is ready for use. */
struct writer {
    struct buffer tables[TABLE_COUNT], strings, blobs, guids;
    uint32_t rows[TABLE_COUNT];
    struct buffer pdb_stream;
    struct buffer code, names; /* the start of .text, and the section .names */
    uint8_t pdb_id;            /* if not 0, each byte of the id of the assembly's PDB */
    struct bytes embedded_pdb;
};

/* A row is given in 16-bit words, so a 32-bit column takes two. Returns its number. */
#define writer_row(writer, table, ...)                                                             \
    writer_words(writer, TABLE_##table, (uint32_t[]){__VA_ARGS__},                                 \
                 sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
uint32_t writer_words(struct writer *w, enum ecma_table table, const uint32_t *words, size_t count);

#define BYTES(...) ((struct bytes){(uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

/* Each returns the offset or address to put in a row. */
uint32_t writer_string(struct writer *w, const char *text);
uint32_t writer_blob(struct writer *w, struct bytes blob);
uint32_t writer_body(struct writer *w, struct bytes il);

/* Adds the rows that every assembly has. */
void writer_start_assembly(struct writer *w, const char *name, uint32_t major_version);
/* Later methods and fields belong to the type. Both return the row. */
uint32_t writer_type(struct writer *w, const char *space, const char *name, uint32_t enclosing);
uint32_t writer_method(struct writer *w, const char *name, struct bytes signature, uint32_t rva);
void writer_start_pdb(struct writer *w, uint8_t id);

/* Each gives the finished bytes, for the caller to release, and empties the writer. */
struct buffer writer_metadata(struct writer *w);
struct buffer writer_pe(struct writer *w);

void write_compressed(struct buffer *out, uint32_t value);
