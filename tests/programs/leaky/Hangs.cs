// Async methods that never finish. A test finds each await by the comment on its line.
using System.Runtime.CompilerServices;

namespace Leaky;

static class Hangs
{
    static readonly List<object> Kept = new();
    static readonly SemaphoreSlim Gate = new(0);
    static readonly ManualResetEventSlim Running = new();

    public static void Start()
    {
        for (int i = 0; i < 7; i++)
            Kept.Add(HandleAsync(i));
        for (int i = 0; i < 2; i++)
            Kept.Add(HandleAsync(-1));
        Kept.Add(GatherAsync());
        Kept.Add(ConsumeAsync());
        Kept.Add(UsePooledAsync());
        Kept.Add(Task.Run(StartedByRunAsync));
        Kept.Add(new Worker<string>().WorkAsync(1));
        Kept.Add(FinishedAsync());
        Kept.Add(EleventhAsync());
        Task cached = CachedAsync();
        for (int i = 0; i < 5; i++)
            Kept.Add(UseCachedAsync(cached));
        Kept.Add(RaceAsync());
        Kept.Add(FollowAsync());
        FireAndForget();

        var start = new TaskCompletionSource<Task>();
        Task first = FirstOfCycleAsync(start.Task);
        Kept.Add(first);
        Kept.Add(BystanderAsync(first)); // the first to await it, but not in the cycle
        // A thread without a context of its own resumes a method before SetResult returns.
        start.SetResult(SecondOfCycleAsync(first));

        Task blocking = BlockingAsync();
        new Thread(blocking.Wait) { IsBackground = true }.Start();
        SpinWait.SpinUntil(() => HasContinuation(blocking));

        var go = new TaskCompletionSource();
        Kept.Add(OuterAsync(go.Task));
        new Thread(go.SetResult) { IsBackground = true, Name = "runner" }.Start();
        Running.Wait();
        SpinWait.SpinUntil(() => startedByRun is { } task && HasContinuation(task));
    }

    public static Task<int> Never()
    {
        var source = new TaskCompletionSource<int>();
        lock (Kept)
            Kept.Add(source);
        return source.Task;
    }

    static async Task HandleAsync(int id)
    {
        await Task.CompletedTask;
        if (id < 0)
            await Gate.WaitAsync(); // handle-gate
        try
        {
            await LoadAsync(id); // handle-load
        }
        finally
        {
            await Task.Yield();
        }
    }

    static async ValueTask<int> LoadAsync(int id)
    {
        int first = await Task.FromResult(id);
        return first + await QueryAsync().ConfigureAwait(false); // load
    }

    static async Task<int> QueryAsync()
    {
        return await Never(); // query
    }

    static async Task GatherAsync()
    {
        await Task.WhenAll(SleepAsync(), SleepAsync(), SleepAsync()); // gather
    }

    static async Task SleepAsync()
    {
        await Task.Delay(TimeSpan.FromDays(1)); // sleep
    }

    static async Task ConsumeAsync()
    {
        await foreach (int item in ProduceAsync()) // consume
            GC.KeepAlive(item);
    }

    static async IAsyncEnumerable<int> ProduceAsync()
    {
        yield return 1;
        await Never(); // produce
        yield return 2;
    }

    static async Task UsePooledAsync()
    {
        await PooledAsync(); // use-pooled
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask PooledAsync()
    {
        await Never(); // pooled
    }

    static volatile Task? startedByRun;

    static async Task StartedByRunAsync()
    {
        await (startedByRun = Never()); // run
    }

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "m_continuationObject")]
    static extern ref object? ContinuationOf(Task task);

    static bool HasContinuation(Task task) => Volatile.Read(ref ContinuationOf(task)) != null;

    static async Task FinishedAsync()
    {
        var source = new TaskCompletionSource();
        Task waiting = WaitForAsync(source.Task);
        source.SetResult();
        Kept.Add(waiting);
        await waiting;
    }

    static async Task WaitForAsync(Task task) => await task;

    static async void FireAndForget()
    {
        await Never(); // forget
    }

    static async Task EleventhAsync()
    {
        Task done = Task.CompletedTask;
        await done; await done; await done; await done; await done;
        await done; await done; await done; await done; await done;
        await Never(); // eleventh
        await done;
    }

    static async Task FirstOfCycleAsync(Task<Task> other)
    {
        await await other; // cycle-first
    }

    static async Task SecondOfCycleAsync(Task other)
    {
        await other; // cycle-second
    }

    static async Task BystanderAsync(Task other)
    {
        await other; // bystander
    }

    static async Task CachedAsync()
    {
        await Never(); // cached
    }

    static async Task UseCachedAsync(Task cached)
    {
        await cached; // use-cached
    }

    static async Task RaceAsync()
    {
        await Task.WhenAny(RivalAsync(), Never()); // race
    }

    static async Task RivalAsync()
    {
        await Never(); // rival
    }

    static async Task FollowAsync()
    {
        await LeadAsync().ContinueWith(_ => { }); // follow
    }

    static async Task LeadAsync()
    {
        await Never(); // lead
    }

    static async Task BlockingAsync()
    {
        await Never(); // blocking
    }

    static async Task OuterAsync(Task go)
    {
        await MiddleAsync(go); // outer
    }

    static async Task MiddleAsync(Task go)
    {
        await Task.CompletedTask;
        await InnerAsync(go); // middle
    }

    static async Task InnerAsync(Task go)
    {
        await go;
        await NotYetSuspendedAsync(); // inner
    }

    static async Task NotYetSuspendedAsync()
    {
        Running.Set();
        Thread.Sleep(Timeout.Infinite); // running
        await Task.Yield();
    }

    sealed class Worker<T>
    {
        public async Task<T?> WorkAsync<TJob>(TJob job)
        {
            Func<Task> step = async () =>
            {
                await Never(); // lambda
            };
            await step(); // work
            return default;
        }
    }
}
