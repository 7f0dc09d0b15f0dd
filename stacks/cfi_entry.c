#include "stacks/cfi_entry.h"

#include "base/search.h"
#include "stacks/cfi_constants.h"
#include "stacks/registers.h"

#define DEBUG_FRAME_CIE_ID UINT32_MAX

/* `vaddr` is the address of the cursor's data. */
static uint64_t read_pointer(struct cursor *c, uint64_t vaddr, uint8_t encoding)
{
    static const uint8_t sizes[] = {8, 0, 2, 4, 8, 0, 0, 0};
    uint64_t base = (encoding & POINTER_BASE_MASK) == POINTER_PCREL ? vaddr + c->pos : 0;
    unsigned size = sizes[encoding & POINTER_SIZE_MASK];
    if (!size)
        return base + cursor_leb(c, encoding & POINTER_SIGNED);
    return base +
           (encoding & POINTER_SIGNED ? (uint64_t)cursor_int(c, size) : cursor_uint(c, size));
}

static struct cursor take_record(struct cursor *c)
{
    return cursor_sub(c, cursor_u32(c));
}

/* How a CIE's FDEs are laid out. */
struct fde_format {
    uint8_t encoding;
    bool has_augmentation;
};

static void read_augmentation(struct cursor data, const char *letters, struct fde_format *format,
                              struct cfi_entry *out)
{
    out->is_managed = strchr(letters, 'L') && !strchr(letters, 'P'); /* C++ has a personality */
    out->may_switch_stacks = strchr(letters, 'S');
    for (; *letters; letters++) {
        if (*letters == 'R')
            format->encoding = cursor_u8(&data);
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'P')
            read_pointer(&data, 0, cursor_u8(&data));
    }
}

static bool read_cie(struct cursor at, struct fde_format *format, struct cfi_entry *out)
{
    struct cursor c = take_record(&at);
    cursor_u32(&c);
    uint8_t version = cursor_u8(&c);
    const char *letters = cursor_string(&c);
    if (version >= 4)
        cursor_u16(&c); /* the sizes of an address and a segment */
    *out = (struct cfi_entry){.code_alignment = (uint32_t)cursor_uleb(&c)};
    out->data_alignment = (int32_t)cursor_sleb(&c);
    out->return_column = version == 1 ? cursor_u8(&c) : (uint32_t)cursor_uleb(&c);
    *format = (struct fde_format){POINTER_ABSOLUTE, *letters == 'z'};
    if (format->has_augmentation)
        read_augmentation(cursor_sub(&c, cursor_uleb(&c)), letters + 1, format, out);
    out->initial_instructions = cursor_bytes(&c, cursor_left(&c));
    return !c.failed && (format->has_augmentation || !*letters);
}

/* `c` stands after the FDE's pointer to its CIE. */
static bool read_fde(struct cursor c, uint64_t vaddr, struct cursor at_cie, struct cfi_entry *out)
{
    struct fde_format format;
    if (!read_cie(at_cie, &format, out))
        return false;
    out->start = read_pointer(&c, vaddr, format.encoding);
    out->end = out->start + read_pointer(&c, 0, format.encoding & ~POINTER_BASE_MASK);
    if (format.has_augmentation)
        cursor_take(&c, cursor_uleb(&c));
    out->instructions = cursor_bytes(&c, cursor_left(&c));
    return !c.failed;
}

static uint64_t index_field(const struct module *module, struct bytes index, size_t number)
{
    struct cursor c = cursor_at(index, number * 4);
    return module->eh_frame_hdr + (uint64_t)cursor_int(&c, 4);
}

/* The address of the last FDE that starts at or before `vaddr`, or zero (LSB, section 10.6.2). */
static uint64_t search_index(const struct module *module, uint64_t vaddr)
{
    struct cursor c = cursor_at(module_at(module, module->eh_frame_hdr), 0);
    const uint8_t *header = cursor_take(&c, 4);
    if (!module->eh_frame_hdr || !header || header[3] != (POINTER_DATAREL | POINTER_SDATA4))
        return 0;
    read_pointer(&c, 0, header[1]);
    struct bytes index = cursor_bytes(&c, read_pointer(&c, 0, header[2]) * 8);
    size_t next = first_index(i, index.size / 8, index_field(module, index, 2 * i) > vaddr);
    return next ? index_field(module, index, 2 * next - 1) : 0;
}

bool cfi_entry_find(const struct module *module, uint64_t vaddr, struct cfi_entry *out)
{
    uint64_t fde_vaddr = search_index(module, vaddr);
    struct cursor at = cursor_at(module_at(module, fde_vaddr), 0), c = take_record(&at);
    uint64_t cie_vaddr = fde_vaddr + 4 - cursor_u32(&c);
    return fde_vaddr && read_fde(c, fde_vaddr, cursor_at(module_at(module, cie_vaddr), 0), out) &&
           vaddr >= out->start && vaddr < out->end;
}

struct cfi_entry cfi_entry_of_rules(enum arch arch, const struct frame_rules *rules)
{
    static const uint8_t x64[] = {CFA_DEF_CFA, X64_SP, 8, CFA_OFFSET | X64_PC_COLUMN,
                                  -8 / TABLE_DATA_ALIGNMENT};
    static const uint8_t arm64[] = {CFA_DEF_CFA, ARM64_SP, 0};
    struct cfi_entry entry = {rules->start,        rules->end, {x64, sizeof x64},
                              rules->instructions, 1,          TABLE_DATA_ALIGNMENT,
                              X64_PC_COLUMN};
    if (arch == ARCH_ARM64) {
        entry.initial_instructions = (struct bytes){arm64, sizeof arm64};
        entry.return_column = rules->caller == ROLE_CALL ? ARM64_LR : ARM64_PC_COLUMN;
    }
    return entry;
}

bool cfi_entry_next(struct cursor *section, struct cfi_entry *out)
{
    while (cursor_left(section)) {
        struct cursor c = take_record(section);
        uint32_t cie_off = cursor_u32(&c);
        struct cursor at_cie = cursor_at((struct bytes){section->data, section->end}, cie_off);
        if (cie_off != DEBUG_FRAME_CIE_ID && read_fde(c, 0, at_cie, out))
            return true;
    }
    return false;
}
