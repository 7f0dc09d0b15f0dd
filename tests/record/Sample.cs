// Compiled against the core library of tests/programs/tiny, and never run.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Post;

class Parcel
{
    public long Weight, Length;

    public long Size() => Weight + Length;
}

interface IPriced { long Price(); }

sealed class Stamp : IPriced
{
    public long Price() => Office.Far(3);
}

struct Shelf<T>
{
    public struct Row<U>
    {
        public static long Count<V>(long n) => Office.Far(n) + 1;
    }
}

static unsafe class Office
{
    static Parcel parcel;
    static Stamp stamp;
    static long total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Far(long n) => total += n;

    // Small enough to be attempted, and too large to pay.
    static void Costly(long n)
    {
        Far(n); Far(n + 1); Far(n + 2); Far(n + 3); Far(n + 4); Far(n + 5); Far(n + 6); Far(n + 7);
    }

    static void Leaf(long n) { Far(n); }

    static void Left(long n) { Leaf(n); Costly(n); }

    static void Right(long n) { Costly(n); Leaf(n); }

    [UnmanagedCallersOnly(EntryPoint = "nested")]
    static void Nested(long n) { Left(n); Costly(n); Leaf(n); Costly(n); Right(n); Costly(n); }

    static void Choose(bool isNear) { if (isNear) Leaf(1); else Far(2); }

    [UnmanagedCallersOnly(EntryPoint = "dead")]
    static void Dead() { Choose(false); }

    [UnmanagedCallersOnly(EntryPoint = "fields")]
    static long Fields() => parcel.Size();

    [UnmanagedCallersOnly(EntryPoint = "direct")]
    static long Direct() => ((IPriced)stamp).Price();

    [UnmanagedCallersOnly(EntryPoint = "generic")]
    static long Generic(long n) => Shelf<int>.Row<Shelf<byte>>.Count<double>(n);

    [UnmanagedCallersOnly(EntryPoint = "guarded")]
    static void Guarded(long n)
    {
        try { try { Far(n); } catch when (total > 1) { Far(2); } }
        finally { Far(3); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Twice(long n) => n + n;

    [UnmanagedCallersOnly(EntryPoint = "outside")]
    static int Outside() => parcel.GetHashCode();

    [UnmanagedCallersOnly(EntryPoint = "ranges")]
    static long Ranges(long n) => Twice(n);
}
