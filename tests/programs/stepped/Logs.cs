// Each frame that a log shows has a comment `at:NAME` on its line.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Stepped;

static class Logs
{
    static int count;
    static readonly Func<int> initialized = () => Fail("field") + 1; // at:initializer

    sealed class Box<T> : IComparable<int>
    {
        [MethodImpl(NoInlining)]
        public Box(bool fails)
        {
            if (fails) count += Fail("constructor"); // at:constructor
        }

        [MethodImpl(NoInlining)]
        public int Map<U>(T item, U other)
        {
            return count += Fail($"{item} {other}"); // at:generic
        }

        [MethodImpl(NoInlining)]
        int IComparable<int>.CompareTo(int other)
        {
            return count += Fail("explicit"); // at:explicit
        }
    }

    [MethodImpl(NoInlining)]
    static int Fail(string message)
    {
        if (message.Length > 0)
            throw new InvalidOperationException(message); // at:throw
        return 0;
    }

    [MethodImpl(NoInlining)]
    static int Add(int item)
    {
        return count += Fail("int"); // at:add-int
    }

    [MethodImpl(NoInlining)]
    static int Add(string[] items)
    {
        return count += Fail("strings"); // at:add-strings
    }

    [MethodImpl(NoInlining)]
    static int Add(List<int> items)
    {
        return count += Fail("list"); // at:add-list
    }

    [MethodImpl(NoInlining)]
    static int Add(List<long> items)
    {
        return count += Fail("other list"); // at:add-other-list
    }

    [MethodImpl(NoInlining)]
    static int Größe(ref int? size)
    {
        return count += Fail("size"); // at:size
    }

    [MethodImpl(NoInlining)]
    static int Grüße(ref int? size)
    {
        return count += Fail("greetings"); // at:greetings
    }

    [MethodImpl(NoInlining)]
    static Node? Find() => count < 0 ? new Node() : null;

    [MethodImpl(NoInlining)]
    static int Fault()
    {
        Node node = Find()!;
        return node.Value; // at:fault
    }

    [MethodImpl(NoInlining)]
    static async Task<int> FetchAsync()
    {
        await Task.Yield();
        return count += Fail("async"); // at:async
    }

    [MethodImpl(NoInlining)]
    static int Wrap()
    {
        try
        {
            return Local(); // at:wrap-call
        }
        catch (InvalidOperationException inner)
        {
            throw new ArgumentException("outer", inner); // at:wrap-throw
        }

        [MethodImpl(NoInlining)]
        static int Local()
        {
            return count += Fail("local"); // at:local
        }
    }

    public static void Print()
    {
        int? size = 1;
        Func<int>[] cases =
        [
            () => Add(1) + 1, // at:lambda
            () => Add(new[] { "a" }) + 1,
            () => Add(new List<int>()) + 1,
            () => Add(new List<long>()) + 1,
            () => new Box<string>(true).GetHashCode(),
            () => new Box<string>(false).Map("a", 1.5) + new Box<int>(false).Map(1, "b"),
            () => ((IComparable<int>)new Box<long>(false)).CompareTo(1) + 1,
            () => Größe(ref size) + 1,
            () => Grüße(ref size) + 1,
            initialized,
            () => Fault() + 1,
            () => FetchAsync().GetAwaiter().GetResult() + 1,
            () => Wrap() + 1,
            () => int.Parse("x") + "abc".Substring(count + 9).Length,
            () => "abc".Substring(count + 9).Length,
        ];
        foreach (Func<int> one in cases)
        {
            try { count += one(); }
            catch (Exception e) { Console.WriteLine(e); }
        }
    }
}
