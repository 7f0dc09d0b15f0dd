/* generated.h: the names that the C# and F# compilers give to what they make from the user's code.
 *
 * C# writes "<ORIGIN>" and a letter for the kind. The origin is the name of the method in which the
 * user wrote it, and may itself be such a name. F# writes "ORIGIN@LINE". */
#pragma once

#include "metadata/slice.h"

enum generated_kind {
    GENERATED_NOT,
    GENERATED_LAMBDA,         /* <Main>b__3_0; the detail is its number, "0" */
    GENERATED_LOCAL_FUNCTION, /* <Main>g__Add|3_0; the detail is "Add" */
    GENERATED_STATE_MACHINE,  /* <Main>d__3 */
    GENERATED_TOP_LEVEL,      /* <Main>$ */
    GENERATED_CLOSURE,        /* <>c__DisplayClass3_0 */
    GENERATED_LAMBDA_HOLDER,  /* <>c, for lambdas that capture nothing */
    GENERATED_HOISTED_LOCAL,  /* <total>5__2; the origin is the local, and the detail "2" */
    GENERATED_FILE_LOCAL,     /* <Program>F9C1...A7__Helper; the detail is "Helper" */
    GENERATED_FSHARP_CLOSURE, /* main@12-1; the detail is "12-1" */
    GENERATED_ANONYMOUS_TYPE_PARAMETER, /* <Item>j__TPar; the origin is the property */
};

struct generated {
    enum generated_kind kind;
    struct slice origin, detail;
};

struct generated generated_parse(struct slice name);

/* What the user calls the value in a field: `Id` for the backing field of that property, also in an
 * anonymous type or an F# record, and for a primary constructor's parameter. Else the whole name.
 */
struct slice generated_field_name(struct slice field);
