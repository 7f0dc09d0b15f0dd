#include "sourcelink/downloads.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "base/memory.h"
#include "sourcelink/url.h"

/* The threads wait for the network, so the number of cores does not matter. */
enum { THREAD_COUNT = 8, FAILURES_IN_A_ROW = 3 };

struct host {
    unsigned failures;
    struct error last;
};

struct downloads {
    download_task *task;
    void *context;
    size_t count;
    atomic_size_t next;

    pthread_mutex_t lock; /* for what follows, and for starting libcurl */
    struct strmap hosts;
    struct arena arena;
};

struct downloader {
    struct downloads *all;
    struct http *http;
    struct http_response response;
};

static void *work(void *argument)
{
    struct downloader downloader = {argument};
    struct downloads *all = argument;
    for (size_t index; (index = all->next++) < all->count;)
        all->task(all->context, index, &downloader);
    http_response_deinit(&downloader.response);
    http_close(downloader.http);
    return NULL;
}

void downloads_run(size_t count, download_task *task, void *context)
{
    struct downloads all = {task, context, count, 0, PTHREAD_MUTEX_INITIALIZER};
    pthread_t threads[THREAD_COUNT - 1];
    size_t started = 0;
    while (started < COUNT_OF(threads) && started + 1 < count &&
           pthread_create(&threads[started], NULL, work, &all) == 0)
        started++;
    work(&all);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    strmap_deinit(&all.hosts);
    arena_deinit(&all.arena);
}

static struct host *host_of(struct downloads *all, const char *url)
{
    struct bytes name = url_host(url);
    struct host *host = strmap_get(&all->hosts, name.data, name.size).pointer;
    if (!host) {
        const char *key = arena_strndup(&all->arena, (const char *)name.data, name.size);
        host = strmap_slot(&all->hosts, key, name.size)->pointer =
            arena_new(&all->arena, struct host);
    }
    return host;
}

bool downloader_get(struct downloader *downloader, struct http_request request,
                    struct http_response **out, struct error *err)
{
    struct downloads *all = downloader->all;
    pthread_mutex_lock(&all->lock);
    struct host *host = host_of(all, request.url);
    bool may_ask = host->failures < FAILURES_IN_A_ROW
                       ? downloader->http || http_open(&downloader->http, err)
                       : fail(err, ERR_IO, "%s", host->last.text);
    pthread_mutex_unlock(&all->lock);
    if (!may_ask)
        return false;

    request.uses_tokens = true;
    *out = &downloader->response;
    bool ok = http_send(downloader->http, &request, *out, err);

    pthread_mutex_lock(&all->lock);
    if (ok) {
        host->failures = 0;
    } else if (err->kind == ERR_IO) {
        host->failures++;
        host->last = *err;
    }
    pthread_mutex_unlock(&all->lock);
    return ok;
}

/* GitHub hides a private file behind 404, and Azure DevOps sends its sign-in page with 203. */
bool downloads_fail_status(const struct http_response *response, struct error *err)
{
    long status = response->status;
    bool may_be_private = status == 203 || status == 401 || status == 403 || status == 404;
    if (may_be_private && !response->had_token)
        return fail(err, ERR_IO, "HTTP %ld; if it is private, set AOTSYM_TOKENS=%s=TOKEN", status,
                    response->host);
    return fail(err, ERR_IO, "HTTP %ld from %s%s", status, response->host,
                response->had_token ? ", with its token" : "");
}
