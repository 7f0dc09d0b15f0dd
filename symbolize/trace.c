#include "symbolize/trace.h"

#include "base/text.h"

/* What it takes to prove that a module of another name is this program: about one address in 20
 * follows a call by chance, but hardly any follows a call of the very method of the frame before.
 */
enum { WEIGHT_OF_CALL = 1, WEIGHT_OF_LINK = 4, WEIGHT_OF_PROOF = 4 };

static const char *copy_text(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static enum arrival arrival_in_trace(const struct trace *trace, const struct log_frame *frame,
                                     bool has_other_name)
{
    if (frame->is_from_glibc) /* whose own frame comes between a signal handler and the program */
        return frame->starts_trace || trace->last_has_other_name != has_other_name
                   ? ARRIVAL_CALL_OR_SIGNAL
                   : ARRIVAL_CALL;
    if (frame->starts_trace)
        return frame->arrival;
    /* Traces without a type may follow each other unseen, and one may be logged twice. */
    return trace->may_follow_fault || trace->first_arrival == ARRIVAL_UNKNOWN ||
                   frame->offset == trace->first_offset
               ? ARRIVAL_CALL_OR_FAULT
               : ARRIVAL_CALL;
}

/* A stack that is taken during exception dispatch has the faulting frame beneath that. */
static bool may_handle_fault(const struct trace_frame *frame)
{
    const struct places *places = &frame->answer.places;
    if (!places->count)
        return true;
    const struct named_code *code = &places->items->frames.physical.code;
    return code->is_plumbing || code->kind != CODE_METHOD;
}

static struct site_list last_sites(const struct trace *trace)
{
    return (struct site_list){trace->last_sites.items, trace->last_sites.count};
}

/* An exception's trace never has a handler above the frames that threw. */
static bool find_without_offset(struct trace *trace, struct symbolizer *s,
                                struct trace_frame *frame, struct error *err)
{
    struct link_target target = {.is_throw = frame->logged.link == LINK_THROW,
                                 .may_be_handler = trace->first_arrival == ARRIVAL_UNKNOWN ||
                                                   trace->first_arrival == ARRIVAL_CALL_OR_FAULT};
    if (frame->logged.link == LINK_CALL && !trace->last_has_other_name)
        target.callee = last_sites(trace);
    if (!symbolizer_find_caller(s, &frame->logged, &target, &frame->answer, err))
        return false;
    trace->frames_without_offset++;
    return true;
}

static void link_to_last(struct trace *trace, const struct symbolizer *s, struct trace_frame *frame)
{
    bool is_same_module = frame->has_other_name == trace->last_has_other_name;
    if (frame->logged.link == LINK_CALL && is_same_module)
        links_find_tail_calls(&s->program.symbols.names, last_sites(trace), frame->answer.sites,
                              &frame->tail_calls);
    trace->last_sites.count = 0;
    vec_each (site, &frame->answer.sites)
        vec_push(&trace->last_sites, *site);
}

bool trace_add(struct trace *trace, struct symbolizer *s, const struct log_frame *logged,
               size_t line_number, struct error *err)
{
    struct trace_frame frame = {*logged, line_number};
    const char *module = logged->module;
    frame.has_other_name = module && !symbolizer_is_named(s, module) &&
                           !strmap_get(&trace->other_names, module, strlen(module)).number;
    if (logged->starts_trace) {
        trace->build = BUILD_FITS;
        trace->is_html = false;
        trace->first_arrival = logged->arrival;
        trace->first_offset = logged->offset;
    }
    enum arrival arrival = arrival_in_trace(trace, logged, frame.has_other_name);
    bool is_placed_by_calls = logged->lacks_offset && !logged_program_writes_offsets(&s->program);
    if (is_placed_by_calls ? !find_without_offset(trace, s, &frame, err)
                           : !symbolizer_find_frame(s, logged, arrival, &frame.answer, err))
        return false;

    frame.answer.is_impossible &= !logged->lacks_offset;
    frame_answer_copy(&frame.answer, &trace->arena);
    link_to_last(trace, s, &frame);
    frame.logged.separator = copy_text(&trace->arena, logged->separator);
    frame.logged.text = copy_text(&trace->arena, logged->text);
    frame.logged.module = copy_text(&trace->arena, module);
    frame.logged.name = frame.logged.parameters = NULL;
    trace->is_html |= logged->is_html;
    trace->may_follow_fault = may_handle_fault(&frame);
    trace->last_has_other_name = frame.has_other_name;
    vec_push(&trace->frames, frame);
    return true;
}

/* `before` is NULL for the first frame. A recursion repeats one address, which proves no more. */
static unsigned weight_of(const struct trace_frame *frame, const struct trace_frame *before)
{
    const struct place_in_code *place = frame->answer.places.items;
    if (!frame->answer.places.count || !place->site.follows_call ||
        (before && before->logged.offset == frame->logged.offset))
        return 0;
    for (size_t i = 0; before && i < before->answer.places.count; i++)
        if (before->answer.places.items[i].frames.physical.code.method_start == place->site.callee)
            return WEIGHT_OF_LINK;
    return WEIGHT_OF_CALL;
}

struct evidence {
    unsigned weight;
    bool is_refuted;
};

static void learn_other_names(struct trace *trace)
{
    struct strmap by_name = {0};
    bool has_own_name = false;
    vec_each (frame, &trace->frames) {
        const char *module = frame->logged.module;
        has_own_name |= module && !frame->has_other_name;
        if (!module || !frame->has_other_name)
            continue;
        union map_value *slot = strmap_slot(&by_name, module, strlen(module));
        if (!slot->pointer)
            slot->pointer = arena_new(&trace->arena, struct evidence);
        struct evidence *evidence = slot->pointer;
        evidence->weight += weight_of(frame, frame > trace->frames.items ? frame - 1 : NULL);
        evidence->is_refuted |= frame->answer.is_impossible;
    }
    vec_each (frame, &trace->frames) {
        if (!frame->logged.module || !frame->has_other_name || has_own_name)
            continue;
        const char *module = frame->logged.module;
        size_t length = strlen(module);
        const struct evidence *evidence = strmap_get(&by_name, module, length).pointer;
        frame->has_other_name = evidence->is_refuted || evidence->weight < WEIGHT_OF_PROOF;
        if (!frame->has_other_name && !strmap_get(&trace->other_names, module, length).number)
            strmap_slot(&trace->other_names, arena_strdup(&trace->lasting, module), length)
                ->number = true;
    }
    strmap_deinit(&by_name);
}

/* glibc's traces always pass through native libraries, which are not worth a word. */
static void note_strange_module(struct trace *trace, const struct log_frame *frame)
{
    if (!trace->strange_module && !(frame->is_from_glibc && strstr(frame->module, ".so")))
        trace->strange_module = arena_strdup(&trace->lasting, frame->module);
}

void trace_judge(struct trace *trace, const struct symbolizer *s)
{
    bool writes_offsets = logged_program_writes_offsets(&s->program), has_offsets = false;
    learn_other_names(trace);
    vec_each (frame, &trace->frames) {
        has_offsets |= !frame->logged.lacks_offset;
        if (frame->has_other_name) {
            note_strange_module(trace, &frame->logged);
        } else if (frame->answer.is_impossible && trace->build != BUILD_OTHER) {
            trace->build = BUILD_OTHER;
            if (!trace->other_build_count++)
                trace->first_other_build_line = frame->line_number;
        }
    }
    if (trace->build != BUILD_OTHER && trace->other_build_count)
        trace->build = BUILD_DOUBTFUL;
    else if (trace->build != BUILD_OTHER &&
             (!s->program.binary.path || (!has_offsets && !writes_offsets)))
        trace->build = BUILD_UNCHECKED;
    bool may_be_from_coreclr = writes_offsets && !has_offsets;
    vec_each (frame, &trace->frames)
        if (frame->has_other_name || may_be_from_coreclr || trace->build == BUILD_OTHER)
            frame->answer.places.count = frame->tail_calls.count = 0;
}

void trace_forget_frames(struct trace *trace)
{
    trace->frames.count = 0;
    arena_reset(&trace->arena);
}

void trace_deinit(struct trace *trace)
{
    vec_deinit(&trace->frames);
    vec_deinit(&trace->last_sites);
    strmap_deinit(&trace->other_names);
    arena_deinit(&trace->arena);
    arena_deinit(&trace->lasting);
}
