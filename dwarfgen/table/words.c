#include "dwarfgen/table/words.h"

#include "dwarfgen/table/containers.h"
#include "stacks/name_table.h"
#include "stacks/table_format.h"

enum letter_class { PUNCTUATION, JOINT, UPPER, LOWER, DIGIT };

static enum letter_class class_of(char c)
{
    return (c >= 'a' && c <= 'z') || (c & 0x80) ? LOWER
           : c >= 'A' && c <= 'Z'               ? UPPER
           : c >= '0' && c <= '9'               ? DIGIT
           : c == '_'                           ? JOINT
                                                : PUNCTUATION;
}

/* Whether a word starts at `pos`, which lies inside the name. */
static bool starts_word(const char *name, size_t pos)
{
    enum letter_class before = class_of(name[pos - 1]), here = class_of(name[pos]);
    return here != before && !(here == LOWER && (before == UPPER || before == JOINT));
}

static void add_word(struct word_packer *packer, struct name_list *list, const char *text,
                     size_t length)
{
    union map_value *index = strmap_slot(&packer->indexes, text, length);
    if (!index->number) {
        vec_push(&packer->words, (struct word){text, (uint32_t)length});
        index->number = packer->words.count;
    }
    packer->words.items[index->number - 1].uses++;
    vec_push(&list->words, (uint32_t)index->number - 1);
}

/* Too long a name is cut between two characters. */
static size_t stored_length(const char *name)
{
    size_t length = strnlen(name, NAME_SIZE_LIMIT - 1);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void words_add_name(struct word_packer *packer, struct name_list *list, const char *name)
{
    size_t length = stored_length(name);
    size_t last_length = list->edits.count % TABLE_BLOCK_LENGTH ? list->last_length : 0;
    size_t most = length < last_length ? length : last_length, start = 0, kept = 0;
    while (start < most && name[start] == list->last[start])
        start++;
    while (start && start < length && !starts_word(name, start))
        start--;
    while (kept < most - start && name[length - kept - 1] == list->last[last_length - kept - 1])
        kept++;
    while (kept && length - kept > start && !starts_word(name, length - kept))
        kept--;

    struct name_edit edit = {(uint32_t)kept, (uint32_t)(last_length - start - kept)};
    for (size_t end = start + 1; end <= length - kept; end++) {
        if (end < length - kept && !starts_word(name, end))
            continue;
        add_word(packer, list, name + start, end - start);
        edit.word_count++;
        start = end;
    }
    vec_push(&list->edits, edit);
    list->last = name;
    list->last_length = length;
}

static int commonest_first(const void *a, const void *b)
{
    const struct word *first = *(struct word *const *)a, *second = *(struct word *const *)b;
    return first->uses != second->uses ? ORDER(second->uses, first->uses) : ORDER(first, second);
}

void words_write(struct word_packer *packer, struct buffer *out)
{
    VEC(struct word *) order = {0};
    struct table_list list = {0};
    vec_each (word, &packer->words)
        vec_push(&order, word);
    vec_sort(&order, commonest_first);
    vec_each (word, &order)
        (*word)->number = (uint32_t)table_list_add(&list, (*word)->text, (*word)->length);
    table_list_finish(&list, out);
    vec_deinit(&order);
}

void words_write_names(const struct word_packer *packer, struct name_list *list, struct buffer *out)
{
    struct table_sequence names = {0};
    const uint32_t *word = list->words.items;
    vec_each (edit, &list->edits) {
        table_sequence_next(&names, 0);
        buffer_uleb(&names.entries, edit->word_count << 1 | (edit->kept > 0));
        if (edit->kept)
            buffer_uleb(&names.entries, edit->kept);
        buffer_uleb(&names.entries, edit->dropped);
        for (size_t i = 0; i < edit->word_count; i++)
            buffer_uleb(&names.entries, packer->words.items[*word++].number);
    }
    table_sequence_finish(&names, out);
    vec_deinit(&list->edits);
    vec_deinit(&list->words);
}

void words_deinit(struct word_packer *packer)
{
    vec_deinit(&packer->words);
    strmap_deinit(&packer->indexes);
}
