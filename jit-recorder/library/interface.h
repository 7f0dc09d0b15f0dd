/* interface.h: the interface between ILC and its JIT, as far as the recorder uses it.
 *
 * The structures are those of corinfo.h and cordebuginfo.h in dotnet/runtime, under the names in
 * the comments. What differs between compilers is in one row of a table each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stands for a method, a type or a method's IL, in one thread of the compiler. Zero is none. */
typedef uintptr_t jit_handle;

/* The compiler's callbacks that the recorder watches or calls. Each takes the compiler's object and
 * a place for an exception, and then only integers and pointers. */
#define JIT_CALLBACKS(X)                                                                           \
    X(getMethodSig)                                                                                \
    X(getMethodInfo)                                                                               \
    X(beginInlining)                                                                               \
    X(reportInliningDecision)                                                                      \
    X(getEHinfo)                                                                                   \
    X(getMethodClass)                                                                              \
    X(resolveVirtualMethod)                                                                        \
    X(getClassNameFromMetadata)                                                                    \
    X(getTypeInstantiationArgument)                                                                \
    X(printClassName)                                                                              \
    X(getClassAssemblyName)                                                                        \
    X(getChildType)                                                                                \
    X(getFieldInfo)                                                                                \
    X(setBoundaries)                                                                               \
    X(setVars)                                                                                     \
    X(reportRichMappings)                                                                          \
    X(getMethodDefFromMethod)                                                                      \
    X(printMethodName)                                                                             \
    X(getCallInfo)                                                                                 \
    X(getAsyncOtherVariant)

#define JIT_ENUMERATOR(name) JIT_##name,
enum jit_callback { JIT_CALLBACKS(JIT_ENUMERATOR) JIT_CALLBACK_COUNT };

enum { JIT_MAX_SLOTS = 256, JIT_NO_SLOT = -1, JIT_GUID_TEXT_SIZE = 37 };

struct jit_version {
    const char *guid; /* changes with any change to the interface */
    int slot_count;
    int slots[JIT_CALLBACK_COUNT];
    /* Of NativeVarInfo, which begins with its range. */
    uint8_t variable_size, variable_number_offset;
    bool has_call_offsets; /* else jit_inline_node.call_offset is uninitialized */
    bool has_whole_links;  /* else a failed attempt to inline cuts the tree's links */
};

/* Ends with a row of zeros. */
extern const struct jit_version jit_versions[];

struct jit_guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

void jit_format_guid(const struct jit_guid *guid, char out[JIT_GUID_TEXT_SIZE]);
/* NULL for an interface that is not in the table. */
const struct jit_version *jit_find_version(const char *guid);

/* JitInterfaceWrapper, through which the JIT reaches the compiler. Its virtual methods throw C++
 * exceptions, whereas the callbacks behind them are plain C. */
struct jit_wrapper {
    void *vtable, *compiler;
    void **callbacks;
};

/* CORINFO_METHOD_INFO, as far as it is read */
struct jit_method_info {
    jit_handle method, scope;
    const uint8_t *il;
    uint32_t il_size, max_stack, clause_count;
};

/* ICorJitCompiler */
struct jit {
    const struct jit_methods *methods;
};

struct jit_methods {
    /* Zero is success. */
    int (*compile_method)(struct jit *jit, struct jit_wrapper *wrapper,
                          struct jit_method_info *info, unsigned flags, uint8_t **code,
                          uint32_t *code_size);
    void (*shut_down)(struct jit *jit, void *info);
    void (*get_version)(struct jit *jit, struct jit_guid *out);
    void (*set_target_os)(struct jit *jit, int os);
};

/* CORINFO_SIG_INFO */
struct jit_signature {
    uint32_t convention, padding;
    uint64_t before[5];
    uint32_t type_argument_count;
    const jit_handle *type_arguments;
    uint64_t after[24]; /* more than any compiler fills */
};

enum { CORINFO_CALLCONV_ASYNCCALL = 0x100 };

/* CORINFO_EH_CLAUSE */
struct jit_clause {
    uint32_t flags, try_start, try_size, handler_start, handler_size, filter_start;
};

enum { CORINFO_EH_CLAUSE_FILTER = 1, CORINFO_EH_CLAUSE_FINALLY = 2 };

/* The start of CORINFO_RESOLVED_TOKEN */
struct jit_token {
    jit_handle context, scope;
    uint32_t token, kind;
};

/* In the kind of a token that the JIT made up for a call that it devirtualized. */
enum { JIT_TOKEN_IS_DEVIRTUALIZED = 0x800 };

/* The start of CORINFO_CALL_INFO */
struct jit_call_info {
    jit_handle method;
    uint32_t method_flags;
};

enum { CORINFO_FLG_INTRINSIC = 0x400000 };

/* The start of CORINFO_FIELD_INFO */
struct jit_field_info {
    uint32_t accessor, flags, helper, offset;
};

enum { CORINFO_FIELD_INSTANCE = 0 };

/* Of CorInfoInline */
enum { INLINE_PASS = 0, INLINE_CHECK_CAN_INLINE_SUCCESS = 2 };

/* InlineTreeNode. The first is the compiled method, and a link of zero leads nowhere. */
struct jit_inline_node {
    jit_handle method;
    uint32_t call_offset, last_child, previous_sibling;
};

/* RichOffsetMapping */
struct jit_mapping {
    uint32_t code_offset, node, il_offset, source;
};

/* OffsetMapping, whose IL is the compiled method's own */
struct jit_boundary {
    uint32_t code_offset;
    int32_t il_offset;
    uint32_t source;
};

enum { JIT_NO_MAPPING = -1, JIT_PROLOG = -2, JIT_EPILOG = -3 };
