#include "profile/shared/pprof.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/printable.h"
#include "profile/shared/naming.h"

/* Field numbers, by message. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING_TABLE, PROFILE_TIME_NANOS = 9, PROFILE_DURATION_NANOS };
enum { PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_SAMPLE_TYPE };
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR };
enum { MAPPING_ID = 1, MAPPING_MEMORY_START, MAPPING_MEMORY_LIMIT, MAPPING_FILENAME = 5 };
enum { MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILENAMES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };

enum measure { MEASURE_VALUE, MEASURE_SAMPLES, MEASURE_OBJECTS };

/* The names are those of Go's profiles, which other tools recognise. */
static const struct column {
    enum view view;
    enum measure measure;
    const char *type;
} columns[] = {
    {VIEW_CPU, MEASURE_VALUE, "cpu"},
    {VIEW_WALL, MEASURE_VALUE, "wall"},
    {VIEW_ALLOCATION, MEASURE_OBJECTS, "alloc_objects"},
    {VIEW_ALLOCATION, MEASURE_VALUE, "alloc_space"},
    {VIEW_EXCEPTION, MEASURE_VALUE, "exceptions"},
    {VIEW_CONTENTION, MEASURE_SAMPLES, "contentions"},
    {VIEW_CONTENTION, MEASURE_VALUE, "delay"},
};

#define END_OF(array) ((array) + sizeof(array) / sizeof *(array))

struct writer {
    const struct profile *profile;
    unsigned views;
    struct sink *out;
    struct sink message, part, text; /* scratch, from the outside in */
    struct rowset strings;
    struct rowset functions; /* pprof's have a file, so one of ours may make several */
    struct rowset locations;
};

static void put_number(struct sink *sink, unsigned field, uint64_t value)
{
    if (value) {
        sink_varint(sink, field << 3);
        sink_varint(sink, value);
    }
}

static void put_bytes(struct sink *sink, unsigned field, const void *data, size_t size)
{
    sink_varint(sink, field << 3 | 2);
    sink_varint(sink, size);
    sink_add(sink, data, size);
}

/* Moves what `inner` has gathered into a field. */
static void put_gathered(struct sink *sink, unsigned field, struct sink *inner)
{
    put_bytes(sink, field, inner->data, inner->size);
    sink->failed |= inner->failed;
    inner->size = 0;
}

/* The index of a string. Fields may come in any order, so a new one is written at once. */
static uint32_t string_of(struct writer *w, const char *text)
{
    size_t size = strlen(text);
    uint32_t known = w->strings.count, row = size ? rowset_add(&w->strings, text, size, size) : 0;
    w->out->failed |= size && !row;
    if (row > known)
        put_bytes(w->out, PROFILE_STRING_TABLE, text, size);
    return row;
}

static uint32_t gathered_string(struct writer *w)
{
    sink_add(&w->text, "", 1);
    w->text.size = 0;
    w->out->failed |= w->text.failed;
    return w->text.failed ? 0 : string_of(w, (const char *)w->text.data);
}

static uint32_t hex_string(struct writer *w, const uint8_t *data, size_t size)
{
    sink_hex(&w->text, (struct bytes){data, size});
    return gathered_string(w);
}

static void write_value_type(struct writer *w, unsigned field, const struct column *column)
{
    const char *unit = column->measure == MEASURE_VALUE ? view_infos[column->view].unit : "count";
    put_number(&w->message, VALUE_TYPE_TYPE, string_of(w, column->type));
    put_number(&w->message, VALUE_TYPE_UNIT, string_of(w, unit));
    put_gathered(w->out, field, &w->message);
}

static void write_header(struct writer *w)
{
    const struct profile *profile = w->profile;
    for (const struct column *column = columns; column < END_OF(columns); column++) {
        if (!(w->views & VIEW_BIT(column->view)))
            continue;
        write_value_type(w, PROFILE_SAMPLE_TYPE, column);
        if (column->view != view_first(w->views) || column->measure != MEASURE_VALUE)
            continue;
        put_number(w->out, PROFILE_DEFAULT_SAMPLE_TYPE, string_of(w, column->type));
        write_value_type(w, PROFILE_PERIOD_TYPE, column);
        put_number(w->out, PROFILE_PERIOD, w->views & TIME_VIEWS ? (uint64_t)profile->period : 0);
    }
    put_number(w->out, PROFILE_TIME_NANOS, (uint64_t)profile->start);
    put_number(w->out, PROFILE_DURATION_NANOS, (uint64_t)profile->duration);
    if (profile->lost) {
        sink_printf(&w->text, "%" PRIu64 " events were lost", profile->lost);
        put_number(w->out, PROFILE_COMMENT, gathered_string(w));
    }
}

static void write_mapping(struct writer *w)
{
    const struct profile_program *program = &w->profile->program;
    char path[1024];
    printable_copy(path, sizeof path, program->path ? program->path : "");
    put_number(&w->message, MAPPING_ID, 1);
    put_number(&w->message, MAPPING_MEMORY_START, program->start);
    put_number(&w->message, MAPPING_MEMORY_LIMIT, program->end);
    put_number(&w->message, MAPPING_FILENAME, string_of(w, path));
    put_number(&w->message, MAPPING_BUILD_ID,
               hex_string(w, program->build_id, program->build_id_size));
    /* These keep pprof from replacing the names with those of the symbol table. */
    put_number(&w->message, MAPPING_HAS_FUNCTIONS, true);
    put_number(&w->message, MAPPING_HAS_FILENAMES, true);
    put_number(&w->message, MAPPING_HAS_LINES, true);
    put_gathered(w->out, PROFILE_MAPPING, &w->message);
}

static uint32_t function_of(struct writer *w, const struct profile_location *location)
{
    const struct function *function = rowset_row(&w->profile->functions, location->function);
    uint32_t key[] = {location->function, location->file ? location->file : function->file};
    uint32_t known = w->functions.count,
             id = rowset_add(&w->functions, key, sizeof key, sizeof key);
    w->out->failed |= !id;
    if (id > known) {
        /* With no system name, pprof does not take "<int>" for a C++ template and drop it. */
        profile_write_function(w->profile, function, sink_text, &w->text);
        put_number(&w->message, FUNCTION_ID, id);
        put_number(&w->message, FUNCTION_NAME, gathered_string(w));
        put_number(&w->message, FUNCTION_FILENAME, string_of(w, profile_text(w->profile, key[1])));
        put_gathered(w->out, PROFILE_FUNCTION, &w->message);
    }
    return id;
}

/* A location has a line for each frame at its address, the newest first. Hidden plumbing may take
 * some of those out of a stack, so it is known by the frames that are left. */
static uint32_t location_of(struct writer *w, const uint32_t *frames, size_t count)
{
    size_t size = count * sizeof *frames;
    uint32_t known = w->locations.count, id = rowset_add(&w->locations, frames, size, size);
    w->out->failed |= !id;
    if (id <= known)
        return id;

    uint32_t functions[CODE_FRAME_LIMIT]; /* first, since a new one is written at once */
    for (size_t i = 0; i < count; i++)
        functions[i] = function_of(w, profile_location(w->profile, frames[i]));
    const struct profile_program *program = &w->profile->program;
    struct profile_place place = profile_location(w->profile, frames[0])->place;
    uint64_t address = place_is_code(place) ? place.address : 0;
    put_number(&w->message, LOCATION_ID, id);
    put_number(&w->message, LOCATION_MAPPING_ID,
               address >= program->start && address < program->end);
    put_number(&w->message, LOCATION_ADDRESS, address);
    for (size_t i = 0; i < count; i++) {
        put_number(&w->part, LINE_FUNCTION_ID, functions[i]);
        put_number(&w->part, LINE_LINE, profile_location(w->profile, frames[i])->line);
        put_gathered(&w->message, LOCATION_LINE, &w->part);
    }
    put_gathered(w->out, PROFILE_LOCATION, &w->message);
    return id;
}

static bool is_inlined_into(const struct profile *profile, uint32_t newer, uint32_t older)
{
    struct profile_place a = profile_location(profile, newer)->place;
    struct profile_place b = profile_location(profile, older)->place;
    return profile_location(profile, newer)->inlined_into && a.address == b.address &&
           a.space == b.space && a.depth < b.depth && b.depth != DEPTH_WHOLE_METHOD;
}

/* Replaces a stack's frames by the ids of pprof's locations, and returns how many those are. */
static size_t to_locations(struct writer *w, uint32_t *frames, size_t count)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && end - first < CODE_FRAME_LIMIT &&
               is_inlined_into(w->profile, frames[end - 1], frames[end]))
            end++;
        uint32_t id = location_of(w, frames + first, end - first);
        frames[kept++] = id;
    }
    return kept;
}

static void put_label(struct writer *w, const char *key, uint32_t value)
{
    if (!value)
        return;
    put_number(&w->part, LABEL_KEY, string_of(w, key));
    put_number(&w->part, LABEL_STR, value);
    put_gathered(&w->message, SAMPLE_LABEL, &w->part);
}

static void put_labels(struct writer *w, const struct total *total)
{
    const struct profile_thread *thread = rowset_row(&w->profile->threads, total->key.thread);
    sink_decimal(&w->text, thread->id);
    put_label(w, "thread_id", gathered_string(w));
    put_label(w, "thread_name", string_of(w, profile_text(w->profile, thread->name)));
    if (total->key.label) {
        const struct label *label = rowset_row(&w->profile->labels, total->key.label);
        put_label(w, "trace_id", hex_string(w, label->trace_id, sizeof label->trace_id));
        put_label(w, "span_id", hex_string(w, label->span_id, sizeof label->span_id));
    }
}

static void put_values(struct writer *w, const struct total *total)
{
    const double measures[] = {total->amount.value, (double)total->amount.samples,
                               total->amount.objects};
    for (const struct column *column = columns; column < END_OF(columns); column++) {
        if (!(w->views & VIEW_BIT(column->view)))
            continue;
        bool counts = view_includes(column->view, total);
        sink_varint(&w->part, counts ? value_rounded(measures[column->measure]) : 0);
    }
    put_gathered(&w->message, SAMPLE_VALUE, &w->part);
}

static bool is_in_views(const struct writer *w, const struct total *total)
{
    for (enum view view = 0; view < VIEW_COUNT; view++)
        if ((w->views & VIEW_BIT(view)) && view_includes(view, total))
            return true;
    return false;
}

static void write_sample(struct writer *w, const struct total *total)
{
    if (!is_in_views(w, total))
        return;
    uint32_t frames[STACK_DEPTH_LIMIT], type = 0;
    size_t count = profile_frames(w->profile, total->key.stack, frames), first = 0;
    if (sample_kind_has_type(total->key.kind) && count) {
        type = profile_function_at(w->profile, frames[0])->key.name;
        first = count > 1; /* it stays a frame where it is all that is known */
    }
    count = to_locations(w, frames + first, count - first);
    put_values(w, total);
    put_label(w, "type", string_of(w, profile_text(w->profile, type)));
    for (size_t i = 0; i < count; i++)
        sink_varint(&w->part, frames[first + i]);
    put_gathered(&w->message, SAMPLE_LOCATION_ID, &w->part);
    put_labels(w, total);
    put_gathered(w->out, PROFILE_SAMPLE, &w->message);
}

void pprof_write(const struct profile *profile, unsigned views, struct sink *out)
{
    struct writer w = {profile, views, out};
    put_bytes(out, PROFILE_STRING_TABLE, "", 0);
    write_header(&w);
    write_mapping(&w);
    rowset_each (const struct total, total, &profile->totals)
        write_sample(&w, total);
    sink_deinit(&w.message);
    sink_deinit(&w.part);
    sink_deinit(&w.text);
    rowset_deinit(&w.strings);
    rowset_deinit(&w.functions);
    rowset_deinit(&w.locations);
}
