#include "sourcelink/symbol_servers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/net/url.h"
#include "base/text.h"
#include "metadata/pdb.h"
#include "sourcelink/cache.h"
#include "sourcelink/checksum.h"
#include "sourcelink/downloads.h"
#include "sourcelink/refusal.h"

enum { DEFAULT_SECONDS = 120 };

/* An assembly, and what became of the search for its PDB. */
struct search {
    const char *assembly;
    const char *name;   /* of the PDB; NULL if none is wanted */
    const char *sought; /* the name that the compiler looks for */
    const char *beside; /* the PDB, if the assembly has it under another name than that */
    const char *guid;
    uint8_t id[PDB_ID_SIZE];
    struct checksum checksum;

    const char *substitute;
    const char **problems; /* one for each server, and one for this machine; mostly NULL */
    struct arena arena;
};

struct job {
    const struct symbol_request *request;
    const char *cache;
    struct search *searches;
};

static const char *guid_text(const uint8_t id[PDB_ID_SIZE], struct arena *arena)
{
    struct cursor c = cursor_at((struct bytes){id, PDB_ID_SIZE}, 0);
    uint32_t first = cursor_u32(&c);
    uint16_t second = cursor_u16(&c), third = cursor_u16(&c);
    return arena_printf(arena, "%08x%04x%04x%016" PRIx64, first, second, third,
                        __builtin_bswap64(cursor_u64(&c)));
}

/* The compiler takes the file name from the path that the assembly records. On Linux, that is all
 * of a Windows path. */
static void note_wanted(struct search *s, const struct pe_pdb *entry, const char *own_pdb)
{
    const char *sought = path_file_name(entry->path);
    if (!text_ends_with(sought, ".pdb") || (own_pdb && text_equal(path_file_name(own_pdb), sought)))
        return;
    s->name = path_file_name(cache_safe_path(sought, &s->arena));
    s->sought = arena_strdup(&s->arena, sought);
    s->beside = own_pdb ? realpath(own_pdb, arena_array(&s->arena, char, PATH_MAX)) : NULL;
    s->guid = guid_text(entry->id, &s->arena);
    s->checksum = checksum_make(CHECKSUM_SHA256, entry->sha256);
    memcpy(s->id, entry->id, PDB_ID_SIZE);
}

/* What cannot be read is left for the compiler to complain about. */
static void identify(struct search *s)
{
    struct mapping file;
    struct pe pe;
    struct pe_pdb entry;
    struct pdb own = {0};
    struct error ignored;
    if (mapping_open(&file, s->assembly, &ignored) && pe_open(&pe, file.bytes, &ignored) &&
        pe_find_pdb(&pe, &entry, &ignored) && entry.path && !entry.deflated.size)
        note_wanted(s, &entry,
                    pdb_open(&own, &pe, s->assembly, &s->arena, &ignored) ? own.path : NULL);
    pdb_close(&own);
    mapping_close(&file);
}

/* The checksum is of the file with its id zeroed. */
static bool is_wanted(const struct search *s, struct bytes contents)
{
    struct ecma ecma;
    struct error ignored;
    if (!ecma_open(&ecma, contents, &ignored) || !ecma.pdb_id.size ||
        memcmp(ecma.pdb_id.data, s->id, PDB_ID_SIZE) != 0)
        return false;
    struct buffer blanked = {0};
    memcpy(buffer_extend(&blanked, contents.size), contents.data, contents.size);
    memset(blanked.data + (ecma.pdb_id.data - contents.data), 0, PDB_ID_SIZE);
    bool matches = checksum_matches(&s->checksum, buffer_bytes(&blanked));
    buffer_deinit(&blanked);
    return matches;
}

static bool is_cached(const struct search *s, const char *path)
{
    struct mapping file;
    struct error ignored;
    bool found = mapping_open(&file, path, &ignored) && is_wanted(s, file.bytes);
    mapping_close(&file);
    return found;
}

static const char *url_of(struct search *s, const char *server)
{
    char *name = arena_strdup(&s->arena, s->name);
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct buffer url = {0};
    buffer_printf(&url, "%s%s", server, text_ends_with(server, "/") ? "" : "/");
    url_add_path(&url, arena_printf(&s->arena, "%s/%sFFFFFFFF/%s", name, s->guid, name));
    const char *result = arena_strdup(&s->arena, buffer_cstring(&url));
    buffer_deinit(&url);
    return result;
}

/* Not having the file is no failure, and leaves `out` empty. */
static bool ask(const struct job *job, struct search *s, const char *server,
                struct downloader *downloader, struct bytes *out, struct error *err)
{
    /* nuget.org serves only those who name the checksum. */
    const char *headers[] = {s->checksum.kind ? arena_printf(&s->arena, "SymbolChecksum: SHA256:%s",
                                                             checksum_hex(&s->checksum, &s->arena))
                                              : NULL,
                             NULL};
    unsigned seconds = job->request->seconds;
    struct http_request request = {url_of(s, server), headers, .allows_plain_http = true,
                                   .seconds = seconds ? seconds : DEFAULT_SECONDS,
                                   .size_limit = PDB_SIZE_LIMIT};
    struct http_response *response;
    if (!downloader_get(downloader, request, &response, err))
        return false;
    if (response->status == 404 || (response->status == 403 && !s->checksum.kind))
        return true;
    bool has_pdb = response->status == 200 && is_wanted(s, buffer_bytes(&response->body));
    if (!has_pdb && (response->status != 200 || refusal_is_sign_in(response, s->name)))
        return refusal_fail(response, s->name, err);
    if (!has_pdb)
        return fail(err, ERR_MISMATCH, "sent a %s that does not belong to its assembly", s->name);
    *out = buffer_bytes(&response->body);
    return true;
}

/* One that is right already stays, so that its date gives MSBuild no reason to compile again. */
static bool make_link(const char *target, const char *path, struct error *err)
{
    char old[PATH_MAX];
    ssize_t size = readlink(path, old, sizeof old);
    if (size == (ssize_t)strlen(target) && memcmp(old, target, (size_t)size) == 0)
        return true;
    unlink(path);
    return file_make_folders(path, 0777, err) &&
           (symlink(target, path) == 0 ||
            fail(err, ERR_IO, "%s: cannot be made: %s", path, strerror(errno)));
}

static bool lay_out(const struct job *job, struct search *s, const char *cached, struct error *err)
{
    char target[PATH_MAX];
    const char *path = arena_printf(&s->arena, "%s/%s/%s", job->request->into, s->guid,
                                    path_file_name(s->assembly));
    if (!realpath(s->assembly, target))
        return fail(err, ERR_IO, "%s: %s", s->assembly, strerror(errno));
    if (!make_link(target, path, err) ||
        !make_link(cached, path_beside(&s->arena, path, s->sought), err))
        return false;
    s->substitute = path;
    return true;
}

static void search_pdb(void *context, size_t index, struct downloader *downloader)
{
    const struct job *job = context;
    struct search *s = &job->searches[index];
    size_t server_count = job->request->servers.count;
    s->problems = arena_array(&s->arena, const char *, server_count + 1);
    identify(s);
    if (!s->name)
        return;

    struct error err;
    struct bytes fresh = {0};
    const char *cached =
        s->beside ? s->beside : arena_printf(&s->arena, "%s/%s/%s", job->cache, s->guid, s->name);
    bool was_cached = s->beside || is_cached(s, cached);
    for (size_t i = 0; i < server_count && !was_cached && !fresh.size; i++)
        if (!ask(job, s, job->request->servers.items[i], downloader, &fresh, &err))
            s->problems[i] = arena_strdup(&s->arena, err.text);
    if (!was_cached && !fresh.size)
        return;
    if (!(was_cached || cache_save(cached, fresh, &err)) || !lay_out(job, s, cached, &err))
        s->problems[server_count] = arena_strdup(&s->arena, err.text);
}

/* One warning for each server that failed, however often it did. */
static void gather_warnings(const struct job *job, struct symbol_result *out)
{
    const struct symbol_request *request = job->request;
    for (size_t server = 0; server <= request->servers.count; server++) {
        const char *first = NULL;
        size_t count = 0;
        for (size_t i = 0; i < request->assemblies.count; i++) {
            const char *problem = job->searches[i].problems[server];
            first = first ? first : problem;
            count += problem != NULL;
        }
        if (!count)
            continue;
        const char *culprit =
            server < request->servers.count
                ? url_without_credentials(request->servers.items[server], &out->arena)
                : "saving";
        vec_push(&out->warnings, arena_printf(&out->arena, "%s failed for %zu PDB%s: %s", culprit,
                                              count, count == 1 ? "" : "s", first));
    }
}

bool symbol_servers_fetch(const struct symbol_request *request, struct symbol_result *out,
                          struct error *err)
{
    size_t count = request->assemblies.count;
    *out = (struct symbol_result){0};
    struct job job = {request, .searches = arena_array(&out->arena, struct search, count)};
    if (!cache_folder("symbols", &out->arena, &job.cache, err))
        return false;
    for (size_t i = 0; i < count; i++)
        job.searches[i].assembly = request->assemblies.items[i];
    downloads_run(count, search_pdb, &job);

    gather_warnings(&job, out);
    for (struct search *s = job.searches; s < job.searches + count; s++) {
        out->wanted_count += s->name != NULL;
        out->found_count += s->substitute != NULL;
        vec_push(&out->assemblies,
                 s->substitute ? arena_strdup(&out->arena, s->substitute) : s->assembly);
        arena_deinit(&s->arena);
    }
    return true;
}

void symbol_result_deinit(struct symbol_result *result)
{
    vec_deinit(&result->assemblies);
    vec_deinit(&result->warnings);
    arena_deinit(&result->arena);
}
