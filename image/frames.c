#include "image/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"

/* What an FDE's reader needs from its CIE (Linux Standard Base, "Exception Frames"). */
struct cie {
    Dwarf_CIE entry;
    uint8_t address_encoding, lsda_encoding;
};

struct reader {
    const struct image *image;
    const struct section *eh_frame, *managed;
    Elf_Data data;
    struct arena arena;
    struct intmap cies; /* by offset */
};

/* A pointer in a DW_EH_PE encoding; `section_vaddr` is the address of the cursor's data. */
static uint64_t read_pointer(struct cursor *c, uint8_t encoding, uint64_t section_vaddr)
{
    uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? section_vaddr + c->pos : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + cursor_u64(c);
    case DW_EH_PE_udata4:
        return base + cursor_u32(c);
    case DW_EH_PE_sdata4:
        return base + (uint64_t)(int32_t)cursor_u32(c);
    default:
        c->failed = true;
        return 0;
    }
}

static bool next_entry(struct reader *r, Dwarf_Off offset, Dwarf_Off *next, Dwarf_CFI_Entry *out,
                       bool *damaged)
{
    int status =
        dwarf_next_cfi(r->image->binary->header.e_ident, &r->data, true, offset, next, out);
    *damaged = status < 0;
    return status == 0;
}

static const struct cie *find_cie(struct reader *r, Dwarf_Off offset)
{
    struct cie *cie = intmap_get(&r->cies, offset).pointer;
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    bool damaged;
    if (cie || offset >= r->data.d_size || !next_entry(r, offset, &next, &entry, &damaged) ||
        !dwarf_cfi_cie_p(&entry))
        return cie;

    cie = arena_new(&r->arena, struct cie);
    *cie = (struct cie){entry.cie, DW_EH_PE_absptr, DW_EH_PE_omit};
    struct bytes extra = {entry.cie.augmentation_data, entry.cie.augmentation_data_size};
    struct cursor c = cursor_at(extra, 0);
    for (const char *letter = entry.cie.augmentation; *letter; letter++) {
        if (*letter == 'R')
            cie->address_encoding = cursor_u8(&c);
        else if (*letter == 'L')
            cie->lsda_encoding = cursor_u8(&c);
        else if (*letter == 'P')
            read_pointer(&c, cursor_u8(&c), 0);
    }
    return intmap_slot(&r->cies, offset)->pointer = c.failed ? NULL : cie;
}

/* A managed LSDA starts with a flag byte whose low bits give the kind. A funclet's goes on with a
 * pointer to its body's LSDA and its own offset from the method's start
 * (dotnet/runtime, UnixNativeCodeManager.cpp, FindMethodInfo). */
static bool classify(const struct reader *r, uint64_t lsda_vaddr, struct frame *frame)
{
    struct cursor lsda = cursor_at(elf_file_at(r->image->binary, lsda_vaddr), 0);
    unsigned kind = cursor_u8(&lsda) & 3;
    frame->kind = kind == 0 ? FRAME_BODY : kind == 1 ? FRAME_HANDLER : FRAME_FILTER;
    if (frame->kind != FRAME_BODY) {
        cursor_u32(&lsda);
        frame->method_start -= cursor_u32(&lsda);
    }
    return !lsda.failed;
}

static bool read_fde(struct reader *r, const Dwarf_FDE *fde, struct frame *out)
{
    const struct cie *cie = find_cie(r, fde->CIE_pointer);
    if (!cie)
        return false;
    struct bytes section = r->eh_frame->stored;
    uint64_t vaddr = r->eh_frame->header.sh_addr, lsda = 0;
    struct cursor whole = cursor_at(section, (uint64_t)(fde->start - section.data));
    struct cursor c = cursor_sub(&whole, (uint64_t)(fde->end - fde->start));

    *out = (struct frame){
        .code_alignment = (uint32_t)cie->entry.code_alignment_factor,
        .data_alignment = (int32_t)cie->entry.data_alignment_factor,
    };
    out->method_start = out->start = read_pointer(&c, cie->address_encoding, vaddr);
    out->end = out->start + read_pointer(&c, cie->address_encoding & 0x0f, 0);
    if (cie->entry.augmentation[0] == 'z') {
        struct cursor extra = cursor_sub(&c, cursor_uleb(&c));
        if (cie->lsda_encoding != DW_EH_PE_omit && cursor_left(&extra))
            lsda = read_pointer(&extra, cie->lsda_encoding, vaddr);
    }
    out->instructions = cursor_bytes(&c, cursor_left(&c));

    bool managed =
        r->managed && out->start - r->managed->header.sh_addr < r->managed->header.sh_size;
    return !c.failed && out->start <= out->end && (!managed || classify(r, lsda, out));
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct frame *)a)->start, ((const struct frame *)b)->start);
}

bool frames_read(const struct image *image, struct frames *out, struct error *err)
{
    struct reader r = {
        .image = image,
        .eh_frame = elf_file_section(image->binary, ".eh_frame"),
        .managed = elf_file_section(image->binary, "__managedcode"),
    };
    *out = (struct frames){0};
    if (!r.eh_frame || !r.eh_frame->stored.size)
        return true;
    r.data =
        (Elf_Data){.d_buf = (void *)r.eh_frame->stored.data, .d_size = r.eh_frame->stored.size};

    Dwarf_CFI_Entry entry;
    Dwarf_Off offset = 0, next;
    bool damaged;
    for (; next_entry(&r, offset, &next, &entry, &damaged); offset = next) {
        struct frame frame;
        if (dwarf_cfi_cie_p(&entry))
            continue;
        damaged = !read_fde(&r, &entry.fde, &frame);
        if (damaged)
            break;
        if (frame.start < frame.end)
            vec_push(out, frame);
    }
    intmap_deinit(&r.cies);
    arena_deinit(&r.arena);
    vec_sort(out, by_start);
    return !damaged ||
           fail(err, ERR_MALFORMED, "%s: .eh_frame+%#zx is damaged; copy or publish the file again",
                image->binary->path, (size_t)offset);
}

void frames_deinit(struct frames *frames)
{
    vec_deinit(frames);
}

static int holds(const void *key, const void *item)
{
    uint64_t vaddr = *(const uint64_t *)key;
    const struct frame *frame = item;
    return vaddr < frame->start ? -1 : vaddr >= frame->end;
}

const struct frame *frames_find(const struct frames *frames, uint64_t vaddr)
{
    return frames->count
               ? bsearch(&vaddr, frames->items, frames->count, sizeof *frames->items, holds)
               : NULL;
}

const struct frame *frames_last_funclet(const struct frames *frames, const struct frame *body)
{
    const struct frame *last = body;
    while (last + 1 < frames->items + frames->count && last[1].method_start == body->start &&
           last[1].start == last->end)
        last++;
    return last;
}
