/* A source that is no trace at all: one thread, in which Main calls Work or Rest for ten seconds.
 */
#include "tests/unit/unit.h"

#include <jansson.h>
#include <libdeflate.h>

#include "base/text.h"
#include "profile/pipeline.h"

enum { MAIN = 0x1000, WORK = 0x2000, REST = 0x3000, THREAD = 7, PROCESS = 42 };
enum { SAMPLE_COUNT = 1000, PERIOD = 10 * 1000 * 1000 };

struct made_up {
    struct pipeline pipeline;
    struct sink out;
    struct pipeline_result result;
    const char *bias;
    bool inlines; /* Nap into Rest */
    size_t restarts, refusals_left;
};

static void describe(void *context, struct profile_place place, struct place_description *out)
{
    const struct made_up *m = context;
    out->name = place.address == MAIN   ? "App.Main"
                : place.address == WORK ? "App.Work"
                                        : "App.Rest";
    if (m->inlines && place.address == REST && place.depth == 0) {
        out->name = "App.Nap";
        out->is_inlined = true;
    }
    out->module = "App";
    out->traits.is_managed = true;
}

static struct namer settle(void *context, struct profile_summary *summary)
{
    struct made_up *m = context;
    m->pipeline.profile.start = 1700000000 * NANOSECONDS_PER_SECOND;
    m->pipeline.profile.duration = (int64_t)SAMPLE_COUNT * PERIOD;
    *summary = (struct profile_summary){.process_id = PROCESS, .biases[VIEW_CPU] = m->bias};
    return (struct namer){describe, .context = m};
}

static void restart(void *context)
{
    ((struct made_up *)context)->restarts++;
}

static bool fetch_names(void *context)
{
    struct made_up *m = context;
    if (!m->refusals_left)
        return true;
    m->refusals_left--;
    return false;
}

/* Three samples in four are in Work. Returns the output, with a terminating zero. */
static const char *run(struct made_up *m, struct pipeline_options options)
{
    struct error err;
    struct profile *profile = &m->pipeline.profile;
    options.source_name = "made up";
    options.top = 10;
    assert_true(pipeline_open(&m->pipeline, &options,
                              (struct profile_source){m, settle, restart, fetch_names}, &m->out,
                              &err));
    profile->has_cpu_clock = true;
    for (int64_t i = 1; i <= SAMPLE_COUNT; i++) {
        if (!pipeline_admit(&m->pipeline, i * PERIOD))
            continue;
        uint64_t frames[] = {i % 4 ? WORK : REST, MAIN};
        struct sample sample = {KIND_CPU, profile_thread(profile, THREAD),
                                profile_stack(profile, PROCESS, frames, 2), .time = i * PERIOD,
                                .amount = {1, PERIOD}};
        profile_record(profile, &sample);
    }
    m->result = pipeline_finish(&m->pipeline);
    sink_add(&m->out, "", 1);
    assert_false(m->out.failed);
    return (const char *)m->out.data;
}

static void end(struct made_up *m)
{
    pipeline_close(&m->pipeline);
    sink_deinit(&m->out);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void gunzip(struct sink *sink)
{
    static char plain[1 << 16];
    size_t size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    assert_int_equal(libdeflate_gzip_decompress(decompressor, sink->data, sink->size - 1, plain,
                                                sizeof plain, &size),
                     LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(decompressor);
    sink->size = 0;
    sink_add(sink, plain, size);
}

static void every_output_takes_the_samples(void **state)
{
    (void)state;
    static const char *const signs[] = {
        [FORMAT_SPEEDSCOPE] = "speedscope.app/file-format-schema.json",
        [FORMAT_FOLDED] = "App.Main;App.Work ",
        [FORMAT_PPROF] = "nanoseconds",
        [FORMAT_SENTRY] = "profile_chunk",
        [FORMAT_HTML] = "<script",
        [FORMAT_REPORT_TEXT] = "7.50 s  75.0%  App.Work\n",
        [FORMAT_REPORT_JSON] = "\"processId\": 42",
    };
    for (enum profile_format format = FORMAT_SPEEDSCOPE; format < COUNT_OF(signs); format++) {
        struct made_up m = {0};
        run(&m, (struct pipeline_options){format, .chunk_seconds = SENTRY_CHUNK_SECONDS});
        assert_true(m.result.has_output);
        assert_int_equal(m.result.views, VIEW_BIT(VIEW_CPU));
        assert_int_equal(m.pipeline.warnings.count, 0);
        if (format == FORMAT_PPROF)
            gunzip(&m.out);
        const char *wanted[] = {signs[format], "App.Main", "App.Work", "App.Rest"};
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (!memmem(m.out.data, m.out.size, wanted[i], strlen(wanted[i])))
                fail_msg("format %d lacks %s", format, wanted[i]);
        end(&m);
    }
}

static void a_report_has_the_sums(void **state)
{
    (void)state;
    struct made_up m = {0};
    json_t *report = json_loads(run(&m, (struct pipeline_options){FORMAT_REPORT_JSON}), 0, NULL);
    json_int_t samples, self;
    const char *name;
    assert_int_equal(json_unpack(report, "{s{s{sI s[{ss sI}]}}}", "profiles", "cpu", "samples",
                                 &samples, "bySelf", "name", &name, "self", &self),
                     0);
    assert_int_equal(samples, SAMPLE_COUNT);
    assert_string_equal(name, "App.Work");
    assert_int_equal(self, (int64_t)SAMPLE_COUNT * PERIOD * 3 / 4);
    json_decref(report);
    end(&m);
}

static void chunks_are_cut_by_time_and_wait_for_names(void **state)
{
    (void)state;
    struct pipeline_options options = {FORMAT_SENTRY, .chunk_seconds = 3};
    struct made_up prompt = {0}, nameless = {.refusals_left = 1};
    assert_int_equal(occurrences(run(&prompt, options), "\"profile_chunk\""), 4);
    assert_int_equal(prompt.restarts, 4);
    assert_int_equal(occurrences(run(&nameless, options), "\"profile_chunk\""), 1);
    end(&prompt);
    end(&nameless);
}

static void an_address_may_have_several_frames(void **state)
{
    (void)state;
    struct made_up m = {.inlines = true};
    const char *folded = run(&m, (struct pipeline_options){FORMAT_FOLDED});
    assert_non_null(strstr(folded, "App.Main;App.Rest;App.Nap "));
    assert_non_null(strstr(folded, "App.Main;App.Work "));
    assert_int_equal(occurrences(folded, "\n"), 2);
    end(&m);
}

static void inlined_frames_push_no_physical_one_out_of_a_deep_stack(void **state)
{
    (void)state;
    enum { DEPTH = 800 };
    struct made_up m = {.inlines = true};
    struct profile profile = {0};
    uint32_t stack = profile_push(&profile, 0, PROCESS, MAIN), frames[STACK_DEPTH_LIMIT];
    for (size_t i = 1; i < DEPTH; i++)
        stack = profile_push(&profile, stack, PROCESS, REST);
    assert_true(profile_name(&profile, &(struct namer){describe, .context = &m}));
    size_t count = profile_frames(&profile, stack, frames), physical = 0;
    for (size_t i = 0; i < count; i++)
        physical += !profile_location(&profile, frames[i])->inlined_into;
    assert_true(count == STACK_DEPTH_LIMIT && physical == DEPTH);
    assert_int_equal(profile_location(&profile, frames[count - 1])->place.address, MAIN);
    profile_deinit(&profile);
}

static void warnings_are_returned(void **state)
{
    (void)state;
    struct made_up m = {.bias = "it was made up"};
    run(&m, (struct pipeline_options){FORMAT_HTML,
                                      .views = VIEW_BIT(VIEW_CPU) | VIEW_BIT(VIEW_ALLOCATION)});
    assert_int_equal(m.pipeline.warnings.count, 2);
    assert_string_equal(m.pipeline.warnings.items[0], "made up: the trace has no alloc samples");
    assert_string_equal(m.pipeline.warnings.items[1], "made up: it was made up");
    end(&m);
}

static void a_view_without_samples_gives_no_output(void **state)
{
    (void)state;
    struct made_up m = {0};
    struct pipeline_options options = {FORMAT_FOLDED, .views = VIEW_BIT(VIEW_WALL)};
    assert_string_equal(run(&m, options), "");
    assert_false(m.result.has_output || m.result.views);
    end(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_output_takes_the_samples),
        cmocka_unit_test(a_report_has_the_sums),
        cmocka_unit_test(chunks_are_cut_by_time_and_wait_for_names),
        cmocka_unit_test(an_address_may_have_several_frames),
        cmocka_unit_test(inlined_frames_push_no_physical_one_out_of_a_deep_stack),
        cmocka_unit_test(warnings_are_returned),
        cmocka_unit_test(a_view_without_samples_gives_no_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
