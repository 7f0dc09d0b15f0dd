/* static_data.h: the program's data as it is once the runtime has started, pointers aside.
 *
 * MethodTables and other data full of pointers are not in the file. They are "dehydrated" into a
 * stream of commands, which start-up replays into an empty section. This replays it too,
 * leaving zeroes where pointers go. Safe to release while zeroed. */
#pragma once

#include "base/buffer.h"
#include "image/image.h"

struct static_data {
    const struct image *image;
    uint64_t hydrated_vaddr;
    struct buffer hydrated;
};

/* `symbols` are some of the image's, among them that of the stream. Fails unless the stream, if
 * there is one, fills its section exactly. */
bool static_data_init(struct static_data *data, const struct image *image,
                      const symbol_list *symbols, struct error *err);
void static_data_deinit(struct static_data *data);

/* A failed cursor where the contents are not known. */
struct cursor static_data_at(const struct static_data *data, uint64_t vaddr);

/* The mangled name of the type whose MethodTable has this symbol, or NULL if it is another's. */
const char *method_table_type(const char *symbol);
/* False also for the vtable of a C++ class, whose symbol has the same form. */
bool symbol_is_method_table(const struct elf_file *file, const struct symbol *symbol);
