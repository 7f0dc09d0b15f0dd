#include "cli/symbolize_output.h"

#include "base/json_text.h"
#include "base/printable.h"

/* printf would take as long as the lookups. */
static void add_number(struct buffer *out, uint64_t number, unsigned radix)
{
    if (number >= radix)
        add_number(out, number / radix, radix);
    buffer_u8(out, "0123456789abcdef"[number % radix]);
}

/* As the runtime itself writes it where it has lines, so that the tools that read traces do. */
static void add_source(const struct code_frame *frame, const char *lead, struct buffer *out)
{
    if (!frame->source.line)
        return;
    buffer_text(out, lead);
    printable_add(out, frame->source.file);
    buffer_text(out, ":line ");
    add_number(out, frame->source.line, 10);
}

static uint64_t offset_in_method(const struct place_in_code *place)
{
    return place->vaddr - place->frames.physical.code.method_start;
}

static void add_frame(struct symbolizer *s, const struct code_frame *frame, const char *lead,
                      struct buffer *out)
{
    printable_add(out, symbolizer_name(s, frame));
    buffer_text(out, frame->is_inlined ? " [inlined]" : "");
    add_source(frame, lead, out);
}

/* The answer stays on one line, so the inlined methods follow the one that has the code. */
void symbolize_write_address(struct symbolizer *s, struct places places, struct buffer *out)
{
    if (!places.count)
        buffer_text(out, " ??");
    vec_each (place, &places) {
        buffer_text(out, " ");
        printable_add(out, symbolizer_name(s, &place->frames.physical));
        buffer_text(out, " + 0x");
        add_number(out, offset_in_method(place), 16);
        add_source(&place->frames.physical, " in ", out);
        for (size_t depth = place->frames.count - 1; depth-- > 0;) {
            struct code_frame frame = frames_get(&place->frames, depth);
            buffer_text(out, " -> ");
            add_frame(s, &frame, " in ", out);
        }
    }
}

/* False for the mark of missing frames. */
static bool place_of_tail_call(const struct symbolizer *s, struct tail_call call,
                               struct place_in_code *out)
{
    out->vaddr = call.kind == ADDRESS_EXACT ? call.vaddr + 1 : call.vaddr;
    return call.vaddr && frames_at(&(struct code_names){&s->program.symbols.names}, call.vaddr,
                                   call.kind, &out->frames);
}

/* Escapes `text` to stand in the line of a log's frame, and empties it. */
static void add_to_log(const struct trace *trace, const struct trace_frame *frame,
                       struct buffer *text, struct buffer *out)
{
    buffer_text(text, text->size && trace->build == BUILD_DOUBTFUL ? " [if from this build]" : "");
    log_escape(out, buffer_cstring(text), frame->logged.json_depth, trace->is_html);
    text->size = 0;
}

/* Gives each of the newest `count` frames a line. A physical one among them has left by a jump. */
static void add_lines(struct symbolizer *s, const struct trace *trace,
                      const struct trace_frame *before, const struct code_frames *frames,
                      size_t count, struct buffer *out)
{
    struct buffer text = {0};
    for (size_t depth = 0; depth < count; depth++) {
        struct code_frame frame = frames_get(frames, depth);
        buffer_text(&text, "at ");
        printable_add(&text, symbolizer_name(s, &frame));
        buffer_text(&text, frame.is_inlined ? " [inlined]" : " [tail call]");
        add_source(&frame, " in ", &text);
        add_to_log(trace, before, &text, out);
        buffer_text(out, before->logged.separator);
    }
    buffer_deinit(&text);
}

void symbolize_write_callees(struct symbolizer *s, const struct trace *trace,
                             const struct trace_frame *frame, struct buffer *out)
{
    vec_each (call, &frame->tail_calls) {
        struct place_in_code place;
        if (place_of_tail_call(s, *call, &place))
            add_lines(s, trace, frame, &place.frames, place.frames.count, out);
        else
            buffer_printf(out, MISSING_FRAME_LINE "%s", frame->logged.separator);
    }
    const struct places *places = &frame->answer.places;
    if (places->count == 1)
        add_lines(s, trace, frame, &places->items->frames, places->items->frames.count - 1, out);
}

static void add_choices(struct symbolizer *s, const struct places *places, struct buffer *out)
{
    vec_each (place, places) {
        buffer_text(out, place == places->items ? " in one of [" : "; ");
        for (size_t depth = place->frames.count; depth-- > 0;) {
            struct code_frame frame = frames_get(&place->frames, depth);
            buffer_text(out, frame.is_inlined ? " -> " : "");
            add_frame(s, &frame, ", ", out);
        }
    }
    buffer_text(out, "]");
}

void symbolize_write_frame(struct symbolizer *s, const struct trace *trace,
                           const struct trace_frame *frame, struct buffer *out)
{
    const struct places *places = &frame->answer.places;
    if (!places->count)
        return;
    const struct code_frame *physical = &places->items->frames.physical;
    struct buffer text = {0};
    if (places->count > 1) {
        add_choices(s, places, &text);
    } else if (frame->logged.module || strstr(symbolizer_name(s, physical), SHARED_CODE_MARK)) {
        buffer_text(&text, " in ");
        add_frame(s, physical, ", ", &text);
    } else { /* the log has the name already */
        add_source(physical, " in ", &text);
    }
    add_to_log(trace, frame, &text, out);
    buffer_deinit(&text);
}

static json_t *frame_json(struct symbolizer *s, const struct code_frame *frame)
{
    const char *assembly = frame->assembly;
    return json_pack("{so so so so}", "name", json_text(symbolizer_name(s, frame)), "assembly",
                     json_text(*assembly ? assembly : NULL), "file", json_text(frame->source.file),
                     "line", frame->source.line ? json_integer(frame->source.line) : json_null());
}

static json_t *place_json(struct symbolizer *s, const struct place_in_code *place)
{
    json_t *object = frame_json(s, &place->frames.physical), *inlined = json_array();
    for (size_t depth = 0; depth + 1 < place->frames.count; depth++) {
        struct code_frame frame = frames_get(&place->frames, depth);
        json_array_append_new(inlined, frame_json(s, &frame));
    }
    json_object_set_new(object, "address", json_hex(place->vaddr));
    json_object_set_new(object, "offset", json_hex(offset_in_method(place)));
    json_object_set_new(object, "inlined", inlined);
    return object;
}

static json_t *record_json(struct symbolizer *s, const char *text, size_t input_line,
                           struct places places, const char *build)
{
    json_t *list = json_array();
    vec_each (place, &places)
        json_array_append_new(list, place_json(s, place));
    return json_pack("{si so so so so}", "schema", 1, "text", json_text(text), "inputLine",
                     input_line ? json_integer((json_int_t)input_line) : json_null(), "places",
                     list, "build", json_text(build));
}

/* Releases the record. */
static void add_record(json_t *record, struct buffer *out)
{
    char *line = json_dumps(record, JSON_COMPACT);
    if (!line)
        memory_exhausted();
    buffer_printf(out, "%s\n", line);
    free(line);
    json_decref(record);
}

void symbolize_write_address_json(struct symbolizer *s, const char *text, size_t input_line,
                                  struct places places, struct buffer *out)
{
    add_record(record_json(s, text, input_line, places, NULL), out);
}

void symbolize_write_frame_json(struct symbolizer *s, const struct trace *trace,
                                const struct trace_frame *frame, struct buffer *out)
{
    static const char *const builds[] = {
        [BUILD_FITS] = "fits",
        [BUILD_UNCHECKED] = "unchecked",
        [BUILD_DOUBTFUL] = "doubtful",
        [BUILD_OTHER] = "other",
    };
    json_t *record = record_json(s, frame->logged.text, frame->line_number, frame->answer.places,
                                 builds[trace->build]);
    json_t *tail_calls = json_array();
    vec_each (call, &frame->tail_calls) {
        struct place_in_code place;
        bool is_known = place_of_tail_call(s, *call, &place);
        json_array_append_new(tail_calls, is_known ? place_json(s, &place) : json_null());
    }
    json_object_set_new(record, "tailCalls", tail_calls);
    add_record(record, out);
}
