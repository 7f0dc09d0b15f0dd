// A profile of each request, for Sentry and as pprof, beside the Sentry SDK and OpenTelemetry.
//
//   aotsym publish examples/profiling -o out
//   SENTRY_DSN=https://KEY@HOST/PROJECT out/profiling --urls http://127.0.0.1:5000
//   curl http://127.0.0.1:5000/primes/3000000
//   go tool pprof -top http://127.0.0.1:5000/last-profile
using System.Diagnostics;
using System.Runtime.CompilerServices;
using AotSym;
using OpenTelemetry.Trace;
using Sentry.Extensibility;
using Sentry.Protocol.Envelopes;

WebApplicationBuilder builder = WebApplication.CreateSlimBuilder(args);
builder.WebHost.UseSentry(sentry =>
{
    sentry.Dsn = Environment.GetEnvironmentVariable("SENTRY_DSN") ?? ""; // without one, nothing is sent
    sentry.TracesSampleRate = 1.0;
});
builder.Services.AddOpenTelemetry().WithTracing(tracing => tracing.AddAspNetCoreInstrumentation().AddConsoleExporter());

WebApplication app = builder.Build();
byte[]? lastProfile = null;

app.UseRouting();
app.Use(async (context, next) =>
{
    // Requests overlap, and each profile gets only the samples of its own.
    using Profile profile = Profiler.Start(new() { Activity = Activity.Current });

    // This ties Sentry's transaction to the profile, which opens at that thread.
    SentrySdk.ConfigureScope(scope =>
    {
        scope.Contexts["profile"] = new Dictionary<string, string> { ["profiler_id"] = profile.Id };
        scope.Transaction?.SetData("thread.id", profile.ThreadId.ToString());
    });

    await next(context);

    // The samples carry OpenTelemetry's trace and span ids as labels.
    lastProfile = profile.ToPprof() ?? lastProfile;
    if (profile.ToSentryEnvelope() is byte[] envelope)
        HubAdapter.Instance.CaptureEnvelope(await Envelope.DeserializeAsync(new MemoryStream(envelope)));
});

app.MapGet("/primes/{below}", async (int below) =>
{
    await Task.Delay(10); // the rest runs on whichever thread is free
    return Primes.Count(Math.Min(below, 10_000_000)).ToString();
});
app.MapGet("/last-profile", () => lastProfile == null ? Results.NotFound() : Results.Bytes(lastProfile));
app.Run();

static class Primes
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Count(int below) => Enumerable.Range(2, Math.Max(below - 2, 0)).Count(IsPrime);

    static bool IsPrime(int number)
    {
        for (int divisor = 2; divisor * divisor <= number; divisor++)
        {
            if (number % divisor == 0)
                return false;
        }
        return true;
    }
}
