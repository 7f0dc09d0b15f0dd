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
static void add_source(const struct place_in_code *place, const char *lead, struct buffer *out)
{
    if (!place->source.line)
        return;
    buffer_text(out, lead);
    printable_add(out, place->source.file);
    buffer_text(out, ":line ");
    add_number(out, place->source.line, 10);
}

void symbolize_write_address(struct symbolizer *s, struct places places, struct buffer *out)
{
    buffer_text(out, places.count ? " " : " ??");
    vec_each (place, &places) {
        printable_add(out, symbolizer_name(s, &place->code));
        buffer_text(out, " + 0x");
        add_number(out, place->vaddr - place->code.method_start, 16);
        add_source(place, " in ", out);
    }
}

void symbolize_write_frame(struct symbolizer *s, const struct trace *trace,
                           const struct trace_frame *frame, struct buffer *out)
{
    const struct places *places = &frame->answer.places;
    struct buffer text = {0};
    vec_each (place, places) {
        if (places->count > 1) {
            buffer_text(&text, place == places->items ? " in one of [" : "; ");
            printable_add(&text, symbolizer_name(s, &place->code));
            add_source(place, ", ", &text);
        } else if (frame->logged.module ||
                   strstr(symbolizer_name(s, &place->code), SHARED_CODE_MARK)) {
            buffer_text(&text, " in ");
            printable_add(&text, symbolizer_name(s, &place->code));
            add_source(place, ", ", &text);
        } else {
            add_source(place, " in ", &text);
        }
    }
    buffer_text(&text, places->count > 1 ? "]" : "");
    buffer_text(&text, text.size && trace->build == BUILD_DOUBTFUL ? " [if from this build]" : "");
    log_escape(out, buffer_cstring(&text), frame->logged.json_depth, trace->is_html);
    buffer_deinit(&text);
}

static json_t *place_json(struct symbolizer *s, const struct place_in_code *place)
{
    const char *name = symbolizer_name(s, &place->code);
    const char *assembly = name_table_assembly(&s->program.symbols.names, place->code.assembly);
    return json_pack("{so so so so so so}", "name", json_text(name), "assembly",
                     json_text(*assembly ? assembly : NULL), "file", json_text(place->source.file),
                     "line", place->source.line ? json_integer(place->source.line) : json_null(),
                     "address", json_hex(place->vaddr), "offset",
                     json_hex(place->vaddr - place->code.method_start));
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
        json_array_append_new(list, place_json(s, place));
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
