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
    return place->vaddr - frames_physical(&place->frames)->code.method_start;
}

void symbolize_write_address(struct symbolizer *s, struct places places, struct buffer *out)
{
    if (!places.count)
        buffer_text(out, " ??");
    vec_each (place, &places) {
        vec_each (frame, &place->frames) {
            buffer_text(out, " ");
            printable_add(out, symbolizer_name(s, &frame->code));
            buffer_text(out, " + 0x");
            add_number(out, offset_in_method(place), 16);
            add_source(frame, " in ", out);
        }
    }
}

static void add_named_frames(struct symbolizer *s, const struct place_in_code *place,
                             const char *lead, struct buffer *out)
{
    vec_each (frame, &place->frames) {
        buffer_text(out, frame == place->frames.items ? lead : " in ");
        printable_add(out, symbolizer_name(s, &frame->code));
        add_source(frame, ", ", out);
    }
}

void symbolize_write_frame(struct symbolizer *s, const struct trace *trace,
                           const struct trace_frame *frame, struct buffer *out)
{
    const struct places *places = &frame->answer.places;
    struct buffer text = {0};
    vec_each (place, places) {
        const struct code_frame *newest = &place->frames.items[0];
        if (places->count > 1)
            add_named_frames(s, place, place == places->items ? " in one of [" : "; ", &text);
        else if (frame->logged.module || newest->is_inlined ||
                 strstr(symbolizer_name(s, &newest->code), SHARED_CODE_MARK))
            add_named_frames(s, place, " in ", &text);
        else /* the log has the name already */
            add_source(newest, " in ", &text);
    }
    buffer_text(&text, places->count > 1 ? "]" : "");
    buffer_text(&text, text.size && trace->build == BUILD_DOUBTFUL ? " [if from this build]" : "");
    log_escape(out, buffer_cstring(&text), frame->logged.json_depth, trace->is_html);
    buffer_deinit(&text);
}

static json_t *frame_json(struct symbolizer *s, const struct place_in_code *place,
                          const struct code_frame *frame)
{
    const char *name = symbolizer_name(s, &frame->code);
    const char *assembly = frame->assembly;
    return json_pack("{so so so so so so}", "name", json_text(name), "assembly",
                     json_text(*assembly ? assembly : NULL), "file", json_text(frame->source.file),
                     "line", frame->source.line ? json_integer(frame->source.line) : json_null(),
                     "address", json_hex(place->vaddr), "offset",
                     json_hex(offset_in_method(place)));
}

void symbolize_write_json(struct symbolizer *s, const char *text, size_t input_line,
                          struct places places, const struct trace *trace, struct buffer *out)
{
    static const char *const builds[] = {
        [BUILD_FITS] = "fits",
        [BUILD_UNCHECKED] = "unchecked",
        [BUILD_DOUBTFUL] = "doubtful",
        [BUILD_OTHER] = "other",
    };
    json_t *list = json_array();
    vec_each (place, &places)
        vec_each (frame, &place->frames)
            json_array_append_new(list, frame_json(s, place, frame));
    json_t *record =
        json_pack("{si so so so so}", "schema", 1, "text", json_text(text), "inputLine",
                  input_line ? json_integer((json_int_t)input_line) : json_null(), "places", list,
                  "build", json_text(trace ? builds[trace->build] : NULL));
    char *line = json_dumps(record, JSON_COMPACT);
    if (!line)
        memory_exhausted();
    buffer_printf(out, "%s\n", line);
    free(line);
    json_decref(record);
}
