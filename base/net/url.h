/* url.h: what is done to a URL as text (RFC 3986), on machines without libcurl too. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Appends a path with its segments percent-encoded, and with slashes for backslashes. */
void url_add_path(struct buffer *url, const char *path);
/* Without its user and password, and without the query parameters that are named like secrets. */
const char *url_without_credentials(const char *url, struct arena *arena);
/* What lies between "://" and the path, without the user; empty if there is nothing. */
struct bytes url_host(const char *url);
/* True if `host` names this machine. A port may follow the name. */
bool url_host_is_loopback(struct bytes host);
/* True if the URL is https, or http to this machine. */
bool url_is_secure(const char *url);
/* The same file's URL in GitLab's API, or NULL unless it reads HOST/PROJECT/-/raw/COMMIT/PATH. */
const char *url_in_gitlab_api(const char *url, struct arena *arena);
