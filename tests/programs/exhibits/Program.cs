// Tests stop at the lines that end in a capitalised comment. An argument picks another ending.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Museum;

public static class Program
{
    static Exhibits? all;
    static volatile int sink;
    static volatile bool isClosed;
    static readonly object door = new();

    [MethodImpl(NoInlining)] static void Keep(object? value) { sink++; GC.KeepAlive(value); }
    [MethodImpl(NoInlining)] static int Length(string text) => text.Length; // FAULT
    [MethodImpl(NoInlining)] static int Divide(int a, int b) => a / b; // DIVIDE
    [MethodImpl(NoInlining)] static void Store(Room room, Room left) => room.Left = left; // BARRIER
    [MethodImpl(NoInlining)] static int Ask(IInsured insured) => insured.Premium() + 1; // DISPATCH

    [MethodImpl(NoInlining)]
    static unsafe void Show<T>(Exhibits e, string title, T generic, List<T> generics, ref int counter, ref string name)
    {
        Span<int> span = e.Numbers.AsSpan(1);
        ReadOnlySpan<char> letters = title.AsSpan(1, 3);
        Span<byte> vast = new((void*)0x7000, 2_000_000_000);
        Span<string?> words = e.Words;
        Piece piece = e.Piece;
        string? nothing = null;
        int? some = 5;
        Access access = e.Access;
        Label label = e.Label;
        int index = 2;
        sink++; // VALUES
        sink += span[0] + words.Length + letters[0] + vast.Length + some.Value + (int)access + index + counter;
        Keep(e); Keep(title); Keep(generic); Keep(generics); Keep(piece); Keep(nothing); Keep(label.Text); Keep(name);
    }

    [MethodImpl(NoInlining)]
    static void Steal()
    {
        try
        {
            throw new FormatException("bad key"); // INNER
        }
        catch (FormatException inner)
        {
            throw new TheftException("vault open", inner); // OUTER
        }
    }

    [MethodImpl(NoInlining)]
    static void Handle()
    {
        try
        {
            try { Steal(); }
            catch (TheftException)
            {
                throw; // RETHROW
            }
        }
        catch (InvalidOperationException theft)
        {
            sink++; // CAUGHT
            Keep(theft);
        }
    }

    [MethodImpl(NoInlining)]
    static void Fault()
    {
        try { sink = Length(null!); }
        catch (NullReferenceException fault)
        {
            sink++; // NULL
            Keep(fault);
        }
        try { sink = Divide(1, sink - sink); }
        catch (DivideByZeroException fault)
        {
            sink++; // ZERO
            Keep(fault);
        }
        try { Store(null!, new Room()); }
        catch (NullReferenceException fault)
        {
            sink++; // STORED
            Keep(fault);
        }
        try { sink = Ask(null!); }
        catch (NullReferenceException fault)
        {
            sink++; // ASKED
            Keep(fault);
        }
    }

    [MethodImpl(NoInlining)]
    static void Stroll(IInsured insured)
    {
        var room = new Room(); // STEP
        room.Left = room;
        Registry.Motto = "walk";
        sink = insured.Premium(); // INTERFACE
        sink++; // STEPPED
        Keep(room);
    }

    static async Task<int> RestoreAsync(Task ready)
    {
        await ready;
        sink++; // ASYNC
        Keep(ready);
        return 1;
    }
    static async Task<int> PrepareAsync(Task ready) => await RestoreAsync(ready) + 1;
    static async Task OpenAsync(Task ready) => sink = await PrepareAsync(ready);

    [UnmanagedCallersOnly]
    static unsafe int Compare(int* a, int* b)
    {
        sink++; // CALLBACK
        Keep(null);
        return *a - *b;
    }

    [DllImport("libc")] static extern unsafe void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("libc")] static extern nint strlen(nint text);

    [MethodImpl(NoInlining)]
    static unsafe void Sort()
    {
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, 2, sizeof(int), &Compare);
    }

    [MethodImpl(NoInlining)] static int Descend(int depth) => Descend(depth + 1) + sink;
    [MethodImpl(NoInlining)] static int Pace(int n) => n * n / (sink | 1) / (sink | 3) / (sink | 5);
    [MethodImpl(NoInlining)] static int Round(int n) => Pace(n) + Pace(n + 1);

    /// Its loop has calls, so the collector stops it by hijacking a return address.
    [MethodImpl(NoInlining)]
    static void Patrol()
    {
        while (!isClosed) sink = Round(sink);
    }

    static void Collect(int times)
    {
        var guard = new Thread(Patrol) { Name = "guard" };
        int before = sink = 12345;
        guard.Start();
        while (sink == before) Thread.Yield();
        for (int i = 0; i < times; i++) GC.Collect();
        isClosed = true;
        guard.Join();
    }

    [MethodImpl(NoInlining)]
    static void Queue()
    {
        Registry.Badge = 2;
        lock (door) sink++;
    }

    public static int Main(string[] args)
    {
        switch (args.FirstOrDefault())
        {
            case "lookalikes": return Lookalikes.Run();
            case "native": return (int)strlen(8);
            case "overflow": return Descend(0);
            case "wild": return Marshal.ReadInt32(0x7000_0000);
            case "collect": Collect(int.MaxValue); break;
        }
        if (Environment.Version.Major > 8) Collect(3); // whose signals can outrun a debugger
        all = new Exhibits();
        (Registry.Badge, Registry.Shift, Crate<int>.Made, Crate<string>.Made) = (77, "night", 3, 6);
        Registry.Visitors += 2;
        Registry.Motto += "!";
        sink += Registry.Staff.Count + (int)Registry.Fee + (int)Registry.Archive.Boxes++;

        var visitor = new Thread(Queue) { Name = "visitor" };
        lock (door)
        {
            visitor.Start();
            while (visitor.ThreadState != ThreadState.WaitSleepJoin) Thread.Yield();
            (int counter, string name) = (11, "by ref");
            Show(all, "hello", all.Piece, all.Pieces, ref counter, ref name);
        }
        visitor.Join();

        Handle();
        Fault();
        Stroll(all.Insured);
        sink = all.Label.Read();
        Sort();
        var ready = new TaskCompletionSource();
        Task opening = OpenAsync(ready.Task);
        ready.SetResult();
        opening.Wait();
        Console.WriteLine($"closed {Registry.Badge} {Registry.Shift} {Crate<int>.Made + Crate<string>.Made}");
        return 0;
    }
}
