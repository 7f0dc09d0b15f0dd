#include "base/net/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/net/url.h"
#include "base/text.h"

enum { MOST_REDIRECTS = 10, CONNECT_SECONDS = 15, HEADERS_SIZE_LIMIT = 100 << 10 };

#define CURL_FUNCTIONS(X)                                                                          \
    X(easy_cleanup)                                                                                \
    X(easy_getinfo)                                                                                \
    X(easy_init)                                                                                   \
    X(easy_perform)                                                                                \
    X(easy_reset)                                                                                  \
    X(easy_setopt)                                                                                 \
    X(easy_strerror)                                                                               \
    X(free)                                                                                        \
    X(slist_append)                                                                                \
    X(slist_free_all)                                                                              \
    X(url)                                                                                         \
    X(url_cleanup)                                                                                 \
    X(url_get)                                                                                     \
    X(url_set)

struct http {
    CURL *easy;
#define DECLARE(name) __typeof__ (&curl_##name)(name);
    CURL_FUNCTIONS(DECLARE)
};

/* One of the places that a request is sent to, as libcurl reads its URL. */
struct hop {
    const char *url;
    const char *host; /* with the port, if the URL has one */
    bool is_plain, is_loopback;
};

struct transfer {
    struct http_response *response;
    size_t size_limit;
    bool is_too_large;
};

bool http_open(struct http **out, struct error *err)
{
    struct http *http = memory_zeroed(1, sizeof *http);
    void *library = dlopen("libcurl.so.4", RTLD_LAZY); /* stays loaded */
    bool is_whole = library != NULL;
#define LOAD(name) is_whole = is_whole && (http->name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(LOAD)
    if (!is_whole) {
        free(http);
        *out = NULL;
        return fail(err, ERR_UNSUPPORTED,
                    "the network needs libcurl; install it, in a build for glibc (%s)", dlerror());
    }
    http->easy = http->easy_init();
    if (!http->easy)
        memory_exhausted();
    *out = http;
    return true;
}

void http_close(struct http *http)
{
    if (http)
        http->easy_cleanup(http->easy);
    free(http);
}

static const char *url_part(struct http *http, CURLU *url, CURLUPart part, struct arena *arena)
{
    char *text = NULL;
    http->url_get(url, part, &text, CURLU_NO_DEFAULT_PORT);
    const char *copy = arena_strdup(arena, text ? text : "");
    http->free(text);
    return copy;
}

/* `from` is the hop that redirected here, or NULL. */
static bool plan_hop(struct http *http, const struct http_request *request, const char *text,
                     const struct hop *from, struct arena *arena, struct hop *out,
                     struct error *err)
{
    CURLU *url = http->url();
    bool is_url = http->url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    const char *scheme = url_part(http, url, CURLUPART_SCHEME, arena);
    const char *name = url_part(http, url, CURLUPART_HOST, arena);
    const char *port = url_part(http, url, CURLUPART_PORT, arena);
    *out = (struct hop){url_part(http, url, CURLUPART_URL, arena),
                        arena_printf(arena, "%s%s%s", name, *port ? ":" : "", port),
                        text_equal(scheme, "http"),
                        url_host_is_loopback((struct bytes){(const uint8_t *)name, strlen(name)})};
    http->url_cleanup(url);

    const char *subject = from ? "the server redirects to a URL that" : "the URL";
    if (!is_url)
        return fail(err, ERR_UNSUPPORTED, "%s is malformed", subject);
    if (from && !from->is_loopback && out->is_loopback)
        return fail(err, ERR_UNSUPPORTED, "%s is on this machine", subject);
    bool may_be_plain =
        out->is_loopback || (request->allows_plain_http && (!from || from->is_plain));
    return text_equal(scheme, "https") || (out->is_plain && may_be_plain) ||
           fail(err, ERR_UNSUPPORTED, "%s is not https", subject);
}

bool http_allows(struct http *http, const struct http_request *request, struct error *err)
{
    struct arena arena = {0};
    struct hop hop;
    bool ok = plan_hop(http, request, request->url, NULL, &arena, &hop, err);
    arena_deinit(&arena);
    return ok;
}

/* The variable holds HOST=TOKEN entries, between commas or white space. */
static const char *token_of(const char *host, struct arena *arena)
{
    const char *list = getenv("AOTSYM_TOKENS");
    size_t length = strlen(host);
    char *rest = arena_strdup(arena, list ? list : "");
    for (const char *entry; (entry = strsep(&rest, ", \t\r\n"));)
        if (strncasecmp(entry, host, length) == 0 && entry[length] == '=' && entry[length + 1])
            return entry + length + 1;
    return NULL;
}

bool http_has_token(const char *url)
{
    struct arena arena = {0};
    struct bytes host = url_host(url);
    bool has_token = token_of(arena_strndup(&arena, (const char *)host.data, host.size), &arena);
    arena_deinit(&arena);
    return has_token;
}

static size_t take_body(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    transfer->is_too_large = size > transfer->size_limit - transfer->response->body.size;
    if (transfer->is_too_large)
        return 0;
    buffer_add(&transfer->response->body, data, size);
    return size;
}

static void add_header(struct http_response *response, const char *name, struct bytes value)
{
    struct buffer *headers = &response->headers;
    const char *earlier = http_header(response, name);
    if (!earlier) {
        buffer_string(headers, name);
        buffer_add(headers, value.data, value.size);
        buffer_u8(headers, 0);
        return;
    }
    size_t end = (size_t)((const uint8_t *)earlier - headers->data) + strlen(earlier);
    size_t rest = headers->size - end;
    buffer_extend(headers, 1 + value.size);
    memmove(headers->data + end + 1 + value.size, headers->data + end, rest);
    headers->data[end] = ',';
    memcpy(headers->data + end + 1, value.data, value.size);
}

static size_t take_header(const char *line, size_t one, size_t size, void *context)
{
    (void)one;
    struct http_response *response = ((struct transfer *)context)->response;
    struct buffer *headers = &response->headers;
    const char *end = line + strnlen(line, size), *colon = memchr(line, ':', (size_t)(end - line));
    if (size > 5 && memcmp(line, "HTTP/", 5) == 0) { /* what came before was a proxy's, or a 100 */
        headers->size = 0;
    } else if (colon) {
        const char *value = colon + 1;
        while (value < end && isspace((unsigned char)*value))
            value++;
        while (end > value && isspace((unsigned char)end[-1]))
            end--;
        add_header(response, arena_strndup(&response->arena, line, (size_t)(colon - line)),
                   (struct bytes){(const uint8_t *)value, (size_t)(end - value)});
    }
    return headers->size > HEADERS_SIZE_LIMIT ? 0 : size;
}

#define SET(option, value) http->easy_setopt(http->easy, CURLOPT_##option, value)

static void set_token(struct http *http, const char *token)
{
    if (strchr(token, ':')) {
        SET(USERPWD, token);
    } else {
        SET(HTTPAUTH, CURLAUTH_BEARER);
        SET(XOAUTH2_BEARER, token);
    }
}

static bool send_hop(struct http *http, const struct http_request *request, const struct hop *hop,
                     const struct curl_slist *headers, long milliseconds, struct http_response *out,
                     struct error *err)
{
    char problem[CURL_ERROR_SIZE] = "";
    struct transfer transfer = {out, request->size_limit ? request->size_limit
                                                         : HTTP_DEFAULT_SIZE_LIMIT};
    bool is_private = !hop->is_plain || hop->is_loopback;
    const char *token =
        request->uses_tokens && is_private ? token_of(hop->host, &out->arena) : NULL;
    out->body.size = out->headers.size = 0;
    out->host = hop->host;
    out->had_token = token != NULL;

    http->easy_reset(http->easy);
    SET(URL, hop->url);
    SET(USERAGENT, "aotsym/" AOTSYM_VERSION);
    SET(HTTPHEADER, headers);
    SET(ACCEPT_ENCODING, "");
    SET(NOSIGNAL, 1L);
    SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(TIMEOUT_MS, milliseconds > 0 ? milliseconds : 1L);
    SET(ERRORBUFFER, problem);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, &transfer);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, &transfer);
    if (getenv("SSL_CERT_FILE"))
        SET(CAINFO, getenv("SSL_CERT_FILE"));
    if (hop->is_plain && hop->is_loopback) /* allowed only because it stays on this machine */
        SET(PROXY, "");
    if (token)
        set_token(http, token);
    if (request->is_post) {
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        SET(POSTFIELDS, request->body.size ? (const char *)request->body.data : "");
    }

    CURLcode code = http->easy_perform(http->easy);
    SET(ERRORBUFFER, NULL);
    http->easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &out->status);
    out->was_interrupted = code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR ||
                           code == CURLE_GOT_NOTHING || code == CURLE_PARTIAL_FILE ||
                           code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
    if (transfer.is_too_large)
        return fail(err, ERR_UNSUPPORTED, "%s sends more than the limit of %zu MiB", hop->host,
                    transfer.size_limit >> 20);
    return code == CURLE_OK ||
           fail(err, ERR_IO, "%s: %s", hop->host, *problem ? problem : http->easy_strerror(code));
}

/* Redirects are followed here, so that each is held to the rules and gets its own host's token. */
static bool follow(struct http *http, const struct http_request *request,
                   const struct curl_slist *headers, struct http_response *out, struct error *err)
{
    double deadline =
        clock_seconds() + (double)(request->seconds ? request->seconds : HTTP_DEFAULT_SECONDS);
    struct hop hop;
    if (!plan_hop(http, request, request->url, NULL, &out->arena, &hop, err))
        return false;
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        if (!send_hop(http, request, &hop, headers, (long)(1000 * (deadline - clock_seconds())),
                      out, err))
            return false;
        out->was_redirected = redirects > 0;
        if (!out->was_redirected) {
            out->first_host = out->host;
            out->first_had_token = out->had_token;
        }
        const char *next = NULL;
        http->easy_getinfo(http->easy, CURLINFO_REDIRECT_URL, &next);
        if (!next || request->is_post)
            return true;
        struct hop from = hop;
        if (!plan_hop(http, request, next, &from, &out->arena, &hop, err))
            return false;
    }
    return fail(err, ERR_UNSUPPORTED, "the server redirects more than %d times", MOST_REDIRECTS);
}

bool http_send(struct http *http, const struct http_request *request, struct http_response *out,
               struct error *err)
{
    struct curl_slist *headers = NULL;
    bool ok = true;
    arena_reset(&out->arena);
    out->status = 0;
    out->host = out->first_host = "";
    out->was_interrupted = false;
    for (const char *const *header = request->headers; ok && header && *header; header++) {
        ok = !strpbrk(*header, "\r\n") ||
             fail(err, ERR_UNSUPPORTED, "a request header has a line break");
        headers = http->slist_append(headers, *header);
    }
    ok = ok && follow(http, request, headers, out, err);
    http->slist_free_all(headers);
    return ok;
}

const char *http_header(const struct http_response *response, const char *name)
{
    for (struct cursor c = cursor_at(buffer_bytes(&response->headers), 0); cursor_left(&c);) {
        const char *found = cursor_string(&c), *value = cursor_string(&c);
        if (strcasecmp(found, name) == 0)
            return value;
    }
    return NULL;
}

bool http_retry_after(const struct http_response *response, double *out)
{
    const char *value = http_header(response, "Retry-After");
    struct tm date = {0};
    if (!value)
        return false;
    if (isdigit((unsigned char)*value)) {
        *out = (double)strtoul(value, NULL, 10);
        return true;
    }
    if (!strptime(value, "%a, %d %b %Y %T GMT", &date))
        return false;
    double seconds = difftime(timegm(&date), time(NULL));
    *out = seconds > 0 ? seconds : 0;
    return true;
}

void http_response_deinit(struct http_response *response)
{
    buffer_deinit(&response->body);
    buffer_deinit(&response->headers);
    arena_deinit(&response->arena);
}
