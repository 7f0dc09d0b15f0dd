#include "sourcelink/url_map.h"

#include <strings.h>
#include <wctype.h>

#include "base/net/url.h"
#include "base/text.h"
#include "sourcelink/lenient_json.h"

/* Keeps the length, so that a position in the result is one in the path. Letters of two bytes cover
 * the Latin, Greek and Cyrillic alphabets. */
static void fold(const struct url_map *map, const char *path, size_t size, uint8_t *out)
{
    memcpy(out, path, size);
    for (size_t i = 0; i < size; i++) {
        if (out[i] == '\\') {
            out[i] = '/';
        } else if (out[i] >= 'a' && out[i] <= 'z') {
            out[i] -= 'a' - 'A';
        } else if (out[i] >> 5 == 6 && i + 1 < size && map->letters) {
            wint_t upper = towupper_l((out[i] & 0x1fU) << 6 | (out[i + 1] & 0x3fU), map->letters);
            if (upper >= 0x80 && upper < 0x800) {
                out[i] = (uint8_t)(0xc0 | upper >> 6);
                out[i + 1] = 0x80 | (upper & 0x3f);
            }
        }
    }
}

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static void add(struct url_map *map, const char *key, const char *url)
{
    size_t size = strlen(key);
    key = arena_strdup(&map->arena, key);
    union map_value *slot = strmap_slot(&map->exact, key, size);
    if (slot->pointer)
        return;
    slot->pointer = (void *)url;
    vec_push(&map->links, (struct url_map_link){key, url});

    if (!map->letters && !is_ascii(key))
        map->letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    uint8_t *folded = arena_array(&map->arena, uint8_t, size);
    fold(map, key, size, folded);
    slot = strmap_slot(&map->folded, folded, size);
    slot->pointer = slot->pointer ? slot->pointer : (void *)url;
}

void url_map_add_exact(struct url_map *map, const char *key, const char *url)
{
    add(map, key, arena_strdup(&map->arena, url));
}

/* As in "https://me:ab/cd@host", where a slash in the password hides the rest of it. */
static bool has_bad_port(const char *url)
{
    struct bytes host = url_host(url);
    const char *end = (const char *)host.data + host.size;
    const char *colon = memrchr(host.data, ':', host.size);
    return colon && end[-1] != ']' &&
           (colon + 1 == end || colon + 1 + strspn(colon + 1, "0123456789*") != end);
}

static const char *entry_problem(const char *key, const char *url)
{
    const char *key_star = strchr(key, '*'), *url_star = strchr(url, '*');
    if (!*key || strlen(key) > LINK_KEY_LIMIT)
        return "its path is empty, or longer than 4096 bytes";
    if (key_star && key_star[1])
        return "a path may have one *, at its end";
    if (url_star && strchr(url_star + 1, '*'))
        return "a URL may have one *";
    if (url_star && !key_star)
        return "its URL has a *, so its path must end in one";
    if (!strstr(url, "://"))
        return "its URL must start with https://";
    if (has_bad_port(url))
        return "its URL has a port that is no number, or a password with a slash";
    return strlen(url) > LINK_KEY_LIMIT ? "its URL is longer than 4096 bytes" : NULL;
}

static bool take_entry(struct url_map *map, const char *key, const char *given, struct error *err)
{
    if (!given)
        return fail(err, ERR_MALFORMED, "entry \"%.300s\": its URL must be a string", key);
    const char *url = url_without_credentials(given, &map->arena);
    const char *problem = entry_problem(key, url);
    if (problem)
        return fail(err, ERR_MALFORMED, "entry \"%.300s\": %s", key, problem);
    map->had_credentials |= !text_equal(url, given);
    if (strchr(key, '*') && !strchr(url, '*')) /* as the reference matcher has it */
        url = arena_printf(&map->arena, "%s*", url);
    map->was_tidied |= !text_equal(url, given);
    add(map, key, url);
    return true;
}

bool url_map_take(struct url_map *map, json_t *root, struct error *err)
{
    const char *key;
    json_t *value, *documents = NULL;
    json_object_foreach(root, key, value)
    {
        documents = strcasecmp(key, "documents") == 0 ? value : documents;
    }
    if (!json_is_object(documents))
        return fail(err, ERR_MALFORMED,
                    "has no object named \"documents\"; a map reads {\"documents\": "
                    "{\"/src/*\": \"https://host/commit/*\"}}");
    map->was_tidied |= documents != json_object_get(root, "documents");
    json_object_foreach(documents, key, value)
    {
        if (!take_entry(map, key, json_string_value(value), err))
            return false;
    }
    return true;
}

bool link_json_fits(struct bytes text, struct error *err)
{
    enum { VALUE_LIMIT = 4000000 };
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    return count <= VALUE_LIMIT ||
           fail(err, ERR_UNSUPPORTED, "has more than the limit of 4,000,000 values");
}

bool url_map_parse(struct url_map *map, struct bytes text, enum link_repeats repeats,
                   struct error *err)
{
    if (text.size > URL_MAP_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "is larger than the limit of 64 MiB for a map");
    struct buffer tidy = {0};
    json_t *root = NULL;
    json_error_t problem;
    bool ok = lenient_json_tidy(text, &tidy, err) && link_json_fits(buffer_bytes(&tidy), err);
    if (ok) {
        root = json_loads(buffer_cstring(&tidy),
                          repeats == REPEATS_REFUSED ? JSON_REJECT_DUPLICATES : 0, &problem);
        ok = root ? url_map_take(map, root, err)
                  : fail(err, ERR_MALFORMED, "line %d: %s%s", problem.line, problem.text,
                         json_error_code(&problem) == json_error_invalid_utf8
                             ? "; save the map as UTF-8"
                             : "");
    }
    map->was_tidied |=
        ok && (tidy.size != text.size || memcmp(tidy.data, text.data, text.size) != 0);
    json_decref(root);
    buffer_deinit(&tidy);
    return ok;
}

void url_map_deinit(struct url_map *map)
{
    vec_deinit(&map->links);
    strmap_deinit(&map->exact);
    strmap_deinit(&map->folded);
    if (map->letters)
        freelocale(map->letters);
    arena_deinit(&map->arena);
    *map = (struct url_map){0};
}

static const char *fill_in(const char *pattern, const char *rest, struct arena *arena)
{
    const char *star = strchr(pattern, '*');
    struct buffer url = {0};
    buffer_add(&url, pattern, (size_t)(star - pattern));
    url_add_path(&url, rest);
    buffer_text(&url, star + 1);
    const char *result = arena_strdup(arena, buffer_cstring(&url));
    buffer_deinit(&url);
    return result;
}

const char *url_map_resolve(const struct url_map *map, const char *path, struct arena *arena,
                            size_t *matched)
{
    uint8_t key[LINK_KEY_LIMIT + 1];
    size_t size = strlen(path);
    if (!map->links.count || size > LINK_KEY_LIMIT || strchr(path, '*'))
        return NULL;
    fold(map, path, size, key);
    const char *url = strmap_get(&map->exact, path, size).pointer;
    url = url ? url : strmap_get(&map->folded, key, size).pointer;
    for (size_t prefix = size + 1; !url && prefix-- > 0;) {
        key[prefix] = '*';
        const char *pattern = strmap_get(&map->folded, key, prefix + 1).pointer;
        url = pattern ? fill_in(pattern, path + prefix, arena) : NULL;
        size = prefix;
    }
    if (matched)
        *matched = size;
    return url;
}

static int add_text(const char *text, size_t size, void *out)
{
    buffer_add(out, text, size);
    return 0;
}

void link_json_write(json_t *root, size_t flags, struct buffer *out)
{
    if (json_dump_callback(root, add_text, out, flags) != 0)
        memory_exhausted();
    json_decref(root);
}

void url_map_write(const struct url_map *map, size_t flags, struct buffer *out)
{
    json_t *documents = json_object();
    vec_each (link, &map->links)
        json_object_set_new(documents, link->key, json_string(link->url));
    link_json_write(json_pack("{so}", "documents", documents), flags, out);
}
