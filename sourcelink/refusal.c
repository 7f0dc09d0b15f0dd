#include "sourcelink/refusal.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

enum { HTTP_OK = 200, HTTP_NON_AUTHORITATIVE = 203 };

/* The templates that compilers give lines in. */
static bool names_markup(const char *path)
{
    static const char *const extensions[] = {".html",  ".htm",  ".cshtml", ".vbhtml",
                                             ".razor", ".aspx", ".ascx",   ".tt"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return true;
    return false;
}

/* Whether the text starts so, in any letter case, after a byte order mark and white space. */
static bool opens_with(struct bytes text, const char *opening)
{
    size_t pos = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (pos < text.size && isspace(text.data[pos]))
        pos++;
    return text.size - pos >= strlen(opening) &&
           strncasecmp((const char *)text.data + pos, opening, strlen(opening)) == 0;
}

bool refusal_is_web_page(const char *path, struct bytes contents)
{
    static const char *const openings[] = {"<!doctype html", "<html>", "<html ", "<head>", "<!--"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (opens_with(contents, openings[i]))
            return !names_markup(path);
    return false;
}

/* The content type alone is not enough: some servers call every unknown file HTML. */
bool refusal_is_sign_in(const struct http_response *response, const char *path)
{
    const char *type = http_header(response, "Content-Type");
    struct bytes body = buffer_bytes(&response->body);
    bool is_html = type && (strcasestr(type, "text/html") || strcasestr(type, "application/xhtml"));
    if (response->status != HTTP_OK && response->status != HTTP_NON_AUTHORITATIVE)
        return false;
    return refusal_is_web_page(path, body) ||
           (is_html &&
            (response->was_redirected || (opens_with(body, "<") && !names_markup(path))));
}

/* The token is the business of the host that was asked, wherever its sign-in page is. */
static bool fail_sign_in(const struct http_response *response, struct error *err)
{
    const char *host = response->first_host;
    const char *status = response->status == HTTP_OK ? "" : " (HTTP 203)";
    if (response->first_had_token)
        return fail(err, ERR_IO,
                    "%s sent a sign-in page or another web page%s in place of the file, so it "
                    "refused its token from AOTSYM_TOKENS",
                    host, status);
    return fail(err, ERR_IO,
                "%s sent a sign-in page or another web page%s in place of the file; if it is "
                "private, set AOTSYM_TOKENS=%s=TOKEN",
                host, status, host);
}

bool refusal_fail(const struct http_response *response, const char *path, struct error *err)
{
    long status = response->status;
    if (status == HTTP_NON_AUTHORITATIVE || refusal_is_sign_in(response, path))
        return fail_sign_in(response, err);

    bool may_be_private = status == 401 || status == 403 || status == 404;
    if (may_be_private && !response->had_token && !text_equal(response->host, response->first_host))
        return fail(err, ERR_IO,
                    "HTTP %ld from %s, where %s redirects%s; if it is private, AOTSYM_TOKENS needs "
                    "a valid token for one of them",
                    status, response->host, response->first_host,
                    response->first_had_token ? " in spite of its token" : "");
    if (status == 404 && !response->had_token)
        return fail(err, ERR_IO,
                    "HTTP 404; it is not there, or is private and needs AOTSYM_TOKENS=%s=TOKEN",
                    response->host);
    if (may_be_private && !response->had_token)
        return fail(err, ERR_IO, "HTTP %ld; if it is private, set AOTSYM_TOKENS=%s=TOKEN", status,
                    response->host);
    return fail(err, ERR_IO, "HTTP %ld from %s%s", status, response->host,
                response->had_token ? ", with its token" : "");
}
