/* http.h: GET and POST through libcurl, which is loaded when a client is opened.
 *
 * A client keeps its connections, and belongs to one thread at a time. It uses the proxies in
 * $https_proxy, $http_proxy and $no_proxy, and the certificates in $SSL_CERT_FILE if that is set.
 * A body arrives in memory, where it can be checked before `staged_save` makes a file of it. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

struct http;

enum { HTTP_DEFAULT_SECONDS = 60, HTTP_DEFAULT_SIZE_LIMIT = 64 << 20 };

struct http_request {
    const char *url;
    /* "Name: value" each, ending with NULL; or NULL. They do not follow a redirect to another host.
     */
    const char *const *headers;
    bool is_post; /* a POST is never redirected: its 3xx is the response */
    struct bytes body;

    /* Without this, only https is allowed, and http to a loopback address. Set it only for a URL
     * that the user gave, never for one that was read from a file. */
    bool allows_plain_http;
    bool uses_tokens;  /* sends each host its entry in $AOTSYM_TOKENS */
    unsigned seconds;  /* for all of it, with redirects; zero for the default */
    size_t size_limit; /* of the response's body; zero for the default */
};

/* Safe to deinit while zeroed, and may be used for one request after another. */
struct http_response {
    long status;
    struct buffer body;
    struct buffer headers; /* each "name\0value\0" */
    const char *host;      /* that answered, with its port if the URL has one */
    bool had_token;
    struct arena arena;
};

/* Fails with ERR_UNSUPPORTED where libcurl is not installed. Open clients before starting threads.
 */
bool http_open(struct http **out, struct error *err);
/* Takes NULL too. */
void http_close(struct http *http);

/* True once a whole response has arrived, whatever its status. Fails with ERR_IO when the server
 * cannot be reached or takes too long, and with ERR_UNSUPPORTED for a URL that is not allowed or a
 * body that is too large. Errors do not name the URL, which may hold a secret. */
bool http_send(struct http *http, const struct http_request *request, struct http_response *out,
               struct error *err);
/* Whether `http_send` would allow the request's URL. Makes no connection. */
bool http_allows(struct http *http, const struct http_request *request, struct error *err);

/* The first header of that name, in any letter case; or NULL. */
const char *http_header(const struct http_response *response, const char *name);
void http_response_deinit(struct http_response *response);
