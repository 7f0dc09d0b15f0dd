namespace Profiled;

// Allocates arrays of a hundred types, from tiny to large, and prints the true bytes of each.
static class Allocations
{
    public static void Run()
    {
        Row<D0>(); Row<D1>(); Row<D2>(); Row<D3>(); Row<D4>(); Row<D5>(); Row<D6>(); Row<D7>(); Row<D8>(); Row<D9>();
    }

    static void Row<T>()
    {
        Fill<T, D0>(1); Fill<T, D1>(3); Fill<T, D2>(10); Fill<T, D3>(30); Fill<T, D4>(100);
        Fill<T, D5>(300); Fill<T, D6>(1000); Fill<T, D7>(3000); Fill<T, D8>(10000); Fill<T, D9>(30000);
    }

    static void Fill<T, U>(int length)
    {
        int count = 6_000_000 / (24 + 8 * length);
        for (int i = 0; i < count; i++)
            Program.Kept = new Cell<T, U>[length];
        Console.WriteLine($"{typeof(T).Name} {typeof(U).Name} {count * (24L + 8 * length)}");
    }
}

record struct Cell<T, U>(long Value);

class D0; class D1; class D2; class D3; class D4; class D5; class D6; class D7; class D8; class D9;
