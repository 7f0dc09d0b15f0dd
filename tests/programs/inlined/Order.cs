// Small methods that the JIT inlines into those of Program.cs.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Shop;

public sealed class Order
{
    public static int Taken = 5;
    public int Count;

    [MethodImpl(AggressiveInlining)]
    public int Total(int index)
    {
        int time = Probe.Price(index); // TOTAL
        Check(time); // CALL OF CHECK
        return time * Count;
    }

    [MethodImpl(AggressiveInlining)]
    static void Check(int amount)
    {
        Probe.Checked(amount); // CHECK
        if (amount > 1000)
            throw new OverflowException("too dear"); // THROW
    }

    [MethodImpl(AggressiveInlining)]
    public void Add(int count)
    {
        Count += Probe.Price(count); // ADD NUMBER
    }

    [MethodImpl(AggressiveInlining)]
    public void Add(string item)
    {
        Count += Probe.Price(item.Length); // ADD TEXT
    }

    // It is also compiled by itself, for a delegate.
    [MethodImpl(AggressiveInlining)]
    public void Clear()
    {
        Count = Probe.Price(0); // CLEAR
    }
}

public struct Box<T> where T : struct
{
    public T Item;

    [MethodImpl(AggressiveInlining)]
    public void Put(T item)
    {
        Probe.Price(1); // PUT
        Item = item;
    }
}
