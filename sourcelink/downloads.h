/* downloads.h: many GET requests, several at a time.
 *
 * libcurl is loaded only once a task asks for something. A request that fails for a passing reason
 * is repeated after a pause. A host that fails a few files in a row, or that keeps up a rate limit,
 * is not asked again, so a thousand files do not each wait for it. */
#pragma once

#include "base/net/http.h"

/* One thread's way to the network. */
struct downloader;

/* Calls `task` once for each index below `count`, and returns when all are done. */
typedef void download_task(void *context, size_t index, struct downloader *downloader);
void downloads_run(size_t count, download_task *task, void *context);

/* As `http_send`, with the user's tokens. It also fails for a rate limit, and for a server error
 * that further tries did not end. The response is valid until the next call. */
bool downloader_get(struct downloader *downloader, struct http_request request,
                    struct http_response **out, struct error *err);
/* Whether the last `downloader_get` failed for its host's rate limit. The error's text is then the
 * same for every request to that host. */
bool downloader_is_rate_limited(const struct downloader *downloader);
