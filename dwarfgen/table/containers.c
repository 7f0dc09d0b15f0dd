#include "dwarfgen/table/containers.h"

#include "stacks/table_format.h"

size_t table_list_add(struct table_list *list, const void *item, size_t size)
{
    vec_push(&list->starts, list->items.size);
    buffer_add(&list->items, item, size);
    return list->starts.count - 1;
}

void table_list_finish(struct table_list *list, struct buffer *out)
{
    size_t header_size = 4 * (list->starts.count + 2);
    buffer_u32(out, list->starts.count);
    vec_each (start, &list->starts)
        buffer_u32(out, header_size + *start);
    buffer_u32(out, header_size + list->items.size);
    buffer_add(out, list->items.data, list->items.size);
    vec_deinit(&list->starts);
    buffer_deinit(&list->items);
}

bool table_sequence_next(struct table_sequence *sequence, uint64_t vaddr)
{
    if (sequence->count++ % TABLE_BLOCK_LENGTH)
        return false;
    vec_push(&sequence->blocks, (struct block_start){vaddr, sequence->entries.size});
    return true;
}

void table_sequence_finish(struct table_sequence *sequence, struct buffer *out)
{
    size_t header_size = 4 + 8 * sequence->blocks.count;
    buffer_u32(out, sequence->count);
    vec_each (block, &sequence->blocks) {
        buffer_u32(out, block->vaddr);
        buffer_u32(out, header_size + block->offset);
    }
    buffer_add(out, sequence->entries.data, sequence->entries.size);
    vec_deinit(&sequence->blocks);
    buffer_deinit(&sequence->entries);
}
