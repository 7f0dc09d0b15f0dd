/* session.h: the state behind library.h. */
#pragma once

#include "inspect/library/library.h"
#include "inspect/threads.h"

struct inspect_session {
    struct target target;
    struct arena stop_arena;        /* what was read at this stop */
    struct inspect_threads threads; /* empty until asked for */
    struct buffer text;             /* the last answer */
    size_t warnings_given;
};

const struct inspect_threads *session_threads(struct inspect_session *s);
/* The buffer for an answer, emptied. */
struct buffer *session_answer(struct inspect_session *s);
