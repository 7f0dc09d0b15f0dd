// Chains that pass through the class library, and threads that stop in the middle of one. They start
// on the command "tangle". A test finds each line by its comment.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Leaky;

static class Tangles
{
    static readonly List<object> Kept = new();
    static readonly SemaphoreSlim Stopped = new(0);

    public static void Start()
    {
        Kept.Add(ReadStuckAsync(new Source(Hangs.Never())));

        var data = new TaskCompletionSource<int>();
        Kept.Add(ReadBusyAsync(new Source(data.Task)));
        RunUntilStopped("reader", () => data.SetResult(0));

        RunUntilStopped("fresh", () => FreshAsync().Wait());

        TaskCompletionSource first = new(), second = new();
        Kept.Add(AwaitWakerAsync(first.Task, second));
        Kept.Add(AwaitWokenAsync(second.Task));
        RunUntilStopped("nested", first.SetResult);
    }

    static void RunUntilStopped(string name, Action body)
    {
        new Thread(() => body()) { IsBackground = true, Name = name }.Start();
        Stopped.Wait();
    }

    [MethodImpl(NoInlining)]
    static void Stop()
    {
        Stopped.Release();
        Thread.Sleep(Timeout.Infinite);
    }

    sealed class Source(Task<int> data) : MemoryStream
    {
        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token)
        {
            int count = await data; // source-wait
            Stop(); // source-run
            return count;
        }
    }

    static async Task ReadStuckAsync(Stream stream)
    {
        Kept.Add(await new StreamReader(stream).ReadToEndAsync()); // read-stuck
    }

    static async Task ReadBusyAsync(Stream stream)
    {
        Kept.Add(await new StreamReader(stream).ReadToEndAsync()); // read-busy
    }

    static async Task FreshAsync()
    {
        await FresherAsync(); // fresh
        await Task.Yield();
    }

    [MethodImpl(NoInlining)]
    static async Task FresherAsync()
    {
        Stop(); // fresher
        await Task.Yield();
    }

    static async Task AwaitWakerAsync(Task signal, TaskCompletionSource next)
    {
        await WakerAsync(signal, next); // await-waker
        await Task.Yield();
    }

    [MethodImpl(NoInlining)]
    static async Task WakerAsync(Task signal, TaskCompletionSource next)
    {
        await signal;
        next.TrySetResult(); // waker
        await Task.Yield();
    }

    static async Task AwaitWokenAsync(Task signal)
    {
        await WokenAsync(signal); // await-woken
        await Task.Yield();
    }

    [MethodImpl(NoInlining)]
    static async Task WokenAsync(Task signal)
    {
        await signal;
        Stop(); // woken
        await Task.Yield();
    }
}
