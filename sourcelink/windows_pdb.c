/* The streams are described in microsoft/pdb-rs, docs/pdb. */
#include "sourcelink/windows_pdb.h"

#include <ctype.h>

/* Managed compilers write the first. The linker numbers its streams from 1. */
#define MANAGED_STREAM "sourcelink"
#define NATIVE_STREAM "sourcelink$"

enum {
    DBI_STREAM = 3,
    FIRST_FREE_STREAM = 5,
    DBI_MODULES_SIZE_OFF = 24,
    DBI_MACHINE_OFF = 58,
    DBI_HEADER_SIZE = 64,
    IMAGE_FILE_MACHINE_CEE = 0xc0ee,
    MODULE_STREAM_OFF = 34,
    MODULE_HEADER_SIZE = 64,
    NAMES_SIZE_OFF = 8,
    DEBUG_S_FILECHKSMS = 0xf4,
    GUID_SIZE = 16,
};

bool windows_pdb_open(struct windows_pdb *pdb, struct bytes file, const char *path,
                      struct error *err)
{
    struct msf *msf = &pdb->msf;
    *pdb = (struct windows_pdb){path};
    if (!msf_open(msf, file, err))
        return fail_in(err, path);
    pdb->dbi = msf_read(msf, DBI_STREAM, &msf->arena);
    return named_streams_read(&pdb->named, msf_read(msf, INFORMATION_STREAM, &msf->arena)) ||
           fail(err, ERR_MALFORMED, "%s: the names of its streams are damaged", path);
}

void windows_pdb_close(struct windows_pdb *pdb)
{
    named_streams_deinit(&pdb->named);
    msf_close(&pdb->msf);
}

static struct bytes read_named(const struct windows_pdb *pdb, const char *name, struct arena *arena)
{
    uint32_t stream = named_streams_find(&pdb->named, name);
    return stream ? msf_read(&pdb->msf, stream, arena) : (struct bytes){0};
}

static bool parse_stream(const struct windows_pdb *pdb, const char *name, struct bytes text,
                         struct url_map *out, struct error *err)
{
    return url_map_parse(out, text, REPEATS_ALLOWED, err) || fail_in(err, name) ||
           fail_in(err, pdb->path);
}

/* As PerfView reads them: the managed stream alone, or else the numbered ones up to an empty one.
 */
bool windows_pdb_map(const struct windows_pdb *pdb, struct url_map *out, struct error *err)
{
    struct arena scratch = {0};
    struct bytes managed = read_named(pdb, MANAGED_STREAM, &scratch);
    bool ok = !managed.size || parse_stream(pdb, MANAGED_STREAM, managed, out, err);
    for (unsigned number = 1; ok && !managed.size; number++) {
        arena_reset(&scratch);
        const char *name = arena_printf(&scratch, NATIVE_STREAM "%u", number);
        struct bytes text = read_named(pdb, name, &scratch);
        if (!text.size)
            break;
        ok = parse_stream(pdb, name, text, out, err);
    }
    arena_deinit(&scratch);
    return ok;
}

struct lister {
    const struct windows_pdb *pdb;
    struct sources *out;
    struct bytes names;
    struct intmap seen_names, seen_streams;
    struct arena scratch; /* for one module */
};

/* A managed compiler gives each file a stream: four GUIDs, of which the last is the algorithm's,
 * two sizes, the checksum and perhaps the text. */
static struct checksum managed_checksum(struct lister *l, const char *path)
{
    struct arena scratch = {0};
    char *name = arena_printf(&scratch, "/src/files/%s", path);
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct cursor c = cursor_at(read_named(l->pdb, name, &scratch), (uint64_t)3 * GUID_SIZE);
    struct bytes algorithm = cursor_bytes(&c, GUID_SIZE);
    uint32_t size = cursor_u32(&c);
    cursor_u32(&c);
    struct checksum checksum = checksum_by_guid(algorithm, cursor_bytes(&c, size));
    arena_deinit(&scratch);
    return checksum;
}

static void skip_padding(struct cursor *c, size_t start)
{
    size_t size = (start - c->pos) % 4;
    cursor_take(c, size < cursor_left(c) ? size : cursor_left(c));
}

static bool list_files(struct lister *l, struct cursor c)
{
    static const enum checksum_kind kinds[] = {CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1,
                                               CHECKSUM_SHA256};
    for (size_t start = c.pos; cursor_left(&c); skip_padding(&c, start)) {
        uint32_t name_off = cursor_u32(&c);
        uint8_t size = cursor_u8(&c), kind = cursor_u8(&c);
        struct bytes digest = cursor_bytes(&c, size);
        if (intmap_slot(&l->seen_names, name_off)->number++)
            continue;
        struct cursor name = cursor_at(l->names, name_off);
        const char *path = cursor_string(&name);
        if (name.failed || strlen(path) > LINK_KEY_LIMIT)
            return false;
        if (sources_find(l->out, path))
            continue;
        struct checksum checksum = kind && kind < COUNT_OF(kinds)
                                       ? checksum_make(kinds[kind], digest)
                                       : managed_checksum(l, path);
        sources_add(l->out,
                    (struct source){path, url_map_resolve(&l->out->map, path, &l->out->arena, NULL),
                                    .checksum = checksum});
    }
    return !c.failed;
}

/* A module's stream has its symbols, lines in an old format, and then subsections. */
static bool list_module(struct lister *l, struct cursor header)
{
    cursor_take(&header, MODULE_STREAM_OFF);
    uint16_t stream = cursor_u16(&header);
    uint64_t start = cursor_u32(&header);
    start += cursor_u32(&header);
    uint32_t size = cursor_u32(&header);
    if (!size || intmap_slot(&l->seen_streams, stream)->number++)
        return true;

    arena_reset(&l->scratch);
    struct cursor whole = cursor_at(msf_read(&l->pdb->msf, stream, &l->scratch), start);
    struct cursor c = cursor_sub(&whole, size);
    for (; cursor_left(&c); skip_padding(&c, start)) {
        uint32_t kind = cursor_u32(&c);
        struct cursor contents = cursor_sub(&c, cursor_u32(&c));
        if (kind == DEBUG_S_FILECHKSMS && !list_files(l, contents))
            return false;
    }
    return !c.failed;
}

bool windows_pdb_sources(const struct windows_pdb *pdb, struct sources *out, struct error *err)
{
    struct lister l = {pdb, out};
    struct cursor names = cursor_at(read_named(pdb, "/names", &out->arena), NAMES_SIZE_OFF);
    l.names = cursor_bytes(&names, cursor_u32(&names));

    struct cursor size = cursor_at(pdb->dbi, DBI_MODULES_SIZE_OFF);
    struct cursor rest = cursor_at(pdb->dbi, DBI_HEADER_SIZE);
    struct cursor c = cursor_sub(&rest, cursor_u32(&size));
    bool ok = true;
    for (; ok && cursor_left(&c); skip_padding(&c, 0)) {
        ok = list_module(&l, cursor_sub(&c, MODULE_HEADER_SIZE));
        cursor_string(&c); /* the names of the module and of its library */
        cursor_string(&c);
    }
    intmap_deinit(&l.seen_names);
    intmap_deinit(&l.seen_streams);
    arena_deinit(&l.scratch);
    return (ok && (!c.failed || !pdb->dbi.size)) ||
           fail(err, ERR_MALFORMED, "%s: its list of source files is damaged", pdb->path);
}

static const char *stream_to_fill(const struct windows_pdb *pdb)
{
    struct cursor machine = cursor_at(pdb->dbi, DBI_MACHINE_OFF);
    bool is_managed = named_streams_find(&pdb->named, MANAGED_STREAM) ||
                      cursor_u16(&machine) == IMAGE_FILE_MACHINE_CEE;
    return is_managed ? MANAGED_STREAM : NATIVE_STREAM "1";
}

bool windows_pdb_inject(const struct windows_pdb *pdb, struct bytes map, mode_t mode,
                        bool *was_current, struct error *err)
{
    const struct msf *msf = &pdb->msf;
    const char *name = stream_to_fill(pdb);
    uint32_t stream = named_streams_find(&pdb->named, name);
    bool is_new = !stream;
    if (is_new)
        stream = msf->stream_count;
    else if (stream >= msf->stream_count)
        stream = 0;
    if (stream < FIRST_FREE_STREAM)
        return fail(err, ERR_MALFORMED, "%s: the names of its streams are damaged", pdb->path);
    if (stream >= MSF_STREAM_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "%s: has no room for another stream", pdb->path);

    struct arena scratch = {0};
    struct buffer table = {0};
    struct bytes old = msf_read(msf, stream, &scratch);
    if (is_new)
        named_streams_write_with(&pdb->named, name, stream, &table);
    struct msf_change changes[] = {{stream, map}, {INFORMATION_STREAM, buffer_bytes(&table)}};
    *was_current = old.size == map.size && memcmp(old.data, map.data, map.size) == 0;
    bool ok = *was_current || msf_save(msf, changes, is_new ? 2 : 1, pdb->path, mode, err);
    buffer_deinit(&table);
    arena_deinit(&scratch);
    return ok;
}
