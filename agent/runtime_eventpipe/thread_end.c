#include "agent/runtime_eventpipe/thread_end.h"

#include "agent/runtime_eventpipe/runtime_pipe.h"
#include "agent/runtime_eventpipe/sessions.h"
#include "agent/threads.h"

NEEDS("flat memory in a long trace",
      WRAPPED(CLR_LINK_EP_END_THREAD) " " CLR_LINK_EP_RELEASE_OWN_THREAD
                                      " " CLR_LINK_EP_OWN_THREAD);
NEEDS("flat memory in a long trace",
      CLR_LINK_EP_RELEASE_THREAD " " CLR_LINK_EP_SESSIONS " " CLR_LINK_EP_SESSION_STATE);
/* The second came in .NET 11, with the change after which a list no longer refers to its thread. */
NEEDS("flat memory in a long trace", CLR_LINK_EP_BUFFER_LIST "|" CLR_LINK_EP_AWAIT_WRITERS);

/* The start of a thread's list of buffers in one session. */
struct pipe_buffer_list {
    struct pipe_thread *thread; /* a counted reference, which nothing reads but to release it */
};

void pipe_release_own_thread(void) FROM_RUNTIME(CLR_LINK_EP_RELEASE_OWN_THREAD);
struct pipe_thread *pipe_own_thread(void) FROM_RUNTIME(CLR_LINK_EP_OWN_THREAD);
void pipe_release(struct pipe_thread *thread) FROM_RUNTIME(CLR_LINK_EP_RELEASE_THREAD);
void *pipe_session_state(const struct pipe_thread *thread, void *session)
    FROM_RUNTIME(CLR_LINK_EP_SESSION_STATE);
struct pipe_buffer_list *pipe_buffer_list(const void *state) FROM_RUNTIME(CLR_LINK_EP_BUFFER_LIST);

/* A thread writes its last samples after this. The runtime would make it a second record, never
 * free that, and number its events from 1 again, which readers take for a loss. */
WRAPPER(CLR_LINK_EP_END_THREAD, void, end_thread, void)
{
    if (!pipe_release_own_thread || !thread_has_exit_callback())
        real_end_thread();
}

/* Before .NET 11, a session that goes on drops an ended thread's list without freeing it, and so
 * keeps the much larger record. The list itself is left alone, since a patched runtime would free
 * it again. */
static void detach_lists(void)
{
    if (!pipe_own_thread || !pipe_release || !pipe_sessions || !pipe_session_state ||
        !pipe_buffer_list)
        return;
    struct pipe_thread *thread = pipe_own_thread();
    if (!thread)
        return;
    pthread_mutex_lock(&agent_lock);
    for (uint64_t alive = sessions_alive(); alive; alive &= alive - 1) {
        void *session = pipe_sessions[__builtin_ctzll(alive)];
        void *state = session ? pipe_session_state(thread, session) : NULL;
        struct pipe_buffer_list *list = state ? pipe_buffer_list(state) : NULL;
        if (list && list->thread == thread) {
            list->thread = NULL;
            pipe_release(thread);
        }
    }
    pthread_mutex_unlock(&agent_lock);
}

void thread_end_release(void)
{
    detach_lists();
    if (pipe_release_own_thread)
        pipe_release_own_thread();
}
