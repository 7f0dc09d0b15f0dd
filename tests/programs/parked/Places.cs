// Each method does something after its call, so that no frame is lost to a tail call.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using static Parked.Program;

namespace Parked;

class Account
{
    public int Balance = 1;
}

class Shelf<T>
{
    [MethodImpl(NoInlining)]
    public string Hold<TCount>(T item, TCount count)
    {
        Park(); // HOLD
        return $"{item}{count}";
    }
}

static class Places
{
    static readonly Account Contended = new(), Left = new(), Right = new();
    static readonly Mutex Exclusive = new();
#if NET9_0_OR_GREATER
    static readonly Lock Gate = new();
#else
    static readonly object Gate = new();
#endif
    static int steps;

    [ThreadStatic]
    static Thread? neighbour; // not to be mistaken for the thread's own object

    public static void ParkAll()
    {
        var plain = Start("plain", Plain);
        Start("generic", Generic);
        Start("catch", Catch);
        Start("finally", Finally);
        Start("filter", Filter);
        Start("null", Null);
        Start("divide", Divide);
        Start("async", Async);
        Start("callback", Callback);
        Start("owner", Own);
        Start("waiter 1", Wait);
        Start("waiter 2", Wait);
        Start("gate", WaitAtGate);
        Start("mutex", WaitForMutex);
        Start("join", () => Join(plain));
        Start("odd \u001b[31m\"näme\" \U0001F600", Plain);

        var left = Begin("left", () => Cross(Left, Right));
        Start("right", () => Cross(Right, Left));
        while ((left.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Yield();
    }

    [MethodImpl(NoInlining)]
    static void Plain()
    {
        Inner(3); // PLAIN
        steps++;
    }

    [MethodImpl(NoInlining)]
    static void Inner(int amount)
    {
        Park(); // INNER
        steps += amount;
    }

    [MethodImpl(NoInlining)]
    static void Generic()
    {
        new Shelf<int>().Hold(7, 2.5); // GENERIC
        steps++;
    }

    [MethodImpl(NoInlining)]
    static void Throw(string message)
    {
        if (message.Length > 0)
            throw new InvalidOperationException(message); // THROW
        steps++;
    }

    [MethodImpl(NoInlining)]
    static void Catch()
    {
        try
        {
            Throw("caught"); // CATCH TRY
            steps++;
        }
        catch (InvalidOperationException)
        {
            Park(); // CATCH
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    static void Finally()
    {
        try
        {
            Unwind(); // FINALLY CALLER
            steps++;
        }
        catch (InvalidOperationException)
        {
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    static void Unwind()
    {
        try
        {
            Throw("unwinding"); // FINALLY TRY
            steps++;
        }
        finally
        {
            Park(); // FINALLY
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    static void Filter()
    {
        try
        {
            Throw("filtered"); // FILTER TRY
            steps++;
        }
        catch (Exception) when (Park()) // FILTER
        {
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    public static int BalanceOf(Account? account)
    {
        return account!.Balance + 1; // FAULT
    }

    [MethodImpl(NoInlining)]
    static void Null()
    {
        try
        {
            steps += BalanceOf(null); // NULL TRY
        }
        catch (NullReferenceException)
        {
            Park(); // NULL
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    static int Share(int amount, int people)
    {
        return amount / people; // SHARE
    }

    [MethodImpl(NoInlining)]
    static void Divide()
    {
        try
        {
            steps += Share(10, steps); // DIVIDE TRY
        }
        catch (DivideByZeroException)
        {
            Park(); // DIVIDE
            steps++;
        }
    }

    [MethodImpl(NoInlining)]
    static void Async()
    {
        var source = new TaskCompletionSource();
        _ = OuterAsync(source.Task);
        source.TrySetResult(); // ASYNC
        steps++;
    }

    static async Task OuterAsync(Task signal)
    {
        await InnerAsync(signal);
        steps++;
    }

    static async Task InnerAsync(Task signal)
    {
        await signal;
        Park(); // CONTINUATION
        steps++;
    }

    [DllImport("libc")]
    static extern unsafe void qsort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);

    [UnmanagedCallersOnly]
    static unsafe int Compare(int* a, int* b)
    {
        Park(); // COMPARE
        return *a - *b;
    }

    [MethodImpl(NoInlining)]
    static unsafe void Callback()
    {
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, 2, sizeof(int), &Compare); // CALLBACK
        steps++;
    }

    [MethodImpl(NoInlining)]
    static void Own()
    {
        lock (Contended)
            Monitor.Wait(Contended, 0); // which changes how .NET 11 keeps the lock's event
        Exclusive.WaitOne();
        lock (Contended)
        lock (Gate)
            Park(); // OWN
    }

    [MethodImpl(NoInlining)]
    static void Wait()
    {
        Announce();
        lock (Contended) // WAIT
            steps++;
    }

    [MethodImpl(NoInlining)]
    static void WaitAtGate()
    {
        Announce();
        lock (Gate) // GATE
            steps++;
    }

    [MethodImpl(NoInlining)]
    static void WaitForMutex()
    {
        Announce();
        Exclusive.WaitOne(); // MUTEX
        steps++;
    }

    [MethodImpl(NoInlining)]
    static void Join(Thread other)
    {
        neighbour = other;
        Announce();
        neighbour.Join(); // JOIN
        steps++;
    }

    static int crossing;

    [MethodImpl(NoInlining)]
    static void Cross(Account first, Account second)
    {
        lock (first)
        {
            Announce();
            Interlocked.Increment(ref crossing);
            while (Volatile.Read(ref crossing) < 2)
                Thread.Yield();
            lock (second) // CROSS
                steps++;
        }
    }
}
