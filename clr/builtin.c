#include "clr/builtin.h"

const struct builtin builtins[BUILTIN_COUNT] = {
    {"Void", 0x01, NULL, "void"},          {"Boolean", 0x02, "Bool", "bool"},
    {"Char", 0x03, "Char", "char"},        {"SByte", 0x04, "Int8", "sbyte"},
    {"Byte", 0x05, "UInt8", "byte"},       {"Int16", 0x06, "Int16", "short"},
    {"UInt16", 0x07, "UInt16", "ushort"},  {"Int32", 0x08, "Int32", "int"},
    {"UInt32", 0x09, "UInt32", "uint"},    {"Int64", 0x0a, "Int64", "long"},
    {"UInt64", 0x0b, "UInt64", "ulong"},   {"Single", 0x0c, "Single", "float"},
    {"Double", 0x0d, "Double", "double"},  {"String", 0x0e, "String", "string"},
    {"TypedReference", 0x16, NULL, NULL},  {"IntPtr", 0x18, "IntPtr", "nint"},
    {"UIntPtr", 0x19, "UIntPtr", "nuint"}, {"Object", 0x1c, "Object", "object"},
    {"Decimal", 0, NULL, "decimal"},
};
