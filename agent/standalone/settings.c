#include "agent/standalone/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/standalone/process.h"

/* What the runtime traces when DOTNET_EventPipeConfig is not set. */
#define DEFAULT_PROVIDERS RUNTIME_PROVIDER ":4c14fccbd:5," SAMPLE_PROVIDER ":0:5"

static const char *text_setting(const char *name, const char *otherwise)
{
    const char *text = getenv(name);
    return text && *text ? text : otherwise;
}

/* The runtime reads numbers as hexadecimal. */
static uint32_t number_setting(const char *name, uint32_t otherwise)
{
    const char *text = text_setting(name, NULL);
    return text ? (uint32_t)strtoul(text, NULL, 16) : otherwise;
}

__attribute__((format(printf, 2, 3))) static bool set_address(struct port_setting *port,
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    port->address.sun_family = AF_UNIX;
    int length =
        vsnprintf(port->address.sun_path, sizeof port->address.sun_path, format, arguments);
    va_end(arguments);
    return length > 0 && (size_t)length < sizeof port->address.sun_path;
}

static bool default_port(struct port_setting *out)
{
    const char *folder = text_setting("TMPDIR", text_setting("TMP", text_setting("TEMP", "/tmp")));
    *out = (struct port_setting){.listens = true};
    out->suspends = number_setting("DOTNET_DefaultDiagnosticPortSuspend", 0);
    return set_address(out, "%s/dotnet-diagnostic-%d-%" PRIu64 "-socket", folder, getpid(),
                       process_start_time());
}

/* PATH[,listen|connect][,suspend|nosuspend] */
static bool parse_port(char *text, struct port_setting *out)
{
    *out = (struct port_setting){.suspends = true};
    const char *path = strsep(&text, ",");
    for (const char *tag; (tag = strsep(&text, ","));) {
        if (!strcasecmp(tag, "listen") || !strcasecmp(tag, "connect"))
            out->listens = !strcasecmp(tag, "listen");
        if (!strcasecmp(tag, "suspend") || !strcasecmp(tag, "nosuspend"))
            out->suspends = !strcasecmp(tag, "suspend");
    }
    return set_address(out, "%s", path);
}

size_t settings_ports(struct port_setting out[PORT_LIMIT])
{
    if (!number_setting("DOTNET_EnableDiagnostics", 1) ||
        !number_setting("DOTNET_EnableDiagnostics_IPC", 1))
        return 0;
    size_t count = default_port(&out[0]);
    char *copy = strdup(text_setting("DOTNET_DiagnosticPorts", "")), *rest = copy;
    for (char *port; count < PORT_LIMIT && (port = strsep(&rest, ";"));)
        count += parse_port(port, &out[count]);
    free(copy);
    return count;
}

/* NAME[:KEYWORDS[:LEVEL[:ARGUMENTS]]] */
static void parse_provider(char *text, struct request *request)
{
    const char *name = strsep(&text, ":"), *keywords = strsep(&text, ":"),
               *level = strsep(&text, ":");
    uint32_t records =
        request_records_of(name, keywords && *keywords ? strtoull(keywords, NULL, 16) : UINT64_MAX,
                           level && *level ? (uint32_t)strtoul(level, NULL, 10) : LEVEL_VERBOSE);
    request->records |= records;
    if (text && records & 1U << RECORD_SAMPLE)
        request_read_arguments(request, (struct bytes){(const uint8_t *)text, strlen(text)});
}

bool settings_trace(struct trace_setting *out)
{
    if (!number_setting("DOTNET_EnableEventPipe", 0))
        return false;
    out->request =
        (struct request){.omits_stacks = !number_setting("DOTNET_EventPipeEnableStackwalk", 1)};
    char *copy = strdup(text_setting("DOTNET_EventPipeConfig", DEFAULT_PROVIDERS)), *rest = copy;
    for (char *provider; (provider = strsep(&rest, ","));)
        parse_provider(provider, &out->request);
    free(copy);

    out->buffer_megabytes = number_setting("DOTNET_EventPipeCircularMB", 0);
    if (!out->buffer_megabytes)
        out->buffer_megabytes = UINT32_MAX;

    const char *path = text_setting("DOTNET_EventPipeOutputPath", "trace.nettrace");
    size_t length = 0;
    for (const char *mark; length < PATH_MAX && (mark = strstr(path, "{pid}")); path = mark + 5)
        length += (size_t)snprintf(out->path + length, PATH_MAX - length, "%.*s%d",
                                   (int)(mark - path), path, getpid());
    return length < PATH_MAX &&
           (size_t)snprintf(out->path + length, PATH_MAX - length, "%s", path) < PATH_MAX - length;
}
