/* mangling.h: the fixed parts of the names that the NativeAOT compiler gives its symbols.
 *
 * metadata/mangler.c has the whole scheme. These prefixes serve readers that have only a symbol. */
#pragma once

/* Assemblies whose names start with the first are abbreviated to the second. */
#define CLR_PRIVATE_ASSEMBLY "System.Private."
#define CLR_MANGLED_PRIVATE "S_P_"
/* The start of the name of each type and method of the core library. */
#define CLR_MANGLED_CORELIB CLR_MANGLED_PRIVATE "CoreLib_"

/* Before a type's name: T[], any other array of T, and the box of a struct. */
#define CLR_MANGLED_VECTOR "__Array<"
#define CLR_MANGLED_ARRAY "__MDArray<"
#define CLR_MANGLED_BOX "Boxed_"

/* Within the symbol of a method's variant that takes a continuation (.NET 11's runtime async). */
#define CLR_MANGLED_ASYNC_VARIANT "__<AsyncCallable>"
/* Before the symbol of a method that can be suspended: the stub that resumes it. */
#define CLR_MANGLED_RESUME "Internal_CompilerGenerated__Module___<Resume>"

/* Before a type's name: the cell that points to the object that holds its static references. */
#define CLR_MANGLED_GC_STATICS "__GCSTATICS"
/* The start of the name of the MethodTable of such an object. */
#define CLR_MANGLED_GC_STATICS_TYPE "__GCStaticEEType_"
/* The start of the name of the MethodTable that runtime async gives continuations of one shape. */
#define CLR_MANGLED_CONTINUATION_TYPE "__Continuation_"
