/* refusal.h: recognises a server's answer that is not the file, and says why it may have come.
 *
 * Hosts refuse a private file in different ways. GitHub answers 404, Azure DevOps sends its sign-in
 * page with 203, and GitLab and most single sign-on proxies redirect to one that comes with 200. */
#pragma once

#include "base/net/http.h"

/* Whether these are the contents of a web page, while `path` does not name one. */
bool refusal_is_web_page(const char *path, struct bytes contents);
/* Whether the response holds a page for people, in place of the file at `path`. */
bool refusal_is_sign_in(const struct http_response *response, const char *path);

/* Always false. Describes such a page or a status other than 200, and how to give a token. */
bool refusal_fail(const struct http_response *response, const char *path, struct error *err);
