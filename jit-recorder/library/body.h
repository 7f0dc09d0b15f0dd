/* body.h: adds the method that a thread has just compiled to the record. */
#pragma once

#include "jit-recorder/library/thread.h"

/* A method that cannot be described truly is left out. */
void body_record(struct recorder_thread *thread);
