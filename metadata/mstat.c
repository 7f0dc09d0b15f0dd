#include "metadata/mstat.h"

#include "base/text.h"

enum {
    MSTAT_MAJOR_VERSION = 2,
    CEE_LDC_I4_0 = 0x16,
    CEE_LDC_I4_8 = 0x1e,
    CEE_LDC_I4_S = 0x1f,
    CEE_LDC_I4 = 0x20,
    CEE_LDTOKEN = 0xd0,
};

static uint32_t read_token(struct cursor *il)
{
    il->failed |= cursor_u8(il) != CEE_LDTOKEN;
    return cursor_u32(il);
}

static uint32_t read_number(struct cursor *il)
{
    uint8_t opcode = cursor_u8(il);
    if (opcode >= CEE_LDC_I4_0 && opcode <= CEE_LDC_I4_8)
        return opcode - CEE_LDC_I4_0;
    if (opcode == CEE_LDC_I4_S)
        return cursor_u8(il);
    il->failed |= opcode != CEE_LDC_I4;
    return cursor_u32(il);
}

static struct slice read_symbol(struct cursor *il, struct bytes names)
{
    struct cursor c = cursor_at(names, read_number(il));
    struct bytes text = cursor_bytes(&c, ecma_read_unsigned(&c));
    il->failed |= c.failed;
    return il->failed ? slice_of("") : (struct slice){(const char *)text.data, text.size};
}

uint32_t mstat_reference(struct ecma *ecma, uint32_t token)
{
    if (token_table(token) == TABLE_MethodSpec)
        token = ecma_token(ecma, MethodSpec_Method, token_row(token));
    ecma->damaged |= token_table(token) != TABLE_MemberRef;
    return token_row(token);
}

/* Failed if the file has no such list. */
static struct cursor find_list(const struct pe *pe, struct ecma *ecma, const char *name)
{
    struct bytes il;
    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_MethodDef); row++) {
        if (!text_equal(ecma_string(ecma, MethodDef_Name, row), name))
            continue;
        if (pe_method_body(pe, ecma_number(ecma, MethodDef_RVA, row), &il))
            return cursor_at(il, 0);
        ecma->damaged = true;
    }
    return (struct cursor){.failed = true};
}

static bool read_methods(struct mstat *mstat, struct cursor il, struct bytes names)
{
    while (cursor_left(&il)) {
        struct mstat_method method = {.token = read_token(&il)};
        method.code_size = read_number(&il);
        read_number(&il); /* the size of its GC information */
        read_number(&il); /* and of its exception table */
        method.symbol = read_symbol(&il, names);
        vec_push(&mstat->methods, method);
        intmap_slot(&mstat->by_symbol, slice_key(method.symbol, 0))->number = mstat->methods.count;
    }
    return !il.failed;
}

/* A record is a method that lost its body, a count, and that many bodies that it uses instead. */
static bool read_folded(struct mstat *mstat, struct cursor il, struct bytes names,
                        struct arena *arena)
{
    while (cursor_left(&il)) {
        uint32_t token = read_token(&il);
        for (uint32_t left = read_number(&il); left && !il.failed; left--) {
            read_token(&il);
            struct mstat_method *kept = mstat_find(mstat, read_symbol(&il, names));
            if (kept) {
                struct mstat_folded folded = {token, kept->folded};
                kept->folded = arena_copy(arena, &folded, 1, sizeof folded);
            }
        }
    }
    return !il.failed;
}

bool mstat_read(struct mstat *mstat, const struct pe *pe, struct ecma *ecma, struct arena *arena,
                struct error *err)
{
    *mstat = (struct mstat){0};
    uint32_t major = ecma_number(ecma, Assembly_MajorVersion, 1);
    struct cursor methods = find_list(pe, ecma, "Methods");
    struct cursor folded = find_list(pe, ecma, "DeduplicatedMethods");
    if (methods.failed)
        return fail(err, ERR_MALFORMED, "has no list of methods, so it is not an .mstat file");
    if (major != MSTAT_MAJOR_VERSION)
        return fail(err, ERR_UNSUPPORTED, "has format %u.%u, and only 2.x is known", major,
                    ecma_number(ecma, Assembly_MinorVersion, 1));

    struct bytes names = pe_section(pe, ".names");
    mstat->lists_folded = !folded.failed;
    if (!read_methods(mstat, methods, names) ||
        (mstat->lists_folded && !read_folded(mstat, folded, names, arena)) || ecma->damaged)
        return fail(err, ERR_MALFORMED, "its list of methods is damaged or cut short");
    return true;
}

void mstat_deinit(struct mstat *mstat)
{
    vec_deinit(&mstat->methods);
    intmap_deinit(&mstat->by_symbol);
}

struct mstat_method *mstat_find(const struct mstat *mstat, struct slice symbol)
{
    uint64_t number = intmap_get(&mstat->by_symbol, slice_key(symbol, 0)).number;
    return number ? &mstat->methods.items[number - 1] : NULL;
}
