#include "profile/sentry_sender.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/net/http.h"
#include "base/text.h"
#include "profile/gzip.h"

enum { REQUEST_SECONDS = 15, DEFAULT_LIMIT_SECONDS = 60, HTTP_TOO_MANY_REQUESTS = 429 };

static const char *const chunk_categories[] = {"profile_chunk", "profile_duration", NULL};
static const char *const transaction_categories[] = {"profile", "transaction", NULL};

struct sentry_sender {
    struct arena arena;
    struct http *http;
    struct http_request request;
    const char *headers[4];
    const char *const *categories;
    bool waits_for_room;
    double limited_until; /* the thread's own */

    pthread_t thread;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct buffer queue[SENTRY_QUEUE_LIMIT]; /* the oldest first */
    size_t count;
    bool is_closing;
    struct sentry_tally tally;
};

static bool lists_any(const char *list, size_t length, const char *const *categories)
{
    for (const char *end = list + length; list < end; list += strcspn(list, ";:,") + 1)
        for (const char *const *category = categories; *category; category++)
            if (strcspn(list, ";:,") == strlen(*category) && text_after(list, *category))
                return true;
    return false;
}

double sentry_rate_limit(const char *header, const char *const *categories)
{
    /* SECONDS:CATEGORY;CATEGORY:SCOPE:..., separated by commas. No category means all. */
    double longest = 0;
    for (const char *limit = header; *limit; limit += strspn(limit, ",")) {
        char *after;
        double seconds = strtod(limit, &after);
        const char *list = after + (*after == ':');
        size_t length = strcspn(list, ":,");
        if (!length || lists_any(list, length, categories))
            longest = fmax(longest, seconds);
        limit += strcspn(limit, ",");
    }
    return longest;
}

static double seconds_to_wait(const struct sentry_sender *s, const struct http_response *response)
{
    const char *limits = http_header(response, "X-Sentry-Rate-Limits");
    if (limits) /* which may come with a success too */
        return sentry_rate_limit(limits, s->categories);
    if (response->status != HTTP_TOO_MANY_REQUESTS)
        return 0;
    const char *retry = http_header(response, "Retry-After");
    double seconds = retry ? strtod(retry, NULL) : 0;
    return seconds > 0 ? seconds : DEFAULT_LIMIT_SECONDS;
}

enum outcome { SENT, RATE_LIMITED, REFUSED, UNANSWERED };

static enum outcome outcome_of(struct http_response *response, struct error *err)
{
    if (response->status / 100 == 2)
        return SENT;
    if (response->status == HTTP_TOO_MANY_REQUESTS)
        return RATE_LIMITED;
    const char *reason = http_header(response, "X-Sentry-Error");
    error_set(err, ERR_IO, "%s answered %ld: %.200s", response->host, response->status,
              reason ? reason : buffer_cstring(&response->body));
    return REFUSED;
}

static enum outcome post(struct sentry_sender *s, struct bytes envelope, struct error *err)
{
    if (clock_seconds() < s->limited_until)
        return RATE_LIMITED;
    struct buffer packed = gzip(envelope);
    struct http_response response = {0};
    enum outcome outcome = UNANSWERED;
    bool is_answered = false;
    s->request.body = buffer_bytes(&packed);
    for (int tries = 0; tries < 2 && !is_answered; tries++)
        is_answered = http_send(s->http, &s->request, &response, err);
    if (is_answered) {
        s->limited_until = clock_seconds() + seconds_to_wait(s, &response);
        outcome = outcome_of(&response, err);
    }
    http_response_deinit(&response);
    buffer_deinit(&packed);
    return outcome;
}

static struct buffer take_oldest(struct sentry_sender *s)
{
    struct buffer oldest = s->queue[0];
    memmove(s->queue, s->queue + 1, --s->count * sizeof *s->queue);
    return oldest;
}

static void *send_all(void *context)
{
    struct sentry_sender *s = context;
    bool has_given_up = false;
    pthread_mutex_lock(&s->lock);
    while (s->count || !s->is_closing) {
        if (!s->count) {
            pthread_cond_wait(&s->changed, &s->lock);
            continue;
        }
        struct buffer envelope = take_oldest(s);
        struct error err = s->tally.last_failure;
        pthread_cond_broadcast(&s->changed);
        pthread_mutex_unlock(&s->lock);
        enum outcome outcome = has_given_up ? UNANSWERED : post(s, buffer_bytes(&envelope), &err);
        buffer_deinit(&envelope);
        pthread_mutex_lock(&s->lock);
        s->tally.sent += outcome == SENT;
        s->tally.rate_limited += outcome == RATE_LIMITED;
        if (outcome == REFUSED || outcome == UNANSWERED) {
            s->tally.failed++;
            s->tally.last_failure = err;
            has_given_up = outcome == UNANSWERED && s->is_closing;
        }
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

/* SCHEME://KEY[:SECRET]@HOST[/PATH]/PROJECT. The message does not repeat it. */
static bool read_dsn(struct sentry_sender *s, const char *dsn, struct error *err)
{
    static const char token[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    dsn += strspn(dsn, " \t\r\n");
    const char *key = text_after(dsn, "https://");
    key = key ? key : text_after(dsn, "http://");
    const char *at = key ? strchr(key, '@') : NULL, *slash = at ? strrchr(at, '/') : NULL;
    size_t key_size = key ? strspn(key, token) : 0;
    size_t project_size = slash ? strspn(slash + 1, token) : 0;
    if (!key_size || !project_size || slash == at + 1 || !strchr(":@", key[key_size]) ||
        !strchr(" \t\r\n", slash[1 + project_size]))
        return fail(err, ERR_MALFORMED, "the DSN is not of the form https://KEY@HOST/PROJECT");

    s->request.url = arena_printf(&s->arena, "%.*s%.*s/api/%.*s/envelope/", (int)(key - dsn), dsn,
                                  (int)(slash - at - 1), at + 1, (int)project_size, slash + 1);
    s->headers[0] = arena_printf(&s->arena,
                                 "X-Sentry-Auth: Sentry sentry_version=7, "
                                 "sentry_client=aotsym/" AOTSYM_VERSION ", sentry_key=%.*s",
                                 (int)key_size, key);
    s->headers[1] = "Content-Type: application/x-sentry-envelope";
    s->headers[2] = "Content-Encoding: gzip";
    return true;
}

/* Signals are left to the caller's thread. */
static bool start_thread(struct sentry_sender *s, struct error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int problem = pthread_create(&s->thread, NULL, send_all, s);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !problem || fail(err, ERR_IO, "cannot start a thread: %s", strerror(problem));
}

static void release(struct sentry_sender *s)
{
    http_close(s->http);
    arena_deinit(&s->arena);
    free(s);
}

bool sentry_sender_open(struct sentry_sender **out, const char *dsn, bool is_for_transactions,
                        bool waits_for_room, struct error *err)
{
    struct sentry_sender *s = memory_zeroed(1, sizeof *s);
    *s = (struct sentry_sender){
        .request = {.headers = s->headers,
                    .is_post = true,
                    .allows_plain_http = true,
                    .seconds = REQUEST_SECONDS,
                    .size_limit = 1 << 20},
        .categories = is_for_transactions ? transaction_categories : chunk_categories,
        .waits_for_room = waits_for_room,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    bool ok = read_dsn(s, dsn, err) && http_open(&s->http, err) &&
              http_allows(s->http, &s->request, err) && start_thread(s, err);
    if (!ok)
        release(s);
    *out = ok ? s : NULL;
    return ok;
}

void sentry_sender_add(struct sentry_sender *sender, struct bytes envelope)
{
    struct buffer copy = {0};
    buffer_add(&copy, envelope.data, envelope.size);
    pthread_mutex_lock(&sender->lock);
    while (sender->waits_for_room && sender->count == SENTRY_QUEUE_LIMIT)
        pthread_cond_wait(&sender->changed, &sender->lock);
    if (sender->count == SENTRY_QUEUE_LIMIT) {
        struct buffer oldest = take_oldest(sender);
        buffer_deinit(&oldest);
        sender->tally.overflowed++;
    }
    sender->queue[sender->count++] = copy;
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
}

struct sentry_tally sentry_sender_tally(struct sentry_sender *sender)
{
    pthread_mutex_lock(&sender->lock);
    struct sentry_tally tally = sender->tally;
    pthread_mutex_unlock(&sender->lock);
    return tally;
}

struct sentry_tally sentry_sender_close(struct sentry_sender *sender)
{
    if (!sender)
        return (struct sentry_tally){0};
    pthread_mutex_lock(&sender->lock);
    sender->is_closing = true;
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
    pthread_join(sender->thread, NULL);
    struct sentry_tally tally = sender->tally;
    release(sender);
    return tally;
}
