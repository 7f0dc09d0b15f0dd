/* Writes an object file whose DWARF comes from llvm-c's DIBuilder, with no compiler in between.
 *
 * usage: dibuilder TRIPLE DWARF_VERSION OPTIMIZATION_LEVEL STRUCT_BITS OUTPUT
 *
 * The program has `struct Span { long from, to; }`, said to have STRUCT_BITS bits, a global of that
 * type, and a function with a parameter and a local in a block. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#define TEXT(literal) literal, sizeof(literal) - 1

enum { DW_ATE_SIGNED = 5 };

struct program {
    LLVMModuleRef module;
    LLVMDIBuilderRef debug;
    LLVMMetadataRef file, unit, number;
};

static void add_flag(LLVMModuleRef module, const char *name, unsigned value)
{
    LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                      LLVMValueAsMetadata(LLVMConstInt(LLVMInt32Type(), value, false)));
}

static void add_global(const struct program *p, unsigned struct_bits)
{
    LLVMMetadataRef space = LLVMDIBuilderCreateNameSpace(p->debug, NULL, TEXT("made"), false);
    LLVMMetadataRef members[] = {
        LLVMDIBuilderCreateMemberType(p->debug, space, TEXT("from"), p->file, 2, 64, 0, 0,
                                      LLVMDIFlagZero, p->number),
        LLVMDIBuilderCreateMemberType(p->debug, space, TEXT("to"), p->file, 2, 64, 0, 64,
                                      LLVMDIFlagZero, p->number),
    };
    LLVMMetadataRef span =
        LLVMDIBuilderCreateStructType(p->debug, space, TEXT("Span"), p->file, 2, struct_bits, 0,
                                      LLVMDIFlagZero, NULL, members, 2, 0, NULL, TEXT(""));

    LLVMTypeRef storage = LLVMArrayType2(LLVMInt64Type(), 2);
    LLVMValueRef global = LLVMAddGlobal(p->module, storage, "span");
    LLVMSetInitializer(global, LLVMConstNull(storage));
    LLVMMetadataRef variable = LLVMDIBuilderCreateGlobalVariableExpression(
        p->debug, p->unit, TEXT("span"), TEXT(""), p->file, 3, span, false,
        LLVMDIBuilderCreateExpression(p->debug, NULL, 0), NULL, 0);
    LLVMGlobalSetMetadata(global, LLVMGetMDKindID(TEXT("dbg")), variable);
}

/* Moves on to a line, and says that `variable` has `value` from there. */
static void bind(const struct program *p, LLVMBuilderRef code, LLVMMetadataRef scope, unsigned line,
                 LLVMMetadataRef variable, LLVMValueRef value)
{
    LLVMMetadataRef at =
        LLVMDIBuilderCreateDebugLocation(LLVMGetGlobalContext(), line, 1, scope, NULL);
    LLVMSetCurrentDebugLocation2(code, at);
    LLVMDIBuilderInsertDbgValueRecordAtEnd(p->debug, value, variable,
                                           LLVMDIBuilderCreateExpression(p->debug, NULL, 0), at,
                                           LLVMGetInsertBlock(code));
}

static void add_function(const struct program *p)
{
    LLVMTypeRef number = LLVMInt64Type(), signature = LLVMFunctionType(number, &number, 1, false);
    LLVMValueRef function = LLVMAddFunction(p->module, "_start", signature);
    LLVMMetadataRef types[] = {p->number, p->number};
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(p->debug, p->file, types, 2, LLVMDIFlagZero);
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateFunction(p->debug, p->file, TEXT("_start"), TEXT(""), p->file, 5, type,
                                    false, true, 5, LLVMDIFlagPrototyped, true);
    LLVMSetSubprogram(function, scope);
    LLVMMetadataRef block = LLVMDIBuilderCreateLexicalBlock(p->debug, scope, p->file, 6, 1);

    LLVMBuilderRef code = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(code, LLVMAppendBasicBlock(function, "entry"));
    LLVMValueRef seed = LLVMGetParam(function, 0);
    bind(p, code, scope, 6,
         LLVMDIBuilderCreateParameterVariable(p->debug, scope, TEXT("seed"), 1, p->file, 5,
                                              p->number, true, LLVMDIFlagZero),
         seed);
    LLVMValueRef square = LLVMBuildMul(code, seed, seed, "");
    bind(p, code, block, 7,
         LLVMDIBuilderCreateAutoVariable(p->debug, block, TEXT("square"), p->file, 7, p->number,
                                         true, LLVMDIFlagZero, 0),
         square);
    LLVMValueRef next = LLVMBuildCall2(code, signature, function, &square, 1, "");
    LLVMBuildRet(code, LLVMBuildAdd(code, next, square, ""));
    LLVMDisposeBuilder(code);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    struct program p = {.module = LLVMModuleCreateWithName("made")};
    add_flag(p.module, "Dwarf Version", (unsigned)atoi(argv[2]));
    add_flag(p.module, "Debug Info Version", LLVMDebugMetadataVersion());
    p.debug = LLVMCreateDIBuilder(p.module);
    p.file = LLVMDIBuilderCreateFile(p.debug, TEXT("made.cpp"), TEXT("/src"));
    p.unit = LLVMDIBuilderCreateCompileUnit(
        p.debug, LLVMDWARFSourceLanguageC_plus_plus, p.file, TEXT("DIBuilder"), true, TEXT(""), 0,
        TEXT(""), LLVMDWARFEmissionFull, 0, false, false, TEXT(""), TEXT(""));
    p.number =
        LLVMDIBuilderCreateBasicType(p.debug, TEXT("long"), 64, DW_ATE_SIGNED, LLVMDIFlagZero);
    add_global(&p, (unsigned)atoi(argv[4]));
    add_function(&p);
    LLVMDIBuilderFinalize(p.debug);
    LLVMVerifyModule(p.module, LLVMAbortProcessAction, NULL);

    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMTargetRef target;
    char *problem;
    if (LLVMGetTargetFromTriple(argv[1], &target, &problem) ||
        LLVMTargetMachineEmitToFile(LLVMCreateTargetMachine(target, argv[1], "", "",
                                                            (LLVMCodeGenOptLevel)atoi(argv[3]),
                                                            LLVMRelocPIC, LLVMCodeModelDefault),
                                    p.module, argv[5], LLVMObjectFile, &problem)) {
        fprintf(stderr, "%s\n", problem);
        return 1;
    }
    return 0;
}
