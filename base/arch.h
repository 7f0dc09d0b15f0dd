/* arch.h: the processors that aotsym knows. */
#pragma once

enum arch { ARCH_X64, ARCH_ARM64 };
