/* string_offsets.c: checks .debug_str_offsets, including the slots that no entry uses.
 *
 * The section is read directly: libdwarf's releases disagree on where its tables start. */
#include "verifier/load/loader.h"

static const char section_name[] = ".debug_str_offsets";

enum { SHORT_STRING = 8 };

/* Whether some short string stands on its own although it is also the tail of another. */
static bool has_unmerged_tail(struct bytes strings)
{
    struct strmap whole = {0};
    for (struct cursor c = cursor_at(strings, 0); cursor_left(&c);) {
        const char *text = cursor_string(&c);
        if (strlen(text) <= SHORT_STRING)
            strmap_slot(&whole, text, strlen(text))->number = true;
    }
    bool found = false;
    for (struct cursor c = cursor_at(strings, 0); cursor_left(&c) && !found;) {
        const char *text = cursor_string(&c);
        size_t length = strlen(text);
        for (size_t tail = 1; tail < length && tail <= SHORT_STRING; tail++)
            found |= strmap_get(&whole, text + length - tail, tail).number;
    }
    strmap_deinit(&whole);
    return found;
}

static void check_slots(struct loader *l, struct cursor slots, size_t slot_size,
                        struct bytes strings, bool allows_tails)
{
    while (cursor_left(&slots)) {
        size_t slot_off = slots.pos;
        uint64_t value = cursor_uint(&slots, slot_size);
        if (value >= strings.size || (!allows_tails && value && strings.data[value - 1]))
            flag_named(l->audit, RULE_STRING_OFFSET_INVALID, section_name, 0,
                       "the slot at %#zx points %s", slot_off,
                       value >= strings.size ? "past the strings" : "into the middle of a string");
    }
}

void load_string_offsets(struct loader *l)
{
    const struct elf_file *file = l->audit->image->debug;
    struct cursor c = cursor_at(elf_file_data(file, section_name), 0);
    struct bytes strings = elf_file_data(file, ".debug_str");
    /* GNU ld gives every clang program offsets into the middle of strings, by merging their tails,
     * and debuggers read them well. They count only where `aotsym fix` can undo that, and where
     * the linker plainly did not merge. */
    bool allows_tails =
        cursor_left(&c) && !l->audit->findings->managed && !has_unmerged_tail(strings);

    while (cursor_left(&c)) { /* DWARF 5, section 7.26 */
        size_t table_off = c.pos;
        size_t slot_size;
        struct cursor table = read_contribution(&c, &slot_size);
        unsigned version = cursor_u16(&table);
        cursor_u16(&table);
        if (table.failed || version != 5 || cursor_left(&table) % slot_size) {
            flag_named(l->audit, RULE_STRING_OFFSET_INVALID, section_name, 0,
                       "the table at %#zx has a wrong length or version", table_off);
            return;
        }
        check_slots(l, table, slot_size, strings, allows_tails);
    }
}
