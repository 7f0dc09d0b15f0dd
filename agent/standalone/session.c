#include "agent/standalone/session.h"

#include <stdlib.h>

#include "agent/standalone/process.h"
#include "agent/threads.h"

static bool write_record(struct recorder *recorder, const struct event_record *record)
{
    return stream_write(&((struct standalone_session *)recorder)->trace, record);
}

static void write_process_info(struct recorder *recorder)
{
    char command_line[COMMAND_LINE_SIZE];
    process_command_line(command_line);
    sink_utf16(&recorder->payload, command_line);
    sink_utf16(&recorder->payload, PROCESS_OS);
    sink_utf16(&recorder->payload, PROCESS_ARCH);
    recorder_write_note(recorder, RECORD_PROCESS_INFO);
}

struct standalone_session *session_start(const struct request *request, uint32_t buffer_megabytes)
{
    static uint64_t last_id;
    struct standalone_session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    struct recorder *recorder = &session->recorder;
    recorder->request = *request;
    recorder->write = write_record;
    recorder->frame_limit = FRAME_LIMIT;
    recorder_init(recorder);
    session->id = ++last_id;

    if (stream_open(&session->trace, (size_t)buffer_megabytes << 20)) {
        write_process_info(recorder);
        metadata_emit_session(recorder);
        session->is_recording = aotsym_subscribe(&recorder->subscriber);
    }
    if (session->is_recording)
        return session;
    session_close(session);
    return NULL;
}

void session_stop(struct standalone_session *session)
{
    if (!session->is_recording)
        return;
    aotsym_unsubscribe(&session->recorder.subscriber);
    session->is_recording = false;
    stream_finish(&session->trace);
}

void session_seal(struct standalone_session *session)
{
    pthread_mutex_lock(&agent_lock);
    if (!session->trace.first)
        stream_seal(&session->trace);
    pthread_mutex_unlock(&agent_lock);
}

bool session_take(struct standalone_session *session, struct sink *out)
{
    pthread_mutex_lock(&agent_lock);
    bool has_more = stream_take(&session->trace, out);
    pthread_mutex_unlock(&agent_lock);
    return has_more;
}

void session_close(struct standalone_session *session)
{
    if (!session)
        return;
    session_stop(session);
    stream_close(&session->trace);
    recorder_deinit(&session->recorder);
    free(session);
}
