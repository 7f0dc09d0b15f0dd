#include "sourcelink/portable_pdb.h"

/* CC110556-A091-4D38-9FEC-25AB9A351A6A */
static const uint8_t SourceLink[ECMA_GUID_SIZE] = {0x56, 0x05, 0x11, 0xcc, 0x91, 0xa0, 0x38, 0x4d,
                                                   0x9f, 0xec, 0x25, 0xab, 0x9a, 0x35, 0x1a, 0x6a};
/* 0E8A571B-6926-466E-B4AD-8AB04611F5FE */
static const uint8_t EmbeddedSource[ECMA_GUID_SIZE] = {
    0x1b, 0x57, 0x8a, 0x0e, 0x26, 0x69, 0x6e, 0x46, 0xb4, 0xad, 0x8a, 0xb0, 0x46, 0x11, 0xf5, 0xfe};

static struct bytes all_of(struct cursor c)
{
    return cursor_bytes(&c, cursor_left(&c));
}

static struct source read_document(struct pdb *pdb, uint32_t row)
{
    struct source source = {pdb_document(pdb, row)};
    source.checksum = checksum_by_guid(ecma_guid(&pdb->ecma, Document_HashAlgorithm, row),
                                       all_of(ecma_blob(&pdb->ecma, Document_Hash, row)));

    /* The size after inflating, or zero for plain bytes. Negative numbers are reserved. */
    struct cursor text = pdb_custom(pdb, token_make(TABLE_Document, row), EmbeddedSource);
    uint32_t format = cursor_u32(&text);
    if (!text.failed && format <= INT32_MAX) {
        source.is_embedded = true;
        source.is_deflated = format != 0;
        source.embedded = all_of(text);
        source.inflated_size = format ? format : (uint32_t)source.embedded.size;
    }
    return source;
}

bool portable_pdb_sources(struct pdb *pdb, struct sources *out, struct error *err)
{
    struct bytes map = all_of(pdb_custom(pdb, token_make(TABLE_Module, 1), SourceLink));
    bool ok = !map.size || url_map_parse(&out->map, map, REPEATS_ALLOWED, err);
    if (!ok) {
        url_map_deinit(&out->map);
        error_name_file(err, "its Source Link map");
    }
    for (uint32_t row = 1; row <= ecma_row_count(&pdb->ecma, TABLE_Document); row++) {
        struct source source = read_document(pdb, row);
        source.url = url_map_resolve(&out->map, source.path, &out->arena, NULL);
        sources_add(out, source);
    }
    return ok || fail_in(err, pdb->path);
}
