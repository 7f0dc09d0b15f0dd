/* tables.h: the record, which all threads add to in memory, and which is written once at the end.
 */
#pragma once

#include "jit-recorder/format.h"
#include "jit-recorder/library/thread.h"

/* The index of the entry that is encoded in `thread->entry`, which is added if it is new. Leaves
 * that buffer empty. */
uint32_t tables_intern(struct recorder_thread *thread, enum record_table table);
/* The same without a search. */
void tables_append(struct recorder_thread *thread, enum record_table table);

/* Removes the object file's old record, and notes how that file was before the compiler ran. */
void tables_start_up(const char *object_path);
/* Writes the record beside the object file, whole or not at all, if the compiler wrote that. */
void tables_write(struct recorder_thread *thread, const char *object_path);
