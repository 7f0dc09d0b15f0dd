/* downloads.h: many GET requests, several at a time.
 *
 * libcurl is loaded only once a task asks for something. A host that fails to answer a few times in
 * a row is not asked again, so a thousand files do not each wait for it. */
#pragma once

#include "sourcelink/http.h"

/* One thread's way to the network. */
struct downloader;

/* Calls `task` once for each index below `count`, and returns when all are done. */
typedef void download_task(void *context, size_t index, struct downloader *downloader);
void downloads_run(size_t count, download_task *task, void *context);

/* As `http_send`, with the user's tokens. The response is valid until the next call. */
bool downloader_get(struct downloader *downloader, struct http_request request,
                    struct http_response **out, struct error *err);
/* Always false. Says what a status other than 200 means, and how to give a token. */
bool downloads_fail_status(const struct http_response *response, struct error *err);
