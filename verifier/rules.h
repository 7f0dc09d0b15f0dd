/* rules.h: everything that the verifier can object to.
 *
 * Help, `--explain`, SARIF and docs/rules.md all come from this table. An id is public: it is
 * never renamed or reused. The order here is the order of every report. */
#pragma once

#include <stdbool.h>

enum severity {
    SEVERITY_NOTE,    /* a limit of the compiler that no later tool can lift */
    SEVERITY_WARNING, /* a debugger shows less than it could */
    SEVERITY_ERROR,   /* a debugger shows something false, or the file is malformed */
};

enum rule_group {
    GROUP_FORM,        /* any program */
    GROUP_CONSISTENCY, /* any program */
    GROUP_MANAGED,     /* NativeAOT programs */
    GROUP_DEEP,        /* needs the disassembler */
    GROUP_COUNT,
};

enum remedy { REMEDY_NONE, REMEDY_PARTIAL, REMEDY_FIX_WITH_INPUTS, REMEDY_FIX };

enum rule_id {
    RULE_UNIT_INVALID,
    RULE_ABBREVIATION_INVALID,
    RULE_ENTRY_UNREADABLE,
    RULE_ATTRIBUTE_INVALID,
    RULE_REFERENCE_DANGLING,
    RULE_REFERENCE_WRONG_KIND,
    RULE_STRING_INVALID,
    RULE_STRING_OFFSET_INVALID,
    RULE_RANGE_INVALID,
    RULE_RANGE_OVERLAP,
    RULE_RANGE_OUTSIDE_PARENT,
    RULE_LOCATION_INVALID,
    RULE_LINE_TABLE_INVALID,
    RULE_FILE_INDEX_INVALID,
    RULE_INLINED_CALL_INVALID,
    RULE_CALL_SITE_MISPLACED,
    RULE_UNWIND_INVALID,
    RULE_SOURCE_LINK_INVALID,
    RULE_SOURCE_LINK_CREDENTIALS,
    RULE_SOURCE_LINK_INSECURE,

    RULE_BUILD_ID_MISMATCH,
    RULE_DEBUGLINK_MISMATCH,
    RULE_DEAD_CODE,
    RULE_RANGE_OUTSIDE_CODE,
    RULE_SYMBOL_MISMATCH,
    RULE_UNWIND_RANGE_MISMATCH,
    RULE_ADDRESS_TABLE_MISMATCH,
    RULE_LINE_OUTSIDE_UNIT,
    RULE_LINE_ENDS_EARLY,
    RULE_MEMBER_OUTSIDE_TYPE,
    RULE_PIECES_SIZE_MISMATCH,
    RULE_LOCATION_OUTSIDE_FUNCTION,

    RULE_REGISTER_MISMATCH,
    RULE_BASE_REGISTER_INVALID,
    RULE_PIECES_REVERSED,
    RULE_STATIC_MISPLACED,
    RULE_THREAD_STATIC_MISPLACED,
    RULE_ARRAY_STRIDE_MISMATCH,
    RULE_TYPE_SIZE_MISMATCH,
    RULE_DECLARATION_SIZE_MISMATCH,
    RULE_TYPE_NAME_AMBIGUOUS,
    RULE_THIS_MISMATCH,
    RULE_FUNCLET_NOT_SPLIT,
    RULE_LINE_BORROWED,
    RULE_DECLARATION_LINE_FALSE,
    RULE_CALL_SITE_FALSE,
    RULE_NAME_TABLE_MISMATCH,
    RULE_RUNTIME_FACT_MISSING,
    RULE_DEHYDRATED_DATA_UNREADABLE,
    RULE_SOURCE_FILE_UNLISTED,
    RULE_SHARED_CODE_TYPED,
    RULE_PROLOGUE_END_MISSING,
    RULE_PARAMETER_MISSING,
    RULE_METHOD_WITHOUT_ENTRY,
    RULE_LENGTH_MISSING,
    RULE_NAME_MANGLED,
    RULE_TYPE_SYMBOL_MISSING,
    RULE_UNIT_NOT_SPLIT,
    RULE_VARIABLE_NAME_REPEATED,
    RULE_FIELDS_MISSING,

    RULE_LINE_INSIDE_INSTRUCTION,
    RULE_RANGE_INSIDE_INSTRUCTION,
    RULE_UNWIND_STACK_MISMATCH,
    RULE_UNWIND_REGISTER_MISMATCH,
    RULE_ARGUMENT_MISPLACED,
    RULE_LOCATION_STALE,
    RULE_CALL_TARGET_MISMATCH,
    RULE_CODE_UNDECODABLE,

    RULE_COUNT,
};

struct rule {
    const char *id;
    enum rule_group group;
    enum severity severity;
    enum remedy remedy;  /* for the defect as the compiler makes it */
    const char *symptom; /* what the user would see in a debugger, as a short clause */
    const char *demand;  /* what must hold, in whole sentences */
};

extern const struct rule verifier_rules[RULE_COUNT];

const char *severity_name(enum severity severity);
/* One of the words "no", "partly", "with-inputs" and "yes". */
const char *remedy_name(enum remedy remedy);
