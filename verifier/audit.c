#include "verifier/audit.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/printable.h"
#include "base/text.h"
#include "image/placeholder.h"
#include "verifier/naming.h"

/* A mangled name and the name of a repaired unit both start with the assembly, and the program is
 * named after its main one. Only the order of examples depends on this guess. */
static bool is_own(const struct audit *audit, const char *subject, const struct info_entry *entry)
{
    const char *program = path_file_name(audit->image->binary->path);
    if (entry && audit->findings->repaired && audit_is_managed(audit, entry)) {
        const char *unit = info_entry(&audit->info, info_unit(&audit->info, entry)->root)->name;
        subject = unit && !text_after(unit, "managed/") ? unit : subject;
    }
    size_t length = strcspn(program, ".-_ ");
    return strncmp(subject, program, length) == 0 && !isalnum((unsigned char)subject[length]);
}

void audit_index_symbols(struct audit *audit)
{
    const struct elf_file *file = audit->image->debug;
    vec_each (symbol, &audit->image->symbols) {
        const Elf64_Sym *entry = &symbol->entry;
        unsigned type = ELF64_ST_TYPE(entry->st_info);
        /* .NET 8 gives stubs no type. On arm64, $x and $d only mark the kind of contents. */
        if (elf_file_holds_code(file, entry) &&
            (type == STT_FUNC || (type == STT_NOTYPE && symbol->name[0] != '$')))
            vec_push(&audit->code_symbols,
                     (struct audit_symbol){{entry->st_value, entry->st_value + entry->st_size},
                                           symbol,
                                           is_own(audit, symbol->name, NULL)});
    }
    vec_sort(&audit->code_symbols, extent_order);
    if (audit->code_symbols.count &&
        elf_file_section(audit->image->binary, ".note.gnu.gold-version"))
        audit->tombstone_limit = audit->code_symbols.items[0].extent.start;
}

/* One that lies on code is judged as any other function. */
static bool is_placeholder(const struct audit *audit, const struct info_entry *entry,
                           struct extent extent)
{
    const char *name = naming_demangle(entry->name);
    if (!name || !text_equal(name, PLACEHOLDER_NAME))
        return false;
    const struct audit_symbol *symbol = audit_symbol_before(audit, extent.end - 1);
    size_t before = vec_count_up_to(&audit->frames, extent.end - 1);
    return symbol && symbol->extent.start < extent.start && symbol->extent.end <= extent.start &&
           before && audit->frames.items[before - 1].end <= extent.start;
}

void audit_index_functions(struct audit *audit)
{
    const struct debug_info *info = &audit->info;
    vec_each (entry, &info->entries)
        if (entry->tag == DW_TAG_subprogram)
            run_each (extent, &info->extents, entry->extents)
                if (!is_placeholder(audit, entry, *extent))
                    vec_push(&audit->functions,
                             (struct info_claim){*extent, info_index(info, entry)});
    vec_sort(&audit->functions, extent_order);
}

void audit_deinit(struct audit *audit)
{
    info_deinit(&audit->info);
    frames_deinit(&audit->frames);
    sources_deinit(&audit->sources);
    method_tables_deinit(&audit->method_tables);
    intmap_deinit(&audit->static_blocks);
    vec_deinit(&audit->functions);
    vec_deinit(&audit->code_symbols);
    buffer_deinit(&audit->scratch);
}

struct audit audit_fork(const struct audit *audit)
{
    struct audit fork = *audit;
    fork.scratch = (struct buffer){0};
    /* Little of it is ever touched, but calloc would clear it all. */
    fork.findings = mmap(NULL, sizeof *fork.findings, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fork.findings == MAP_FAILED)
        memory_exhausted();
    fork.findings->managed = audit->findings->managed;
    fork.findings->repaired = audit->findings->repaired;
    return fork;
}

void audit_join(struct audit *audit, struct audit *fork)
{
    findings_merge(audit->findings, fork->findings);
    munmap(fork->findings, sizeof *fork->findings);
    buffer_deinit(&fork->scratch);
}

static void record(struct audit *audit, struct example *example, const struct info_entry *entry,
                   uint64_t vaddr, const char *format, va_list args)
{
    if (!example)
        return;
    char detail[2 * sizeof example->detail];
    vsnprintf(detail, sizeof detail, format, args);
    printable_copy(example->detail, sizeof example->detail, detail);
    example->vaddr = vaddr;
    example->entry_off = entry ? audit->info.offsets.items[info_index(&audit->info, entry)] : 0;
}

static struct example *add_about(struct audit *audit, enum rule_id rule,
                                 const struct info_entry *entry)
{
    audit->scratch.size = 0;
    naming_describe(&audit->info, entry, &audit->scratch);
    const char *subject = buffer_cstring(&audit->scratch);
    return findings_add(audit->findings, rule, subject, is_own(audit, subject, entry));
}

void flag_entry(struct audit *audit, enum rule_id rule, const struct info_entry *entry,
                uint64_t vaddr, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    record(audit, add_about(audit, rule, entry), entry, vaddr, format, args);
    va_end(args);
}

void flag_named(struct audit *audit, enum rule_id rule, const char *subject, uint64_t vaddr,
                const char *format, ...)
{
    va_list args;
    va_start(args, format);
    record(audit, findings_add(audit->findings, rule, subject, is_own(audit, subject, NULL)), NULL,
           vaddr, format, args);
    va_end(args);
}

void flag_code(struct audit *audit, enum rule_id rule, uint64_t vaddr, const char *format, ...)
{
    const struct info_claim *function = audit_function_at(audit, vaddr);
    const struct audit_symbol *nearest = audit_symbol_before(audit, vaddr);
    va_list args;
    va_start(args, format);
    const struct info_entry *entry = function ? info_entry(&audit->info, function->entry) : NULL;
    struct example *example =
        entry ? add_about(audit, rule, entry)
              : findings_add(audit->findings, rule, nearest ? nearest->symbol->name : "code",
                             nearest && nearest->is_own);
    record(audit, example, entry, vaddr, format, args);
    va_end(args);
}

const struct info_claim *audit_function_at(const struct audit *audit, uint64_t vaddr)
{
    size_t before = vec_count_up_to(&audit->functions, vaddr);
    const struct info_claim *function = before ? &audit->functions.items[before - 1] : NULL;
    return function && vaddr < function->extent.end ? function : NULL;
}

const struct line_sequence *audit_sequence_at(const struct audit *audit, uint64_t vaddr)
{
    size_t before = vec_count_up_to(&audit->info.sequences, vaddr);
    const struct line_sequence *sequence = before ? &audit->info.sequences.items[before - 1] : NULL;
    return sequence && vaddr < sequence->extent.end ? sequence : NULL;
}

static uint32_t rows_up_to(const struct audit *audit, const struct line_sequence *sequence,
                           uint64_t vaddr)
{
    const struct info_line_row *rows = &audit->info.rows.items[sequence->rows.first];
    return (uint32_t)count_up_to(rows, sequence->rows.count, sizeof *rows, vaddr);
}

const struct info_line_row *audit_row_at(const struct audit *audit, uint64_t vaddr)
{
    const struct line_sequence *sequence = audit_sequence_at(audit, vaddr);
    if (!sequence)
        return NULL;
    return &audit->info.rows.items[sequence->rows.first + rows_up_to(audit, sequence, vaddr) - 1];
}

/* The index of the first row that starts after `vaddr`. */
static uint32_t first_row_after(const struct audit *audit, uint64_t vaddr)
{
    size_t before = vec_count_up_to(&audit->info.sequences, vaddr);
    if (!before)
        return 0;
    const struct line_sequence *sequence = &audit->info.sequences.items[before - 1];
    return sequence->rows.first + rows_up_to(audit, sequence, vaddr);
}

struct info_run audit_rows_in(const struct audit *audit, struct extent extent)
{
    uint32_t first = extent.start ? first_row_after(audit, extent.start - 1) : 0;
    return (struct info_run){first, first_row_after(audit, extent.end - 1) - first};
}

const struct audit_symbol *audit_symbol_before(const struct audit *audit, uint64_t vaddr)
{
    size_t before = vec_count_up_to(&audit->code_symbols, vaddr);
    return before ? &audit->code_symbols.items[before - 1] : NULL;
}

bool audit_is_tombstone(const struct audit *audit, uint64_t start)
{
    return start <= 1 || start >= UINT64_MAX - 1 || start < audit->tombstone_limit;
}

bool audit_minds_dead_code(const struct audit *audit, struct extent extent)
{
    if (audit->findings->managed)
        return true;
    bool starts_low = extent.start < extent.end && extent.start < UINT64_MAX - 1;
    return starts_low && audit_symbol_before(audit, extent.end - 1);
}
