#include "verifier/deep/disassembler.h"

#include <dlfcn.h>
#include <stdio.h>

enum { OLDEST_VERSION = 14, NEWEST_VERSION = 40, LONGEST_INSTRUCTION = 15 };

/* From llvm-c/Disassembler.h, whose interface is stable. It is restated so that building does not
 * need LLVM either. */
enum { LLVM_OPTION_OTHER_SYNTAX = 4 };
typedef void llvm_initialize(void);
typedef void *llvm_create(const char *triple, const char *cpu, const char *features, void *info,
                          int tag, void *operand_callback, void *symbol_callback);
typedef int llvm_set_options(void *context, uint64_t options);
typedef size_t llvm_decode(void *context, uint8_t *bytes, uint64_t size, uint64_t pc, char *text,
                           size_t text_size);
typedef void llvm_dispose(void *context);

/* Compiled code repeats itself, and LLVM takes a microsecond for each instruction, so answers are
 * remembered. No instruction is the start of another, which makes a match of all its bytes proof.
 * The length is not known beforehand, so a slot is chosen by as many bytes as the last instruction
 * with the same first three had. */
enum { MEMO_BITS = 16 };

struct memo {
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction instruction;
};

struct disassembler {
    enum arch arch;
    void *context;
    llvm_decode *decode;
    llvm_dispose *dispose;
    uint8_t likely_sizes[1 << MEMO_BITS];
    struct memo memos[1 << MEMO_BITS];
};

static void *find_library(void)
{
    static const char *const patterns[][2] = {
        {"libLLVM.so.", ".1"}, {"libLLVM-", ".so.1"}, {"libLLVM-", ".so"}};
    void *library = NULL;
    for (int version = NEWEST_VERSION; version >= OLDEST_VERSION && !library; version--) {
        for (size_t i = 0; i < COUNT_OF(patterns) && !library; i++) {
            char name[32];
            snprintf(name, sizeof name, "%s%d%s", patterns[i][0], version, patterns[i][1]);
            library = dlopen(name, RTLD_LAZY);
        }
    }
    return library ? library : dlopen("libLLVM.so", RTLD_LAZY);
}

static bool initialize_target(void *library, enum arch arch)
{
    static const char *const stages[] = {"TargetInfo", "TargetMC", "Disassembler"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        char name[64];
        snprintf(name, sizeof name, "LLVMInitialize%s%s", arch == ARCH_X64 ? "X86" : "AArch64",
                 stages[i]);
        llvm_initialize *initialize = (llvm_initialize *)dlsym(library, name);
        if (!initialize)
            return false;
        initialize();
    }
    return true;
}

static bool start(struct disassembler *d, void *library)
{
    llvm_create *create = (llvm_create *)dlsym(library, "LLVMCreateDisasmCPUFeatures");
    llvm_set_options *set_options = (llvm_set_options *)dlsym(library, "LLVMSetDisasmOptions");
    d->decode = (llvm_decode *)dlsym(library, "LLVMDisasmInstruction");
    d->dispose = (llvm_dispose *)dlsym(library, "LLVMDisasmDispose");
    if (!create || !set_options || !d->decode || !d->dispose ||
        !initialize_target(library, d->arch))
        return false;
    if (d->arch == ARCH_ARM64) {
        d->context = create("aarch64-linux-gnu", "", "+v8.7a,+aes,+sha2,+fullfp16,+sve2", NULL, 0,
                            NULL, NULL);
        return d->context;
    }
    d->context = create("x86_64-linux-gnu", "", "", NULL, 0, NULL, NULL);
    return d->context && set_options(d->context, LLVM_OPTION_OTHER_SYNTAX);
}

/* The library is never unloaded: LLVM registers its targets for the life of the process. */
bool disassembler_open(enum arch arch, const char *library_path, struct disassembler **out,
                       struct error *err)
{
    static const char advice[] = "install LLVM 14 or later (such as the package libllvm19), or set "
                                 "AOTSYM_LLVM to its libLLVM file";
    void *library = library_path ? dlopen(library_path, RTLD_LAZY) : find_library();
    if (!library)
        return fail(err, ERR_IO, "--deep needs LLVM, which is missing (%s); %s", dlerror(), advice);
    *out = memory_zeroed(1, sizeof **out);
    (*out)->arch = arch;
    return start(*out, library) ||
           fail(err, ERR_UNSUPPORTED, "--deep needs LLVM, but %s has no disassembler for %s; %s",
                library_path ? library_path : "the one installed",
                arch == ARCH_X64 ? "x64" : "arm64", advice);
}

void disassembler_close(struct disassembler *disassembler)
{
    if (disassembler && disassembler->context)
        disassembler->dispose(disassembler->context);
    free(disassembler);
}

static size_t slot_for(struct bytes code, size_t length)
{
    struct cursor c = cursor_at(code, 0);
    length = length < code.size ? length : code.size;
    uint64_t key = cursor_uint(&c, length < sizeof key ? length : sizeof key);
    return key * 0x9e3779b97f4a7c15U >> (64 - MEMO_BITS); /* 2^64 / golden ratio */
}

const struct instruction *disassembler_decode(struct disassembler *d, struct bytes code)
{
    uint8_t *likely_size = &d->likely_sizes[slot_for(code, 3)];
    struct memo *memo = &d->memos[slot_for(code, *likely_size)];
    size_t size = memo->instruction.size;
    if (size && size <= code.size && memcmp(memo->bytes, code.data, size) == 0)
        return &memo->instruction;

    char text[256];
    size_t offered = code.size < LONGEST_INSTRUCTION ? code.size : LONGEST_INSTRUCTION;
    size = d->decode(d->context, (uint8_t *)code.data, offered, 0, text, sizeof text);
    if (!size || size > offered)
        return NULL;
    *likely_size = (uint8_t)size;
    memo = &d->memos[slot_for(code, size)];
    memcpy(memo->bytes, code.data, size);
    memo->instruction = instruction_from_text(d->arch, text, size);
    return &memo->instruction;
}
