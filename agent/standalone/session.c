#include "agent/standalone/session.h"

#include <stdlib.h>

#include "agent/standalone/process.h"
#include "agent/threads.h"

static bool write_record(struct recorder *recorder, const struct record *record)
{
    return nettrace_write(&((struct session *)recorder)->trace, record);
}

static void write_process_info(struct recorder *recorder)
{
    char command_line[COMMAND_LINE_SIZE];
    process_command_line(command_line);
    packet_text(&recorder->payload, command_line);
    packet_text(&recorder->payload, PROCESS_OS);
    packet_text(&recorder->payload, PROCESS_ARCH);
    recorder_write_note(recorder, RECORD_PROCESS_INFO);
}

struct session *session_start(const struct request *request, uint32_t buffer_megabytes)
{
    static uint64_t last_id;
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    struct recorder *recorder = &session->recorder;
    recorder->request = *request;
    recorder->write = write_record;
    recorder->frame_limit = FRAME_LIMIT;
    recorder_init(recorder);
    session->id = ++last_id;

    if (nettrace_open(&session->trace, (size_t)buffer_megabytes << 20)) {
        write_process_info(recorder);
        introduce_session(recorder);
        session->is_recording = aotsym_outlet_attach(&recorder->outlet);
    }
    if (session->is_recording)
        return session;
    session_close(session);
    return NULL;
}

void session_stop(struct session *session)
{
    if (!session->is_recording)
        return;
    aotsym_outlet_detach(&session->recorder.outlet);
    session->is_recording = false;
    nettrace_finish(&session->trace);
}

void session_seal(struct session *session)
{
    pthread_mutex_lock(&core_lock);
    if (!session->trace.first)
        nettrace_seal(&session->trace);
    pthread_mutex_unlock(&core_lock);
}

bool session_take(struct session *session, struct packet *out)
{
    pthread_mutex_lock(&core_lock);
    bool has_more = nettrace_take(&session->trace, out);
    pthread_mutex_unlock(&core_lock);
    return has_more;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    nettrace_close(&session->trace);
    recorder_deinit(&session->recorder);
    free(session);
}
