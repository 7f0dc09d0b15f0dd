#include "base/net/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

void url_add_path(struct buffer *url, const char *path)
{
    for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
        if (*c == '/' || *c == '\\')
            buffer_u8(url, '/');
        else if (isalnum(*c) || strchr("-._~", *c))
            buffer_u8(url, *c);
        else
            buffer_printf(url, "%%%02X", *c);
    }
}

/* A password that was pasted in may hold any character but a slash. */
struct bytes url_host(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end)
        return (struct bytes){(const uint8_t *)url, 0};
    const char *start = scheme_end + 3, *at = memrchr(start, '@', strcspn(start, "/"));
    start = at ? at + 1 : start;
    return (struct bytes){(const uint8_t *)start, strcspn(start, "/?#")};
}

bool url_host_is_loopback(struct bytes host)
{
    char name[32];
    uint8_t address[4];
    snprintf(name, sizeof name, "%.*s", (int)host.size, (const char *)host.data);
    if (strncmp(name, "[::1]", 5) == 0)
        return true;
    name[strcspn(name, ":")] = 0;
    return strcasecmp(name, "localhost") == 0 ||
           (inet_pton(AF_INET, name, address) == 1 && address[0] == 127);
}

bool url_is_secure(const char *url)
{
    return strncasecmp(url, "https://", 8) == 0 ||
           (strncasecmp(url, "http://", 7) == 0 && url_host_is_loopback(url_host(url)));
}

static bool is_secret(const char *parameter)
{
    static const char *const names[] = {"auth", "jwt", "pat", "pass", "pwd", "sig"};
    static const char *const endings[] = {"token",    "key",       "secret",
                                          "password", "signature", "credential"};
    size_t length = strcspn(parameter, "=&;#");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (length == strlen(names[i]) && strncasecmp(parameter, names[i], length) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t tail = strlen(endings[i]);
        if (length >= tail && strncasecmp(parameter + length - tail, endings[i], tail) == 0)
            return true;
    }
    return false;
}

const char *url_without_credentials(const char *url, struct arena *arena)
{
    struct buffer kept = {0};
    const char *scheme_end = strstr(url, "://"), *rest = (const char *)url_host(url).data;
    buffer_add(&kept, url, scheme_end ? (size_t)(scheme_end + 3 - url) : 0);
    size_t size = strcspn(rest, "?#");
    buffer_add(&kept, rest, size);

    bool is_first = true;
    for (rest += size; *rest && *rest != '#'; rest += 1 + size) {
        size = strcspn(rest + 1, "&;#");
        if (is_secret(rest + 1))
            continue;
        buffer_u8(&kept, is_first ? '?' : (uint8_t)*rest);
        buffer_add(&kept, rest + 1, size);
        is_first = false;
    }
    buffer_text(&kept, rest);
    const char *result = arena_strdup(arena, buffer_cstring(&kept));
    buffer_deinit(&kept);
    return result;
}

/* Appends a path that is percent-encoded already, as a single segment. */
static void add_as_segment(struct buffer *url, const char *path, const char *end)
{
    for (; path < end; path++)
        buffer_printf(url, *path == '/' ? "%%2F" : "%c", *path);
}

const char *url_in_gitlab_api(const char *url, struct arena *arena)
{
    static const char marker[] = "/-/raw/";
    struct bytes host = url_host(url);
    const char *project = (const char *)host.data + host.size, *end = url + strcspn(url, "?#");
    const char *raw = strstr(project, marker);
    const char *commit = raw ? raw + strlen(marker) : NULL;
    const char *path = commit ? strchr(commit, '/') : NULL;
    if (!host.size || !path || path >= end || raw == project)
        return NULL;

    struct buffer api = {0};
    buffer_printf(&api, "%.*s/api/v4/projects/", (int)(project - url), url);
    add_as_segment(&api, project + 1, raw);
    buffer_text(&api, "/repository/files/");
    add_as_segment(&api, path + 1, end);
    buffer_printf(&api, "/raw?ref=%.*s", (int)(path - commit), commit);
    const char *result = arena_strdup(arena, buffer_cstring(&api));
    buffer_deinit(&api);
    return result;
}
