/* core.c: an ELF core file as a target. See core(5), and fs/binfmt_elf.c in Linux for the notes. */
#include <inttypes.h>
#include <signal.h>

#include "base/search.h"
#include "base/text.h"
#include "inspect/backends.h"
#include "inspect/modules.h"
#include "stacks/elf_notes.h"

/* Offsets in elf_prstatus, elf_prpsinfo and siginfo_t, which are the same on both processors. */
enum { STATUS_SIGNAL = 12, STATUS_THREAD = 32, STATUS_REGISTERS = 112, INFO_PID = 24 };
enum { SIGINFO_CODE = 8, SIGINFO_DETAILS = 16 };
enum { SMALLEST_PAGE = 4096 };

struct piece {
    uint64_t address;
    struct bytes bytes;
};

struct core {
    const char *path;
    struct mapping mapping;
    uint64_t whole_size;      /* that the file would have if it were not truncated */
    VEC(struct piece) pieces; /* by address */
    VEC(struct mapped_file) files;
    uint64_t executable, vdso; /* where their ELF headers are, or zero */
    bool is_from_gdb;
};

struct bytes core_at(const struct core *core, uint64_t address)
{
    size_t next = first_index(i, core->pieces.count, core->pieces.items[i].address > address);
    if (!next)
        return (struct bytes){0};
    const struct piece *piece = &core->pieces.items[next - 1];
    struct cursor c = cursor_at(piece->bytes, address - piece->address);
    return cursor_bytes(&c, cursor_left(&c));
}

static size_t read_core(void *context, uint64_t address, void *out, size_t size)
{
    struct bytes bytes = core_at(context, address);
    size = size < bytes.size ? size : bytes.size;
    if (size)
        memcpy(out, bytes.data, size);
    return size;
}

static uint64_t number_at(struct bytes bytes, size_t offset, size_t size)
{
    struct cursor c = cursor_at(bytes, offset);
    return cursor_uint(&c, size);
}

/* The thread that took the signal comes first, or is the only one that names a signal. */
static void read_thread(struct target *target, struct bytes status)
{
    struct cursor c = cursor_at(status, STATUS_REGISTERS);
    struct target_thread thread = {
        (uint32_t)number_at(status, STATUS_THREAD, 4),
        registers_from_kernel(target->space.arch, cursor_bytes(&c, cursor_left(&c))),
    };
    vec_push(&target->threads, thread);
    int number = (int)number_at(status, STATUS_SIGNAL, 2);
    if (number && !target->signal.number)
        target->signal = (struct target_signal){number, thread.id};
}

static void read_signal(struct target_signal *signal, struct bytes info)
{
    if (signal->has_details || !signal->number || (int)number_at(info, 0, 4) != signal->number)
        return;
    signal->has_details = true;
    signal->code = (int)number_at(info, SIGINFO_CODE, 4);
    if (signal->code > 0)
        signal->address = number_at(info, SIGINFO_DETAILS, 8);
    else
        signal->sender = (uint32_t)number_at(info, SIGINFO_DETAILS, 4);
}

static void read_auxiliary_vector(struct core *core, struct bytes vector)
{
    for (struct cursor c = cursor_at(vector, 0); cursor_left(&c);) {
        uint64_t key = cursor_u64(&c), value = cursor_u64(&c);
        if (key == AT_PHDR)
            core->executable = value - value % SMALLEST_PAGE;
        else if (key == AT_SYSINFO_EHDR)
            core->vdso = value;
    }
}

static void read_files(struct core *core, struct bytes note)
{
    struct cursor c = cursor_at(note, 0);
    uint64_t count = cursor_u64(&c), page = cursor_u64(&c);
    struct cursor ranges = cursor_sub(&c, count <= note.size ? count * 24 : UINT64_MAX);
    while (cursor_left(&ranges) && cursor_left(&c)) {
        struct mapped_file file;
        file.start = cursor_u64(&ranges);
        file.end = cursor_u64(&ranges);
        file.offset = cursor_u64(&ranges) * page;
        file.path = cursor_string(&c);
        vec_push(&core->files, file);
    }
}

static void read_notes(struct target *target, struct bytes notes)
{
    struct core *core = target->core;
    struct cursor c = cursor_at(notes, 0);
    for (struct elf_note note; elf_note_next(&c, sizeof(Elf64_Word), &note);) {
        core->is_from_gdb |= text_equal(note.owner, "GDB");
        if (!text_equal(note.owner, "CORE"))
            continue;
        if (note.type == NT_PRSTATUS)
            read_thread(target, note.contents);
        else if (note.type == NT_PRPSINFO)
            target->pid = (uint32_t)number_at(note.contents, INFO_PID, 4);
        else if (note.type == NT_SIGINFO)
            read_signal(&target->signal, note.contents);
        else if (note.type == NT_AUXV)
            read_auxiliary_vector(core, note.contents);
        else if (note.type == NT_FILE)
            read_files(core, note.contents);
    }
}

static void add_piece(struct core *core, struct piece piece)
{
    struct piece *last = core->pieces.count ? vec_last(&core->pieces) : NULL;
    if (last && last->address + last->bytes.size == piece.address &&
        last->bytes.data + last->bytes.size == piece.bytes.data)
        last->bytes.size += piece.bytes.size;
    else
        vec_push(&core->pieces, piece);
}

static void read_segment(struct target *target, const Elf64_Phdr *segment)
{
    struct core *core = target->core;
    struct cursor c = cursor_at(core->mapping.bytes, segment->p_offset);
    bool is_cut = segment->p_filesz > cursor_left(&c);
    struct bytes bytes = cursor_bytes(&c, is_cut ? cursor_left(&c) : segment->p_filesz);
    if (is_cut && segment->p_offset + segment->p_filesz > core->whole_size)
        core->whole_size = segment->p_offset + segment->p_filesz;
    if (segment->p_type == PT_NOTE) {
        read_notes(target, bytes);
        target->lacks_threads |= is_cut;
    } else if (segment->p_type == PT_LOAD && bytes.size) {
        add_piece(core, (struct piece){segment->p_vaddr, bytes});
    }
}

static const char *compression_of(struct bytes bytes)
{
    uint64_t magic = number_at(bytes, 0, 4);
    return magic == 0xfd2fb528              ? "zstd"
           : magic == 0x184d2204            ? "lz4"
           : magic == 0x587a37fd            ? "xz"
           : (magic & 0xffffff) == 0x088b1f ? "gzip"
                                            : NULL;
}

static bool read_header(struct target *target, Elf64_Ehdr *header, struct error *err)
{
    struct bytes bytes = target->core->mapping.bytes;
    if (!bytes.size)
        return fail(err, ERR_MALFORMED,
                    "is empty; check `ulimit -c` and the free space where it was written");
    if (compression_of(bytes))
        return fail(err, ERR_UNSUPPORTED, "is compressed; unpack it with `%s -d`",
                    compression_of(bytes));
    if (bytes.size < SELFMAG || memcmp(bytes.data, ELFMAG, SELFMAG) != 0)
        return fail(err, ERR_UNSUPPORTED, "is not an ELF core file");
    if (bytes.size < sizeof *header)
        return fail(err, ERR_MALFORMED, "is truncated within its header, so nothing can be read");
    memcpy(header, bytes.data, sizeof *header);
    if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
        (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
        return fail(err, ERR_UNSUPPORTED, "is not from linux-x64 or linux-arm64");
    if (header->e_type != ET_CORE)
        return fail(err, ERR_UNSUPPORTED,
                    "is not a core file; give the program first and the core second");
    target->space.arch = header->e_machine == EM_X86_64 ? ARCH_X64 : ARCH_ARM64;
    return true;
}

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct piece *)a)->address, ((const struct piece *)b)->address);
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct mapped_file *)a)->start, ((const struct mapped_file *)b)->start);
}

/* With 65,535 segments or more, the count is in a section header at the end of the file. If that
 * is lost, the table ends where the first segment's contents begin. */
static uint64_t segment_count(struct bytes file, const Elf64_Ehdr *header)
{
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    uint64_t count = number_at(file, header->e_shoff + offsetof(Elf64_Shdr, sh_info), 4);
    uint64_t end = number_at(file, header->e_phoff + offsetof(Elf64_Phdr, p_offset), 8);
    return count ? count : (end - header->e_phoff) / sizeof(Elf64_Phdr);
}

static bool read_contents(struct target *target, struct error *err)
{
    struct core *core = target->core;
    Elf64_Ehdr header;
    if (!read_header(target, &header, err))
        return false;
    struct cursor table = cursor_at(core->mapping.bytes, header.e_phoff);
    for (uint64_t left = segment_count(core->mapping.bytes, &header); left; left--) {
        Elf64_Phdr segment;
        const uint8_t *entry = cursor_take(&table, sizeof segment);
        if (!entry)
            return fail(err, ERR_MALFORMED,
                        "is truncated within its table of segments, so nothing can be read");
        memcpy(&segment, entry, sizeof segment);
        read_segment(target, &segment);
    }
    vec_sort(&core->pieces, by_address);
    vec_sort(&core->files, by_start);
    if (!core->pieces.count && !target->threads.count)
        return fail(err, ERR_MALFORMED,
                    "is truncated or damaged: it holds neither threads nor memory");

    /* gdb names the signal that it stopped the process with, or a breakpoint's. */
    int number = target->signal.number;
    if (number == SIGSTOP || number == SIGINT || (number == SIGTRAP && core->is_from_gdb))
        target->signal = (struct target_signal){0};
    return true;
}

static uint64_t first_elf_header(const struct core *core)
{
    vec_each (piece, &core->pieces)
        if (piece->bytes.size >= SELFMAG && memcmp(piece->bytes.data, ELFMAG, SELFMAG) == 0)
            return piece->address;
    return 0;
}

/* qemu writes no list of files, and gcore writes it last, where truncation takes it. */
static void find_modules(struct target *target)
{
    const struct core *core = target->core;
    modules_add_mapped(target, core->files.items, core->files.count);
    if (!core->files.count) {
        uint64_t header = core->executable ? core->executable : first_elf_header(core);
        const char *root = target->sysroot;
        target->sysroot = NULL;
        const struct target_module *executable = modules_add(target, target->binary_hint, header);
        target->sysroot = root;
        if (executable)
            modules_add_linked(target, executable);
    }
    if (core->vdso)
        modules_add(target, "[vdso]", core->vdso);
}

static void warn_if_truncated(struct target *target)
{
    const struct core *core = target->core;
    if (core->whole_size)
        target_warn(target, "%s is truncated: it has %zu of %" PRIu64 " bytes, and lacks %s",
                    core->path, core->mapping.bytes.size, core->whole_size,
                    target->lacks_threads ? "the registers of some or all threads"
                                          : "the memory at the highest addresses");
}

/* The binary of a symbol file is named like it, without the extension. */
static const char *binary_of(struct arena *arena, const char *program)
{
    bool is_symbols = text_ends_with(program, ".dbg") || text_ends_with(program, ".debug");
    return arena_strndup(arena, program,
                         is_symbols ? (size_t)(strrchr(program, '.') - program) : strlen(program));
}

bool target_open_core(struct target *target, const char *program, const char *path,
                      const char *sysroot, struct error *err)
{
    struct core *core = memory_zeroed(1, sizeof *core);
    target_init(target, TARGET_CORE, read_core, core);
    target->core = core;
    target->sysroot = sysroot ? arena_strdup(&target->arena, sysroot) : NULL;
    target->binary_hint = binary_of(&target->arena, program);
    core->path = arena_strdup(&target->arena, path);
    if (!mapping_open(&core->mapping, path, err))
        return false;
    if (!read_contents(target, err))
        return fail_in(err, path);
    warn_if_truncated(target);
    find_modules(target);
    if (!target->modules.count)
        return fail(err, ERR_MALFORMED, "%s: is truncated or damaged: the program is not in it",
                    path);
    if (!target_load_symbols(target, program, err))
        return false;
    if (target->program->file->lacks_unwind_data)
        return fail(err, ERR_IO,
                    "%s: its binary is needed too, for the code that a core leaves out; put it "
                    "beside that file",
                    program);
    return true;
}

void core_close(struct core *core)
{
    if (!core)
        return;
    mapping_close(&core->mapping);
    vec_deinit(&core->pieces);
    vec_deinit(&core->files);
    free(core);
}
