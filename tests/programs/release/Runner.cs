// Gives each order to each handler of a generated shop. Nothing in this namespace is judged.
using System.Runtime.CompilerServices;

namespace Harness;

static class Runner
{
    public static int Run { get; private set; } = -1;

    // A debugger tells the runs apart by a breakpoint here.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Begin() => Run++;

    public static void Serve<TOrder>(Func<TOrder[]> orders, Func<TOrder, int>[] handlers, Func<TOrder, Task<int>>[] asyncHandlers)
    {
        foreach (Func<TOrder, int> handler in handlers)
            foreach (TOrder order in orders())
                Attempt(() => handler(order));
        foreach (Func<TOrder, Task<int>> handler in asyncHandlers)
            foreach (TOrder order in orders())
                Attempt(() => Database.Finish(handler(order)));
    }

    static void Attempt(Func<int> request)
    {
        Begin();
        try
        {
            Console.WriteLine($"result {request()}");
        }
        catch (Exception error)
        {
            Audit.Failure(error);
        }
    }
}

// Answers later, but on the same thread, so that the order of all stacks is fixed.
static class Database
{
    static readonly Queue<(TaskCompletionSource<int> Answer, int Key)> queries = new();

    public static Task<int> QueryAsync(int key)
    {
        var answer = new TaskCompletionSource<int>();
        queries.Enqueue((answer, key));
        return answer.Task;
    }

    public static int Finish(Task<int> request)
    {
        while (queries.TryDequeue(out var query))
            query.Answer.SetResult(query.Key % 97);
        return request.GetAwaiter().GetResult();
    }
}
