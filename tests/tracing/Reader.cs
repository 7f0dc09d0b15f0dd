// For each path on its input, prints what TraceEvent reads from that trace: a line of JSON for each
// event, and then one with the number of events lost.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;

using var output = new StreamWriter(Console.OpenStandardOutput());
while (Console.ReadLine() is { } path)
{
    using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(path));
    var stacks = new Dictionary<CallStackIndex, int>();
    foreach (TraceEvent item in log.Events)
    {
        var line = new Dictionary<string, object>
        {
            ["provider"] = item.ProviderName,
            ["name"] = item.EventName,
            ["thread"] = item.ThreadID,
            ["time"] = item.TimeStampRelativeMSec,
            ["fields"] = item.PayloadNames.Select((name, i) => (name, value: Plain(item.PayloadValue(i))))
                .ToDictionary(field => field.name, field => field.value),
        };
        if (item.EventName is "Thread/Sample" or "EventID(303)")
            line["payload"] = Convert.ToHexString(item.EventData());
        if (item.CallStack() is { } stack)
        {
            if (stacks.TryAdd(stack.CallStackIndex, stacks.Count))
                line["frames"] = Frames(stack).ToArray();
            line["stack"] = stacks[stack.CallStackIndex];
        }
        output.WriteLine(JsonSerializer.Serialize(line));
    }
    using var source = new EventPipeEventSource(path);
    source.Process();
    output.WriteLine(JsonSerializer.Serialize(new { lost = source.EventsLost }));
    output.Flush();
}

static object Plain(object value) => value switch
{
    Enum => Convert.ToInt64(value),
    string or int or uint or long or ulong or short or ushort or byte or bool => value,
    double number when double.IsFinite(number) => number,
    _ => value?.ToString(),
};

static IEnumerable<object[]> Frames(TraceCallStack stack)
{
    for (; stack != null; stack = stack.Caller)
        yield return [stack.CodeAddress.ModuleName, stack.CodeAddress.FullMethodName, stack.CodeAddress.Address];
}
