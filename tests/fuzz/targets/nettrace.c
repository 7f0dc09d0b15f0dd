/* The input is a trace. Its size chooses the format that it is converted to. With any build id it
 * gets the names of the program in `tiny`. */
#include <assert.h>
#include <jansson.h>

#include "eventpipe/annotate.h"
#include "image/symbol_file.h"
#include "profile/formats.h"
#include "profile/shared/sentry.h"
#include "profile/shared/timeline.h"
#include "tests/fuzz/harness.h"

enum format { NETTRACE, SENTRY, SPEEDSCOPE, PPROF, FOLDED, HTML, FORMAT_COUNT };

static ssize_t read_some(void *context, void *out, size_t size)
{
    struct cursor *c = context;
    size = size < cursor_left(c) ? size : cursor_left(c);
    if (size)
        memcpy(out, cursor_take(c, size), size);
    return (ssize_t)size;
}

static const struct name_table *program_names(void)
{
    static struct symbol_file symbols;
    struct error err;
    if (!symbols.file.path &&
        !symbol_file_open(&symbols, &(struct symbol_search){"tiny/repaired/app"}, &err))
        abort();
    return &symbols.names;
}

static void write_sentry(struct profile *profile, bool is_transaction, struct sink *out)
{
    struct sentry_options options = {.transaction = is_transaction ? "Run" : NULL};
    timeline_sort(profile);
    for (size_t next = 0; sentry_write_next(profile, &options, &next, out);)
        continue;
}

static void write_profile(const struct profile *profile, enum format format, struct sink *out)
{
    static void (*const writers[])(const struct format_request *, struct sink *) = {
        [SPEEDSCOPE] = speedscope_write,
        [PPROF] = pprof_write_gzipped,
        [FOLDED] = folded_write,
        [HTML] = flame_graph_write,
    };
    if (profile_views(profile))
        writers[format](&(struct format_request){profile, profile_views(profile), "trace"}, out);
}

static bool convert(struct bytes input, enum format format, struct sink *out)
{
    struct cursor source = cursor_at(input, 0);
    struct nettrace trace = {0};
    struct trace_names names = {0};
    struct profile profile = {.keeps_order = format == SPEEDSCOPE,
                              .keeps_labels = format == PPROF,
                              .timeline_views = format == SENTRY ? TIME_VIEWS : 0};
    struct decoder decoder = {&trace, &names, &profile};
    struct annotator annotator = {&decoder, out};
    struct error err;

    bool ok = nettrace_open(&trace, (struct byte_source){read_some, &source}, &err);
    while (ok && trace.block.kind != BLOCK_END) {
        for (struct trace_event event; nettrace_next_event(&trace, &event);) {
            decoder_take(&decoder, &event);
            names.table = names.program.build_id_size ? program_names() : NULL;
            if (format == NETTRACE)
                annotator_take_event(&annotator, &event);
        }
        if (format == NETTRACE)
            annotator_take_block(&annotator);
        ok = nettrace_next_block(&trace, &err);
    }
    if (ok) {
        struct namer namer = trace_names_namer(&names);
        decoder_finish(&decoder);
        if (!profile_name(&profile, &namer))
            abort();
        if (format == NETTRACE)
            annotator_finish(&annotator);
        else if (format == SENTRY)
            write_sentry(&profile, input.size / FORMAT_COUNT % 2, out);
        else
            write_profile(&profile, format, out);
    }
    annotator_deinit(&annotator);
    decoder_deinit(&decoder);
    profile_deinit(&profile);
    trace_names_deinit(&names);
    nettrace_close(&trace);
    return ok;
}

/* One value, or one after another as in an envelope. */
static bool is_json(struct bytes text)
{
    for (struct cursor c = cursor_at(text, 0); cursor_left(&c) > 1;) {
        json_error_t error;
        json_t *value = json_loadb((const char *)c.data + c.pos, cursor_left(&c),
                                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        if (!value)
            return false;
        json_decref(value);
        cursor_take(&c, (size_t)error.position);
    }
    return true;
}

void fuzz_nettrace(struct bytes input)
{
    enum format format = input.size % FORMAT_COUNT;
    struct sink output = {0}, again = {0};
    if (convert(input, format, &output)) {
        assert(!output.failed);
        assert(format != NETTRACE || convert(sink_bytes(&output), FOLDED, &again));
        assert((format != SPEEDSCOPE && format != SENTRY) || is_json(sink_bytes(&output)));
    }
    sink_deinit(&output);
    sink_deinit(&again);
}
