// Prints what TraceEvent finds in each trace, as a line of JSON.
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;

foreach (string path in args)
{
    Dictionary<string, int> events = [], allocations = [], exceptions = [];
    double contention = 0;
    using var source = new EventPipeEventSource(path);
    source.Dynamic.All += _ => { };
    source.AllEvents += data => Count(events, $"{data.ProviderName}/{(int)data.ID}");
    source.Clr.AllocationSampling += data => Count(allocations, data.TypeName);
    source.Clr.ExceptionStart += data => Count(exceptions, data.ExceptionType);
    source.Clr.ContentionStop += data => contention += data.DurationNs;
    source.Process();
    Console.WriteLine(JsonSerializer.Serialize(new { events, allocations, exceptions, contention, lost = source.EventsLost }));
}

static void Count(Dictionary<string, int> counts, string key) => counts[key] = counts.GetValueOrDefault(key) + 1;
