#include "stacks/call_table.h"

#include "stacks/table_parts.h"

unsigned call_table_traits(const struct name_table *table, uint32_t method)
{
    struct cursor c = cursor_at(table->parts[PART_TRAITS], method);
    return cursor_u8(&c);
}

static bool read_call(struct cursor *c, uint64_t *vaddr, struct table_call *out)
{
    uint64_t head = cursor_uleb(c);
    *vaddr += head >> CALL_FLAG_BITS;
    *out = (struct table_call){*vaddr, CALLEE_IS_POINTER, .is_jump = head & CALL_IS_JUMP};
    if (!(head & CALL_IS_BY_POINTER)) {
        uint64_t target = cursor_uleb(c);
        out->kind = target == CALL_TO_NATIVE  ? CALLEE_IS_NATIVE
                    : target == CALL_TO_THROW ? CALLEE_IS_THROW
                                              : CALLEE_IS_METHOD;
        if (out->kind == CALLEE_IS_METHOD)
            out->callee = (uint32_t)(target - CALL_TO_FIRST_METHOD);
    }
    return !c->failed;
}

static bool find_call(struct bytes calls, uint64_t vaddr, struct table_call *out)
{
    struct table_block block = block_at(calls, vaddr);
    for (uint32_t i = 0; i < block.count && read_call(&block.c, &block.vaddr, out); i++)
        if (out->end >= vaddr)
            return out->end == vaddr && !out->is_jump;
    return false;
}

bool call_table_find(const struct name_table *table, uint64_t vaddr, struct table_call *out)
{
    return find_call(table->parts[PART_CALLS], vaddr, out);
}

bool call_table_find_plain(const struct name_table *table, uint64_t vaddr, struct table_call *out)
{
    return find_call(table->parts[PART_PLAIN_CALLS], vaddr, out);
}

/* In this sequence a method's index stands in for an address. */
bool call_table_sole_jumper(const struct name_table *table, uint32_t method, uint32_t *out)
{
    struct table_block block = block_at(table->parts[PART_SOLE_JUMPERS], method);
    for (uint32_t i = 0; i < block.count; i++) {
        block.vaddr += cursor_uleb(&block.c);
        *out = (uint32_t)cursor_uleb(&block.c);
        if (block.vaddr == method)
            return !block.c.failed;
    }
    return false;
}

static void begin_part(struct call_reader *reader, enum table_part part)
{
    reader->part = reader->table->parts[part];
    reader->next = block_at(reader->part, reader->start).first;
}

void call_reader_begin(struct call_reader *reader, const struct name_table *table,
                       const struct named_code *body, bool wants_plain_calls)
{
    *reader = (struct call_reader){table, body->start, body->end, wants_plain_calls};
    struct named_code funclet;
    for (uint32_t i = body->index + 1;
         name_table_code(table, i, &funclet) && funclet.method_start == body->start; i++)
        reader->end = funclet.end;
    begin_part(reader, PART_CALLS);
}

static bool next_in_part(struct call_reader *reader, struct table_call *out)
{
    do {
        if (reader->next % TABLE_BLOCK_LENGTH == 0) {
            struct table_block block = block_holding(reader->part, reader->next);
            reader->entries = block.c;
            reader->vaddr = block.vaddr;
        }
        if (reader->next++ >= sequence_length(reader->part) ||
            !read_call(&reader->entries, &reader->vaddr, out))
            return false;
    } while (out->end <= reader->start);
    return out->end <= reader->end;
}

bool call_reader_next(struct call_reader *reader, struct table_call *out)
{
    if (next_in_part(reader, out))
        return true;
    if (!reader->wants_plain_calls)
        return false;
    reader->wants_plain_calls = false;
    begin_part(reader, PART_PLAIN_CALLS);
    return next_in_part(reader, out);
}
