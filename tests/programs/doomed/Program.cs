// Dies in the rarer way that its argument names.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Trouble<T>(string message) : Exception(message);

class Node
{
    public Node? Next;
    public int Weight = 1;
}

static class Doomed
{
    static readonly object Gate = new();

    [MethodImpl(NoInlining)]
    static Node? Nothing() => null;

    [MethodImpl(NoInlining)]
    static void Barrier(Node node)
    {
        Nothing();
        node.Next = new Node(); // BARRIER
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static void Dispatch(IComparable value)
    {
        Nothing();
        value.CompareTo(null); // DISPATCH
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static int AfterCall(Node node)
    {
        Nothing();
        return node.Weight; // AFTERCALL
    }

    [MethodImpl(NoInlining)]
    static void Thrown(string name)
    {
        if (name.Length > 0)
            throw new NullReferenceException(); // THROWN
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static async void Fire()
    {
        await Task.Yield();
        throw new Trouble<int>(new string('x', 100_000));
    }

    static void Crowd()
    {
        Monitor.Enter(Gate);
        var threads = Enumerable.Range(0, 300).Select(_ => new Thread(() => Monitor.Enter(Gate), 128 << 10)).ToList();
        threads.ForEach(thread => thread.Start());
        while (!threads.All(thread => thread.ThreadState == ThreadState.WaitSleepJoin))
            Thread.Sleep(1);
        Environment.FailFast("a\0b", new Trouble<string>("c\0d\ud800"));
    }

    static void Main(string[] args)
    {
        Action[] endings =
        [
            () => Barrier(null!),
            () => Dispatch(null!),
            () => AfterCall(null!),
            () => Thrown(args[0]),
            () => Recurse(0),
            Fire,
            Crowd,
            () =>
            {
                for (var kept = new List<byte[]>(); ; )
                    kept.Add(new byte[100_000]);
            },
        ];
        string[] names = ["BARRIER", "DISPATCH", "AFTERCALL", "THROWN", "recurse", "fire", "crowd", "memory"];
        endings[Array.IndexOf(names, args[0])]();
        Thread.Sleep(Timeout.Infinite);
    }
}
