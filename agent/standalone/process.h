/* process.h: what the process says of itself. */
#pragma once

#include "profile/shared/sink.h"

#ifdef __aarch64__
#define PROCESS_ARCH "arm64"
#else
#define PROCESS_ARCH "x64"
#endif
#define PROCESS_OS "Linux"

enum { COOKIE_SIZE = 16, COMMAND_LINE_SIZE = 8192 };

/* The id by which tools know this runtime: COOKIE_SIZE random bytes, the same for the life of the
 * process. */
const uint8_t *process_cookie(void);
void process_command_line(char out[COMMAND_LINE_SIZE]);
/* When the process started, in clock ticks, which tells it from an earlier one with its id. */
uint64_t process_start_time(void);
