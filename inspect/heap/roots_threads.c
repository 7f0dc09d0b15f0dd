/* What each thread holds: its thread statics, and the words of its stack and registers. */
#include "inspect/heap/roots.h"
#include "inspect/stack.h"
#include "inspect/thread_records.h"
#include "stacks/walk.h"

enum { RED_ZONE = 128 }; /* under the stack pointer, which a native leaf function may use */

#define TOP_OF_STACK_MARKER UINT64_MAX /* as a transition frame: no managed code is running */

struct reader {
    struct target *target;
    const struct gc *gc;
    struct roots *roots;
    uint32_t thread_id;
    uint64_t site;  /* of the frame being read, if it is managed; else zero */
    uint32_t depth; /* likewise */
};

static void add_root(struct reader *r, enum root_kind kind, uint64_t address, uint64_t place)
{
    if (address)
        vec_push(&r->roots->all, (struct root){address, place, r->thread_id, kind});
}

static void add_thread_statics(struct reader *r, uint64_t runtime_thread)
{
    struct thread_blocks blocks = thread_statics_read(r->target, runtime_thread);
    add_root(r, ROOT_THREAD_TABLE, blocks.table, 0);
    vec_each (block, &blocks)
        add_root(r, ROOT_THREAD_STATICS, block->address, block->number);
    vec_deinit(&blocks);
}

static void add_guess(struct reader *r, uint64_t word)
{
    if (gc_region_at(r->gc, word) < r->gc->regions.count)
        vec_push(&r->roots->all, (struct root){word, r->site, r->thread_id, ROOT_STACK, r->depth});
}

static void add_registers(struct reader *r, const struct registers *registers)
{
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (registers_know(registers, number))
            add_guess(r, registers->values[number]);
}

static bool add_words(struct reader *r, uint64_t start, uint64_t end)
{
    for (uint64_t address = start & ~7ULL, word; address < end; address += 8) {
        if (!target_read(r->target, address, &word, sizeof word))
            return false;
        add_guess(r, word);
    }
    return true;
}

static bool is_managed(const struct stack_frame *frame)
{
    struct named_code code;
    return frame->module && frame->module->names &&
           name_table_find_code(frame->module->names, frame->site - frame->module->bias, &code) &&
           code.kind != CODE_FUNCTION;
}

/* A thread that has left managed code has put all its references above its transition frame, or in
 * the frame that made it. What lies under both is native and stale, and is left out. */
static bool add_stack(struct reader *r, const struct thread_record *record,
                      const struct registers *registers)
{
    struct target *target = r->target;
    struct target_value thread = fact_at(target, CLR_THREAD, record->address);
    uint64_t low = record->stack_low, high = record->stack_high, transition;
    if (!fact_read(target, thread, CLR_THREAD_TRANSITION, &transition))
        return false;
    if (transition == TOP_OF_STACK_MARKER)
        return true;

    struct walk walk;
    struct stack_frame frame;
    bool is_outside = transition >= low && transition < high, is_whole = true;
    uint64_t done = is_outside ? transition : 0;
    walk_begin(&walk, &target->space, registers, thread.address);
    for (uint32_t depth = 1; depth < FRAME_COUNT_LIMIT && walk_next(&walk, &frame); depth++) {
        uint64_t sp = walk.registers.values[stack_pointer_of(target->space.arch)];
        bool is_managed_frame = is_managed(&frame);
        if (is_outside && !is_managed_frame)
            continue;
        if (sp >= low && sp < high) { /* a signal handler may have a stack of its own */
            if (!done)
                done = sp - low < RED_ZONE ? low : sp - RED_ZONE;
            is_whole &= add_words(r, done, sp);
            done = is_outside || sp > done ? sp : done;
        }
        is_outside = false;
        r->site = is_managed_frame ? frame.site : 0;
        r->depth = is_managed_frame ? depth : 0;
        add_registers(r, &walk.registers);
    }
    /* Above a thread's entry is only its thread-local storage. */
    r->site = r->depth = 0;
    return done && is_whole && ((walk.is_complete && !is_outside) || add_words(r, done, high));
}

void roots_read_threads(struct target *target, const struct gc *gc, struct roots *out)
{
    struct arena arena = {0};
    struct thread_records records = thread_records_read(target, &arena);
    out->lacks_threads = !records.is_complete;
    vec_each (record, &records) {
        struct reader r = {target, gc, out, record->id};
        const struct target_thread *stopped = record->thread;
        add_thread_statics(&r, record->address);
        out->lacking_stacks +=
            !add_stack(&r, record, stopped ? &stopped->registers : &(struct registers){0});
    }
    arena_deinit(&arena);
}
