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
    /* "Name: value" each, ending with NULL; or NULL. They follow every redirect, so those of a GET
     * must hold no secret. */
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
    bool was_redirected;
    const char *first_host; /* the request's own, before any redirect */
    bool first_had_token;
    bool was_interrupted; /* the request failed because its connection broke */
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

/* Whether $AOTSYM_TOKENS has an entry for the URL's host. */
bool http_has_token(const char *url);

/* The header of that name, in any letter case; or NULL. The values of a repeated header are joined
 * with commas (RFC 9110, section 5.3). */
const char *http_header(const struct http_response *response, const char *name);
/* The seconds that Retry-After asks for, as a number or a date. False if it is absent or bad. */
bool http_retry_after(const struct http_response *response, double *out);
void http_response_deinit(struct http_response *response);
