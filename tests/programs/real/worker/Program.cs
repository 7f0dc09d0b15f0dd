// A hosted service retries through Polly, and Serilog calls a sink with the warning.
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Polly;
using Serilog;
using Serilog.Core;
using Serilog.Events;

namespace Worker;

static class Program
{
    static async Task Main()
    {
        var builder = Host.CreateEmptyApplicationBuilder(null);
        builder.Services.AddSerilog(log => log.MinimumLevel.Warning().WriteTo.Sink(new Alarm()));
        builder.Services.AddHostedService<Courier>();
        await builder.Build().RunAsync();
    }
}

partial class Courier(ILogger<Courier> logger, IHostApplicationLifetime lifetime) : BackgroundService
{
    int attempts;

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        var pipeline = new ResiliencePipelineBuilder()
            .AddRetry(new() { Delay = TimeSpan.Zero })
            .AddTimeout(TimeSpan.FromHours(1))
            .Build();
        await pipeline.ExecuteAsync(token => DeliverAsync("parcel 7"), stopping);
        lifetime.StopApplication();
    }

    async ValueTask DeliverAsync(string parcel)
    {
        await Task.Yield();
        if (++attempts < 3)
            throw new IOException("nobody home");
        LogLate(logger, parcel, attempts);
    }

    [LoggerMessage(LogLevel.Warning, "{Parcel} took {Attempts} attempts")]
    static partial void LogLate(Microsoft.Extensions.Logging.ILogger logger, string parcel, int attempts);
}

class Alarm : ILogEventSink
{
    public void Emit(LogEvent entry)
    {
        string text = entry.RenderMessage();
        int count = entry.Properties.Count;
        Probe.Park(); // CALLBACK
        Console.WriteLine($"{text} ({count})");
    }
}
