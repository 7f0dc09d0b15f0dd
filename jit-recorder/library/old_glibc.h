/* old_glibc.h: binds to the first versions of the functions that glibc 2.34 moved into libc.so.6,
 * so that the library loads wherever the compiler runs. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#if defined(__GLIBC__) && defined(__x86_64__)
#define FIRST_VERSION_OF(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5");
#elif defined(__GLIBC__) && defined(__aarch64__)
#define FIRST_VERSION_OF(name) __asm__(".symver " #name "," #name "@GLIBC_2.17");
#else
#define FIRST_VERSION_OF(name)
#endif

FIRST_VERSION_OF(dladdr)
FIRST_VERSION_OF(dlerror)
FIRST_VERSION_OF(dlopen)
FIRST_VERSION_OF(dlsym)
FIRST_VERSION_OF(pthread_getspecific)
FIRST_VERSION_OF(pthread_key_create)
FIRST_VERSION_OF(pthread_setspecific)
