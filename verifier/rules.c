#include "verifier/rules.h"

#include "base/text.h"

const struct rule verifier_rules[RULE_COUNT] = {
    [RULE_UNIT_INVALID] = {"unit-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                           "a unit, and often every later one, is ignored",
                           "A unit has a length that fits its section, a known version and type, "
                           "8-byte addresses, and a root entry of its own kind."},
    [RULE_ABBREVIATION_INVALID] =
        {"abbreviation-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "entries are decoded as garbage",
         "A unit's abbreviation table can be read to its end, and repeats neither a code nor, "
         "within one abbreviation, an attribute."},
    [RULE_ENTRY_UNREADABLE] = {"entry-unreadable", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                               "the rest of a unit is missing",
                               "Every entry can be decoded, and entries nest at most 256 deep."},
    [RULE_ATTRIBUTE_INVALID] =
        {"attribute-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "a type, an address or a source position is lost",
         "An attribute has a form that suits it, and a value that can be read."},
    [RULE_REFERENCE_DANGLING] = {"reference-dangling", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
                                 "a value has no type, or the debugger rejects the unit",
                                 "A reference leads to the start of an entry, and stays in its "
                                 "unit unless its form says otherwise."},
    [RULE_REFERENCE_WRONG_KIND] = {"reference-wrong-kind", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                                   "a value has a nonsensical type or name",
                                   "A type reference leads to a type, and a specification or "
                                   "abstract origin to an entry of the same kind."},
    [RULE_STRING_INVALID] = {"string-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                             "a name is missing or garbled",
                             "A string lies inside its section and is terminated."},
    [RULE_STRING_OFFSET_INVALID] =
        {"string-offset-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
         "strict readers reject the file",
         "The tables in `.debug_str_offsets` can be read, and each offset is the start of a "
         "string. The linker breaks this when it merges the tails of strings; in a C or C++ "
         "program that is excused."},
    [RULE_RANGE_INVALID] = {"range-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
                            "code belongs to no function or scope",
                            "A range list can be read, and no range ends before it starts."},
    [RULE_RANGE_OVERLAP] =
        {"range-overlap", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
         "an address is in two scopes, and one of them is hidden",
         "The ranges of one entry do not overlap, nor do those of two entries in one scope. "
         "Functions that were folded into one body may have the very same range."},
    [RULE_RANGE_OUTSIDE_PARENT] = {"range-outside-parent", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
                                   "a function or scope is not found by its address",
                                   "A function lies inside its unit, and a block or inlined call "
                                   "inside its enclosing scope."},
    [RULE_LOCATION_INVALID] = {"location-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_FIX,
                               "a variable is optimized out, or printing it fails",
                               "A location list can be read, its ranges run forwards, and its "
                               "expressions can be decoded."},
    [RULE_LINE_TABLE_INVALID] =
        {"line-table-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "source lines are missing or wrong",
         "A line table can be read, belongs to one compile unit, names only directories that it "
         "has, and consists of ended sequences whose addresses never go back."},
    [RULE_FILE_INDEX_INVALID] =
        {"file-index-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "a frame or declaration has no source file",
         "Line rows, declarations and inlined calls name a file that the unit's line table has."},
    [RULE_INLINED_CALL_INVALID] =
        {"inlined-call-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "an inlined frame has no name, or its line shows under its caller's",
         "An inlined call lies in a function that has code. In managed code it names an abstract "
         "entry as its origin, and has the file and line of the call, where line 0 means unknown. "
         "An entry or symbol that only gives it another name stands at its first address."},
    [RULE_CALL_SITE_MISPLACED] = {"call-site-misplaced", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                                  "entry values and tail calls cannot be recovered",
                                  "A call site is inside a function, and that function says which "
                                  "of its calls are described. GCC may leave the second part out."},
    [RULE_UNWIND_INVALID] = {"unwind-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
                             "a backtrace stops early",
                             "The records of `.eh_frame` and `.debug_frame` can be read."},
    [RULE_SOURCE_LINK_INVALID] =
        {"source-link-invalid", GROUP_FORM, SEVERITY_ERROR, REMEDY_NONE,
         "source files cannot be fetched",
         "The Source Link section, if there is one, is in its format. Its paths and URLs follow "
         "the rules for a map, and each embedded file inflates to a text that has its checksum."},
    [RULE_SOURCE_LINK_CREDENTIALS] = {"source-link-credentials", GROUP_FORM, SEVERITY_ERROR,
                                      REMEDY_NONE,
                                      "whoever has the symbols has a password or token",
                                      "No Source Link URL holds a user, a password, or a query "
                                      "parameter that is named like a secret."},
    [RULE_SOURCE_LINK_INSECURE] = {"source-link-insecure", GROUP_FORM, SEVERITY_WARNING,
                                   REMEDY_NONE, "a source file is not fetched",
                                   "The URL of each source file that is not embedded is https, or "
                                   "http to a loopback address."},
    [RULE_BUILD_ID_MISMATCH] =
        {"build-id-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_NONE,
         "the symbols are refused, or describe another program",
         "The binary and its symbol file have the same build id or, when neither has one, the CRC "
         "matches. If not, nothing else is checked."},
    [RULE_DEBUGLINK_MISMATCH] =
        {"debuglink-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_NONE,
         "the debugger refuses the symbol file",
         "The symbol file has the CRC that the binary's `.gnu_debuglink` asks for."},
    [RULE_DEAD_CODE] = {"dead-code", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
                        "breakpoints land at address 0, and dropped code shadows live code",
                        "Nothing describes code that the linker dropped, which it leaves at "
                        "address 0. Such leftovers are usual in C and C++ programs, so there they "
                        "count only when they reach into live code."},
    [RULE_RANGE_OUTSIDE_CODE] = {"range-outside-code", GROUP_CONSISTENCY, SEVERITY_ERROR,
                                 REMEDY_FIX, "data is taken for code",
                                 "The ranges of units and functions lie in executable sections."},
    [RULE_SYMBOL_MISMATCH] =
        {"symbol-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
         "a profiler and a debugger name one address differently",
         "A function symbol at the start of a function has that function's size, and no function "
         "starts in the middle of a symbol. Every managed function has a symbol."},
    [RULE_UNWIND_RANGE_MISMATCH] =
        {"unwind-range-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_NONE,
         "a frame is unwound by another function's rules",
         "A compiled function starts and ends where an unwind record does, if one covers it. A "
         "record in `.debug_frame` lies within the one in `.eh_frame` that it replaces; for "
         "managed code it covers the same."},
    [RULE_ADDRESS_TABLE_MISMATCH] =
        {"address-table-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
         "addr2line finds no line, or looks in the wrong unit",
         "`.debug_aranges` can be read, refers to units that exist, and lists every function of "
         "each unit that it mentions. It mentions every managed unit that has code."},
    [RULE_LINE_OUTSIDE_UNIT] = {"line-outside-unit", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
                                "a breakpoint on a line lands in unrelated code",
                                "A line sequence lies in executable code that its unit claims."},
    [RULE_LINE_ENDS_EARLY] = {"line-ends-early", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
                              "the last instructions of a function have no line",
                              "Line sequences do not stop in the middle of a function."},
    [RULE_MEMBER_OUTSIDE_TYPE] =
        {"member-outside-type", GROUP_CONSISTENCY, SEVERITY_ERROR, REMEDY_FIX,
         "fields show their neighbours' bytes",
         "A field or base class ends within the size of the type that holds it."},
    [RULE_PIECES_SIZE_MISMATCH] = {"pieces-size-mismatch", GROUP_CONSISTENCY, SEVERITY_ERROR,
                                   REMEDY_FIX,
                                   "a struct in registers fails to print, or prints shifted",
                                   "The pieces of a value add up to no more than the size of its "
                                   "type, and in managed code to exactly that."},
    [RULE_LOCATION_OUTSIDE_FUNCTION] = {"location-outside-function", GROUP_CONSISTENCY,
                                        SEVERITY_ERROR, REMEDY_FIX,
                                        "variables are optimized out although they are there",
                                        "The ranges of a location list lie inside the variable's "
                                        "function. A method's body and funclets count as one."},
    [RULE_REGISTER_MISMATCH] =
        {"register-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "a float shows as 0, or a struct as half garbage",
         "A value is in a register that can hold it: integers and references in general registers, "
         "floats in vector registers, and nothing in a register that is too small or that the "
         "compiler never uses."},
    [RULE_BASE_REGISTER_INVALID] =
        {"base-register-invalid", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "a variable on the stack shows garbage or a memory error",
         "An address is computed from a general register. The compiler writes its stand-in for the "
         "stack pointer as a vector register."},
    [RULE_PIECES_REVERSED] = {"pieces-reversed", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                              "the halves of a struct are swapped",
                              "A struct that arrives in two argument registers of one kind lists "
                              "the earlier register first."},
    [RULE_STATIC_MISPLACED] =
        {"static-misplaced", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "a static field shows garbage",
         "A static in a type's GC statics is reached through exactly one pointer. One in its "
         "non-GC statics is reached through none, and is no object reference."},
    [RULE_THREAD_STATIC_MISPLACED] = {"thread-static-misplaced", GROUP_MANAGED, SEVERITY_ERROR,
                                      REMEDY_FIX,
                                      "a thread static shows garbage, the same in every thread",
                                      "No variable is located through the address of a type's "
                                      "thread-static bookkeeping, which holds no values."},
    [RULE_ARRAY_STRIDE_MISMATCH] =
        {"array-stride-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "every array element but the first is garbage",
         "The size of an array's element type is the component size in the array's MethodTable."},
    [RULE_TYPE_SIZE_MISMATCH] = {"type-size-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                                 "an object is cut short, or shows the next one's bytes",
                                 "The size of a class or boxed struct, with its header and rounded "
                                 "up to 8, is the base size in its MethodTable."},
    [RULE_DECLARATION_SIZE_MISMATCH] =
        {"declaration-size-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "lldb lays the class out itself and shows other fields' bytes",
         "The declaration of a class that is defined elsewhere carries the size of that "
         "definition."},
    [RULE_TYPE_NAME_AMBIGUOUS] = {"type-name-ambiguous", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                                  "an object is shown with another type's fields",
                                  "Classes of one qualified name have one size, because debuggers "
                                  "find a definition by its name."},
    [RULE_THIS_MISMATCH] = {"this-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                            "`this` and bare field names show another variable",
                            "A method's object pointer is its own parameter or variable named "
                            "`this`, and that is a pointer or reference."},
    [RULE_FUNCLET_NOT_SPLIT] = {"funclet-not-split", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                                "lldb's backtrace is wrong inside catch and finally blocks",
                                "Each exception handler and filter is a function of its own, "
                                "outside the range of its method's body."},
    [RULE_LINE_BORROWED] = {"line-borrowed", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
                            "a frame shows another method's source line",
                            "The line of a method's or funclet's first instruction does not come "
                            "from a row that starts before it."},
    [RULE_DECLARATION_LINE_FALSE] =
        {"declaration-line-false", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX,
         "a method is listed at the top of an unrelated file",
         "A method is declared at line 1 of a file only if some of its code is there too. The "
         "compiler writes file 1, line 1 for every method."},
    [RULE_CALL_SITE_FALSE] =
        {"call-site-false", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_NONE,
         "a backtrace shows a tail call that was not made",
         "A call site has a return address in its method, and the bytes before that can be a "
         "direct call, or a jump if it is a tail call. Exactly one method has its callee's name."},
    [RULE_NAME_TABLE_MISMATCH] =
        {"name-table-mismatch", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_NONE,
         "traces and crash logs show another method or line than the debugger",
         "The name table, if there is one, can be read and has the same methods and funclets as "
         "the DWARF, each with the same range and name. At the first and the last byte of each "
         "line row and inlined call, it has the same inlined methods, and in each frame the same "
         "file and line."},
    [RULE_RUNTIME_FACT_MISSING] =
        {"runtime-fact-missing", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_NONE,
         "`stack`, `heap` or a debugger command answers \"unknown\"",
         "The symbols have each private type, field and symbol of the runtime that aotsym reads, "
         "unless the program does not use its type. One that is missing was most likely renamed "
         "by a .NET that is newer than this aotsym."},
    [RULE_DEHYDRATED_DATA_UNREADABLE] =
        {"dehydrated-data-unreadable", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_NONE,
         "the sizes of types cannot be checked, and `fix` refuses the program",
         "The commands from which the runtime unpacks its MethodTables at start-up fill their "
         "section exactly. If they do not, the binary is damaged or from a .NET that is newer than "
         "this aotsym."},
    [RULE_SOURCE_FILE_UNLISTED] = {"source-file-unlisted", GROUP_MANAGED, SEVERITY_ERROR,
                                   REMEDY_NONE, "the links are those of another build",
                                   "The Source Link section, if there is one, lists every file "
                                   "that managed code has a line in, with or without a link."},
    [RULE_SHARED_CODE_TYPED] =
        {"shared-code-typed", GROUP_MANAGED, SEVERITY_ERROR, REMEDY_FIX_WITH_INPUTS,
         "a variable shows its bytes as another instance's type",
         "Code that the compiler folded has no class of its own. A method whose name says that "
         "others share it, or leaves a value type argument open, is not declared in the class of "
         "one of its users, and its `this` does not point to that class. Stock symbols do not say "
         "what was folded, so only those with C# names are checked."},
    [RULE_PROLOGUE_END_MISSING] =
        {"prologue-end-missing", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX,
         "a breakpoint on a method stops before its arguments are stored",
         "A method marks the end of its prologue, if its first instruction has a line and so does "
         "some code after the first row."},
    [RULE_PARAMETER_MISSING] = {"parameter-missing", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX,
                                "a frame leaves an argument out",
                                "A method's definition has as many parameters as its declaration, "
                                "even if some have no location."},
    [RULE_METHOD_WITHOUT_ENTRY] =
        {"method-without-entry", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX,
         "a frame has a raw symbol for a name, and no arguments",
         "Every managed method has a debug entry, with or without a PDB."},
    [RULE_LENGTH_MISSING] =
        {"length-missing", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX,
         "arrays show no elements, and strings one character",
         "The elements of an array or string have a count that is computed from the object."},
    [RULE_NAME_MANGLED] = {"name-mangled", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX_WITH_INPUTS,
                           "frames and breakpoints use mangled names",
                           "A method's linkage name demangles to its C# name."},
    [RULE_TYPE_SYMBOL_MISSING] = {"type-symbol-missing", GROUP_MANAGED, SEVERITY_WARNING,
                                  REMEDY_FIX,
                                  "an object's dynamic type is hidden behind a mangled name",
                                  "Every MethodTable has a `typeof(T)` symbol."},
    [RULE_UNIT_NOT_SPLIT] =
        {"unit-not-split", GROUP_MANAGED, SEVERITY_WARNING, REMEDY_FIX,
         "the debugger is slow to reach the first breakpoint",
         "A program of more than 1,000 methods does not keep them all in one unit."},
    [RULE_VARIABLE_NAME_REPEATED] =
        {"variable-name-repeated", GROUP_MANAGED, SEVERITY_NOTE, REMEDY_PARTIAL,
         "a name shows another variable of that name",
         "No two variables in one scope share a name. Scopes come from the PDB, and in optimized "
         "code they cannot always be recovered."},
    [RULE_FIELDS_MISSING] = {"fields-missing", GROUP_MANAGED, SEVERITY_NOTE, REMEDY_NONE,
                             "an object shows none of its own fields",
                             "A class that is larger than its base has fields. The compiler leaves "
                             "them out when the program never creates that exact class."},
    [RULE_LINE_INSIDE_INSTRUCTION] =
        {"line-inside-instruction", GROUP_DEEP, SEVERITY_ERROR, REMEDY_FIX,
         "a breakpoint corrupts an instruction",
         "Every line row of compiled code starts where an instruction does."},
    [RULE_RANGE_INSIDE_INSTRUCTION] =
        {"range-inside-instruction", GROUP_DEEP, SEVERITY_ERROR, REMEDY_NONE,
         "a breakpoint corrupts an instruction, or a scope is off by one",
         "Functions, blocks and inlined calls start and end between instructions. Location lists "
         "are exempt: compilers end them one byte into an instruction on purpose."},
    [RULE_UNWIND_STACK_MISMATCH] =
        {"unwind-stack-mismatch", GROUP_DEEP, SEVERITY_ERROR, REMEDY_FIX,
         "a backtrace is wrong in a prologue or epilogue",
         "At every instruction of managed code, the unwind rule for the frame's address agrees "
         "with what the instructions before it did to the stack and frame pointers."},
    [RULE_UNWIND_REGISTER_MISMATCH] =
        {"unwind-register-mismatch", GROUP_DEEP, SEVERITY_ERROR, REMEDY_FIX,
         "a caller's frame or variables are wrong",
         "At every instruction of managed code, the return address and the callee-saved general "
         "registers are where the unwind rules say."},
    [RULE_ARGUMENT_MISPLACED] = {"argument-misplaced", GROUP_DEEP, SEVERITY_ERROR, REMEDY_FIX,
                                 "an argument shows its neighbour's value",
                                 "At a managed method's first instruction, an argument that has a "
                                 "location is where the calling convention puts it."},
    [RULE_LOCATION_STALE] =
        {"location-stale", GROUP_DEEP, SEVERITY_ERROR, REMEDY_FIX,
         "a variable shows a stale value after a call",
         "A managed variable is not said to stay in a scratch register across a call. The compiler "
         "drops the range of a variable that has only one."},
    [RULE_CALL_TARGET_MISMATCH] =
        {"call-target-mismatch", GROUP_DEEP, SEVERITY_ERROR, REMEDY_NONE,
         "a backtrace shows another method as a tail call",
         "The instruction of a managed call site calls or jumps to the start of the callee that it "
         "names. A method that lists a tail call lists each direct jump that leaves it."},
    [RULE_CODE_UNDECODABLE] =
        {"code-undecodable", GROUP_DEEP, SEVERITY_NOTE, REMEDY_NONE,
         "none, but the function was not checked against its code",
         "LLVM can decode every instruction of a function. A newer LLVM may know more of them."},
};

const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_ERROR ? "error" : severity == SEVERITY_WARNING ? "warning" : "note";
}

const char *remedy_name(enum remedy remedy)
{
    static const char *const names[] = {"no", "partly", "with-inputs", "yes"};
    return names[remedy];
}
