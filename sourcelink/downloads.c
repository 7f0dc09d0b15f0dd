#include "sourcelink/downloads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/net/url.h"
#include "base/text.h"

/* The threads wait for the network, so the number of cores does not matter. */
enum { THREAD_COUNT = 8 };

enum { TRIES_PER_REQUEST = 3, FAILURES_IN_A_ROW = 3, LONGEST_PAUSE_SECONDS = 10 };
#define FIRST_PAUSE_SECONDS 0.25

/* Guarded by the lock of `struct downloads`. */
struct host {
    unsigned failures; /* requests in a row that failed on their last try */
    bool is_given_up, is_rate_limited;
    struct error reason; /* for giving it up */

    /* After a rate limit, one request at a time waits for this moment and tries the host. */
    double paused_until; /* 0 when there is no pause */
    pthread_mutex_t probe;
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
    bool is_rate_limited;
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
        pthread_mutex_init(&host->probe, NULL);
    }
    return host;
}

static void sleep_until(double moment)
{
    for (double left; (left = moment - clock_seconds()) > 0;) {
        time_t whole = (time_t)left;
        nanosleep(&(struct timespec){whole, (long)((left - (double)whole) * 1e9)}, NULL);
    }
}

/* The statuses that Microsoft's symbol client tries again too. */
static bool is_passing_failure(long status)
{
    return status == 408 || status == 500 || status == 502 || status == 503 || status == 504;
}

/* GitHub also answers 403 when a limit is reached, and marks that with one of two headers. */
static bool is_rate_limit(const struct http_response *response)
{
    const char *remaining = http_header(response, "X-RateLimit-Remaining");
    return response->status == 429 ||
           (response->status == 403 &&
            (http_header(response, "Retry-After") || (remaining && text_equal(remaining, "0"))));
}

/* One request's way through its tries. */
struct attempt {
    struct downloader *downloader;
    struct host *host;
    unsigned number; /* from 1 */
    bool is_probe;   /* it is the first to the host after a pause, and goes alone */
    double retry_at; /* 0 if there is no further try */
};

/* These three run under the lock. */

static void note_rate_limit(struct attempt *attempt, const struct http_response *response)
{
    struct host *host = attempt->host;
    double seconds;
    bool is_timed = http_retry_after(response, &seconds);
    if (is_timed && seconds <= LONGEST_PAUSE_SECONDS && !attempt->is_probe &&
        attempt->number < TRIES_PER_REQUEST) {
        attempt->retry_at = host->paused_until = clock_seconds() + seconds;
    } else if (!host->is_given_up) {
        char when[40] = "later";
        if (is_timed)
            snprintf(when, sizeof when, "in %.0f s", seconds);
        host->is_given_up = host->is_rate_limited = true;
        error_set(&host->reason, ERR_IO, "%s has a rate limit (HTTP %ld); try again %s%s",
                  response->host, response->status, when,
                  response->had_token ? "" : ", or give it a token in AOTSYM_TOKENS");
    }
}

static void note_failure(struct attempt *attempt, bool may_pass, const struct error *reason)
{
    struct host *host = attempt->host;
    double seconds;
    if (!http_retry_after(&attempt->downloader->response, &seconds))
        seconds = FIRST_PAUSE_SECONDS * attempt->number * attempt->number;
    if (may_pass && seconds <= LONGEST_PAUSE_SECONDS && attempt->number < TRIES_PER_REQUEST) {
        attempt->retry_at = clock_seconds() + seconds;
    } else if (++host->failures >= FAILURES_IN_A_ROW && !host->is_given_up) {
        host->is_given_up = true;
        error_set(&host->reason, ERR_IO, "not asked for, since its host keeps failing: %s",
                  reason->text);
    }
}

static bool may_ask(struct attempt *attempt, struct error *err)
{
    if (!attempt->host->is_given_up)
        return true;
    *err = attempt->host->reason;
    attempt->downloader->is_rate_limited = attempt->host->is_rate_limited;
    return false;
}

/* Waits out the host's pause, if it has one. A probe keeps the host's `probe` locked. */
static bool wait_for_turn(struct attempt *attempt, struct error *err)
{
    struct downloader *downloader = attempt->downloader;
    struct host *host = attempt->host;
    pthread_mutex_lock(&host->probe);
    pthread_mutex_lock(&downloader->all->lock);
    bool ok = may_ask(attempt, err) && (downloader->http || http_open(&downloader->http, err));
    double paused_until = ok ? host->paused_until : 0;
    pthread_mutex_unlock(&downloader->all->lock);

    attempt->is_probe = paused_until > 0;
    if (attempt->is_probe)
        sleep_until(paused_until);
    else
        pthread_mutex_unlock(&host->probe);
    return ok;
}

static bool try_once(struct attempt *attempt, const struct http_request *request, struct error *err)
{
    struct downloader *downloader = attempt->downloader;
    struct http_response *response = &downloader->response;
    struct host *host = attempt->host;
    if (!wait_for_turn(attempt, err))
        return false;
    bool ok = http_send(downloader->http, request, response, err);

    pthread_mutex_lock(&downloader->all->lock);
    if (attempt->is_probe)
        host->paused_until = 0;
    if (ok && is_rate_limit(response)) {
        note_rate_limit(attempt, response);
        ok = may_ask(attempt, err);
    } else if (ok && is_passing_failure(response->status)) {
        ok = fail(err, ERR_IO, "HTTP %ld from %s", response->status, response->host);
        note_failure(attempt, true, err);
    } else if (ok) {
        host->failures = 0;
    } else if (err->kind == ERR_IO) {
        note_failure(attempt, response->was_interrupted, err);
    }
    pthread_mutex_unlock(&downloader->all->lock);
    if (attempt->is_probe)
        pthread_mutex_unlock(&host->probe);
    return ok;
}

bool downloader_get(struct downloader *downloader, struct http_request request,
                    struct http_response **out, struct error *err)
{
    pthread_mutex_lock(&downloader->all->lock);
    struct host *host = host_of(downloader->all, request.url);
    pthread_mutex_unlock(&downloader->all->lock);

    request.uses_tokens = true;
    *out = &downloader->response;
    for (unsigned number = 1;; number++) {
        struct attempt attempt = {downloader, host, number};
        downloader->is_rate_limited = false;
        bool ok = try_once(&attempt, &request, err);
        if (attempt.retry_at == 0)
            return ok;
        sleep_until(attempt.retry_at);
    }
}

bool downloader_is_rate_limited(const struct downloader *downloader)
{
    return downloader->is_rate_limited;
}
