#include "agent/metadata_events.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/hooks/allocations.h"
#include "agent/images.h"
#include "agent/interrupt.h"
#include "agent/recorder.h"
#include "eventpipe/format/code_records.h"

/* Keys are addresses, and a module's is set apart from a method's by this. */
#define MODULE_KEY (UINT64_C(1) << 63)

enum { MODULE_IS_MANIFEST = 0x8 };

static uint64_t mix(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t *slot_of(uint64_t *keys, size_t capacity, uint64_t key)
{
    size_t i = mix(key) >> 32 & (capacity - 1);
    while (keys[i] && keys[i] != key)
        i = (i + 1) & (capacity - 1);
    return &keys[i];
}

static bool is_known(const struct emitted_metadata *known, uint64_t key)
{
    return known->key_count && *slot_of(known->keys, known->key_capacity, key);
}

/* Without memory it forgets, which costs only a repeated record. */
static void remember(struct emitted_metadata *known, uint64_t key)
{
    if (2 * known->key_count >= known->key_capacity) {
        size_t capacity = known->key_capacity ? 2 * known->key_capacity : 1024;
        uint64_t *keys = calloc(capacity, sizeof *keys);
        if (!keys)
            return;
        for (size_t i = 0; i < known->key_capacity; i++)
            if (known->keys[i])
                *slot_of(keys, capacity, known->keys[i]) = known->keys[i];
        free(known->keys);
        known->keys = keys;
        known->key_capacity = capacity;
    }
    *slot_of(known->keys, known->key_capacity, key) = key;
    known->key_count++;
}

void emitted_metadata_deinit(struct emitted_metadata *emitted)
{
    free(emitted->keys);
    emitted->keys = NULL;
    emitted->key_count = emitted->key_capacity = 0;
    memset(emitted->recent_frames, 0, sizeof emitted->recent_frames);
}

static bool write_known(struct recorder *recorder, enum record_kind kind, uint64_t key)
{
    bool ok = recorder_write_note(recorder, kind);
    if (ok)
        remember(&recorder->emitted, key);
    return ok;
}

static bool write_module(struct recorder *recorder, uint64_t id, const struct loaded_image *image,
                         const char *path, uint32_t flags)
{
    struct module_record module = {id, image->start, MODULE_IS_MANIFEST | flags, path};
    module_record_write(&module, &recorder->payload);
    return write_known(recorder, RECORD_MODULE, id | MODULE_KEY);
}

static bool program_has_names(void)
{
    struct images *images = images_borrow();
    bool has_names = images->program && images->program->module.names;
    images_return(images);
    return has_names;
}

static uint32_t image_flags(const struct loaded_image *image)
{
    if (!image->is_program)
        return 0;
    return program_has_names() ? IMAGE_PROGRAM | IMAGE_HAS_NAMES : IMAGE_PROGRAM;
}

static bool emit_image(struct recorder *recorder, const struct loaded_image *image)
{
    if (is_known(&recorder->emitted, image->start | MODULE_KEY))
        return true;
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_text(image, build_id);
    struct sink *out = &recorder->payload;
    sink_u64(out, image->start);
    sink_u64(out, image->bias);
    sink_u64(out, image->start);
    sink_u64(out, image->end);
    sink_u32(out, image_flags(image));
    sink_utf16(out, image->path);
    sink_utf16(out, build_id);
    return recorder_write_note(recorder, RECORD_IMAGE) &&
           write_module(recorder, image->start, image, image->path, 0);
}

/* An assembly's id is an address within the program's headers. */
static uint64_t module_id_of(const struct frame_description *found)
{
    return found->image.start + found->frame.code.assembly;
}

static bool emit_module(struct recorder *recorder, const struct frame_description *found)
{
    char path[NAME_SIZE_LIMIT];
    if (!emit_image(recorder, &found->image))
        return false;
    if (!found->frame.code.assembly ||
        is_known(&recorder->emitted, module_id_of(found) | MODULE_KEY))
        return true;
    snprintf(path, sizeof path, "%s.dll", found->frame.assembly);
    return write_module(recorder, module_id_of(found), &found->image, path,
                        found->frame.is_own ? MODULE_OWN : 0);
}

static bool write_method(struct recorder *recorder, const struct frame_description *found)
{
    struct method_record method = {.start = found->start,
                                   .end = found->end,
                                   .module_id = module_id_of(found),
                                   .name = found->name,
                                   .is_plumbing = found->frame.code.is_plumbing,
                                   .is_native = found->frame.code.kind == CODE_FUNCTION};
    method_record_write(&method, &recorder->payload);
    return write_known(recorder, RECORD_METHOD, found->start);
}

static bool emit_frame(struct recorder *recorder, uint64_t address)
{
    static struct frame_description frame; /* too large for a hooked thread's stack */
    if (!aotsym_describe_frame(address, PHYSICAL_FRAME, &frame))
        return false;
    if (!frame.image.end) /* a marker */
        aotsym_describe_program(&frame.image);
    return is_known(&recorder->emitted, frame.start) ||
           (emit_module(recorder, &frame) && write_method(recorder, &frame));
}

static void emit_thread(struct recorder *recorder, uint32_t id, const char *name)
{
    uint64_t *known = &recorder->emitted.thread_hashes[id % KNOWN_THREAD_COUNT], hash = id;
    for (const char *c = name; *c; c++)
        hash = mix(hash) + (uint8_t)*c;
    if (!*name || *known == hash)
        return;
    sink_u64(&recorder->payload, id);
    sink_utf16(&recorder->payload, name);
    if (recorder_write_note(recorder, RECORD_THREAD_NAME))
        *known = hash;
}

static uint32_t session_flags(const struct recorder *recorder)
{
    bool takes_samples =
        recorder->subscriber.cpu_interval_ns || recorder->subscriber.wall_interval_ns;
    return (allocation_samples_are_biased() ? SESSION_BIASED_ALLOCATIONS : 0) |
           (recorder->is_runtimes ? 0 : SESSION_NO_EVENT_SOURCE) |
           (takes_samples && !interrupt_can_be_queued() ? SESSION_NO_SIGNALS : 0);
}

bool metadata_emit_session(struct recorder *recorder)
{
    if (recorder->emitted.has_session)
        return true;
    struct loaded_image program;
    aotsym_describe_program(&program);
    sink_u32(&recorder->payload, AGENT_FORMAT_VERSION);
    sink_u64(&recorder->payload, recorder->subscriber.cpu_interval_ns);
    sink_u64(&recorder->payload, recorder->subscriber.wall_interval_ns);
    sink_u32(&recorder->payload, session_flags(recorder));
    recorder->emitted.has_session =
        recorder_write_note(recorder, RECORD_SESSION) && emit_image(recorder, &program);
    return recorder->emitted.has_session;
}

static void forget_unloaded(struct emitted_metadata *known)
{
    struct images *images = images_borrow();
    if (known->unload_count != images->unload_count)
        emitted_metadata_deinit(known);
    known->unload_count = images->unload_count;
    images_return(images);
}

void metadata_emit_for_event(struct recorder *recorder, uint32_t thread_id, const char *thread_name,
                             const uint64_t *frames, size_t frame_count)
{
    struct emitted_metadata *known = &recorder->emitted;
    if (!metadata_emit_session(recorder))
        return;
    emit_thread(recorder, thread_id, thread_name);
    forget_unloaded(known);
    for (size_t i = 0; i < frame_count; i++) {
        uint64_t *recent = &known->recent_frames[mix(frames[i]) >> (64 - RECENT_FRAME_BITS)];
        if (*recent != frames[i] && emit_frame(recorder, frames[i]))
            *recent = frames[i];
    }
}
