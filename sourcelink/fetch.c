#include "sourcelink/fetch.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/mapping.h"
#include "base/net/url.h"
#include "base/text.h"
#include "sourcelink/cache.h"
#include "sourcelink/downloads.h"
#include "sourcelink/refusal.h"

struct job {
    struct fetch *items;
    size_t count;
    const struct fetch_options *options;
    const char *cache;
    pthread_mutex_t lock;
    size_t done;
};

/* One file's turn. */
struct turn {
    const struct source *source;
    const struct fetch_options *options;
    struct downloader *downloader;
    const char *cached_path; /* NULL when nothing is saved */
    struct mapping cached;
    struct bytes contents;
    bool is_rate_limited;
    struct arena arena;
};

/* By its contents, so that builds share a file that did not change between them. */
static const char *cached_path(const char *cache, const struct source *source, struct arena *arena)
{
    struct checksum key = source->checksum;
    if (!key.kind)
        key = checksum_of(CHECKSUM_SHA256,
                          source->is_embedded
                              ? source->embedded
                              : (struct bytes){(const uint8_t *)source->url, strlen(source->url)});
    return arena_printf(arena, "%s/%.32s/%s", cache, checksum_hex(&key, arena),
                        path_file_name(cache_safe_path(source->path, arena)));
}

/* Someone may have edited it, as debuggers invite them to. */
static bool read_cached(struct turn *t)
{
    struct error ignored;
    if (!t->cached_path || !mapping_open(&t->cached, t->cached_path, &ignored))
        return false;
    t->contents = t->cached.bytes;
    return t->source->checksum.kind ? checksum_matches(&t->source->checksum, t->contents)
                                    : !refusal_is_web_page(t->source->path, t->contents);
}

static bool download_from(struct turn *t, const char *url, struct error *err)
{
    const struct source *source = t->source;
    struct http_response *response;
    struct http_request request = {url, .seconds = t->options->seconds,
                                   .size_limit = SOURCE_SIZE_LIMIT};
    if (!downloader_get(t->downloader, request, &response, err)) {
        t->is_rate_limited = downloader_is_rate_limited(t->downloader);
        return false;
    }
    if (response->status != 200)
        return refusal_fail(response, source->path, err);
    bool is_proven = source->checksum.kind && checksum_restore(&source->checksum, &response->body);
    if (!is_proven && refusal_is_sign_in(response, source->path))
        return refusal_fail(response, source->path, err);
    if (!is_proven && source->checksum.kind)
        return fail(err, ERR_MISMATCH, "is not the text that was compiled: its checksum differs");
    t->contents = buffer_bytes(&response->body);
    return true;
}

/* GitLab takes a token only in its API, to which Source Link does not point. A public project's
 * files are still to be had at their own URL, whatever the API makes of the token. */
static bool download(struct turn *t, struct error *err)
{
    const char *url = t->source->url;
    const char *api_url = http_has_token(url) ? url_in_gitlab_api(url, &t->arena) : NULL;
    if (download_from(t, api_url ? api_url : url, err))
        return true;
    struct error second;
    if (!api_url || t->is_rate_limited)
        return false;
    if (download_from(t, url, &second))
        return true;
    if (t->is_rate_limited || second.kind == ERR_MISMATCH)
        *err = second;
    return false;
}

static bool obtain(struct turn *t, struct error *err)
{
    if (t->source->is_embedded)
        return source_embedded_contents(t->source, &t->arena, &t->contents, err);
    if (t->options->is_offline)
        return t->options->only_checks || fail(err, ERR_IO, "is not in the cache");
    return download(t, err) || (!t->is_rate_limited && fail_in(err, t->source->url));
}

/* A symbolic link that lies in the folder already could lead out of it. */
static bool stays_inside(const char *folder, const char *path, struct arena *arena,
                         struct error *err)
{
    char *partial = arena_strdup(arena, path);
    for (char *slash; strlen(partial) > strlen(folder) && (slash = strrchr(partial, '/'));
         *slash = 0) {
        struct stat status;
        if (lstat(partial, &status) == 0 && S_ISLNK(status.st_mode))
            return fail(err, ERR_IO, "%s: is a symbolic link; give an empty folder", partial);
    }
    return true;
}

static bool fetch_file(struct turn *t, const char **local_path, struct error *err)
{
    if (t->options->only_checks)
        return obtain(t, err);
    if (!read_cached(t) && !(obtain(t, err) && cache_save(t->cached_path, t->contents, err)))
        return false;
    *local_path = t->cached_path;
    if (!t->options->into)
        return true;
    *local_path = arena_printf(&t->arena, "%s/%s", t->options->into,
                               cache_safe_path(t->source->path, &t->arena));
    return stays_inside(t->options->into, *local_path, &t->arena, err) &&
           cache_save(*local_path, t->contents, err);
}

static void fetch_item(void *context, size_t index, struct downloader *downloader)
{
    struct job *job = context;
    struct fetch *item = &job->items[index];
    struct turn t = {&item->source, job->options, downloader};
    struct error err;
    const char *text = NULL;
    if (!source_is_available(t.source)) {
        item->outcome = FETCH_NO_LINK;
        text = "has no link";
    } else {
        t.cached_path = job->cache ? cached_path(job->cache, t.source, &t.arena) : NULL;
        if (!fetch_file(&t, &text, &err)) {
            item->outcome = err.kind == ERR_MISMATCH ? FETCH_MISMATCH : FETCH_FAILED;
            item->is_rate_limited = t.is_rate_limited;
            text = err.text;
        }
    }
    if (text && !(item->text = strdup(text)))
        memory_exhausted();
    mapping_close(&t.cached);
    arena_deinit(&t.arena);
    pthread_mutex_lock(&job->lock);
    if (job->options->progress)
        job->options->progress(job->options->context, ++job->done, job->count);
    pthread_mutex_unlock(&job->lock);
}

bool fetch_sources(struct fetch *items, size_t count, const struct fetch_options *options,
                   struct error *err)
{
    struct arena arena = {0};
    struct job job = {items, count, options, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = options->only_checks || cache_folder("source", &arena, &job.cache, err);
    if (ok)
        downloads_run(count, fetch_item, &job);
    arena_deinit(&arena);
    return ok;
}
