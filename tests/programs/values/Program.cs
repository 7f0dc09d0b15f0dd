// A program whose every value is known. Tests stop at the lines that end in a marker comment.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Depot.Stock;

public enum Grade : short { Rejected = -2, Plain = 1, Fine = 300 }
public struct Span2 { public long From, To; }
public struct Triple { public int A, B, C; }
public struct Extent { public float Width, Height, Depth; }
public struct Point { public double X, Y; }
public struct Weighed { public long Id; public double Mass; }
public struct Tint { public byte Cyan, Magenta, Yellow; }
public struct Wide { public long First, Second, Third, Fourth; }
public struct Nested { public Tint Tint; public byte Alpha; public short Layer; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] public struct Packed { public byte Tag; public int Value; }
[StructLayout(LayoutKind.Sequential, Size = 20)] public struct Padded { public int Value; }
[StructLayout(LayoutKind.Explicit)] public struct Overlay { [FieldOffset(0)] public int Whole; [FieldOffset(2)] public short High; }

public abstract class Vehicle { public string Plate = ""; }
public sealed class Truck : Vehicle { public int Axles; }

public class Crate
{
    public static int Made = 10;
    public static string Site = "north";
    public static Triple Corner;
    public static readonly int[] Limits = [5, 6, 7];
    [ThreadStatic] public static int Shift;
    [ThreadStatic] public static string? Worker;

    public byte Shelf;
    public int Serial { get; set; }
    public string Label = "";
    public Grade Grade;
    public Tint Tint;
    public decimal Price;
    public long Grams;

    [MethodImpl(NoInlining)]
    public long Load(int grams)
    {
        Grams += grams;
        Program.Pause(this); // LOAD
        return Grams + grams;
    }

    [MethodImpl(NoInlining)]
    public int Hides(int factor)
    {
        int Shelf = 77;
        Program.Pause(this);
        return Serial * Shelf + factor / Shelf;
    }

    public async Task<int> StoreAsync(int days)
    {
        await Task.Yield();
        Program.Pause(); // MEMBER ASYNC
        return Serial + days;
    }

    [MethodImpl(NoInlining)] public long Load(string what) => Load(what.Length) + 1;
    [MethodImpl(NoInlining)] public int IgnoresThis(int ignored, int used) => used * 3;
}

public static class Program
{
    static volatile int pauses;

    [MethodImpl(NoInlining)] public static void Pause(object? keep = null) { pauses++; GC.KeepAlive(keep); }

    [MethodImpl(NoInlining)] static long Integers(int small, long large, Span2 span) => small + large + span.From * span.To;
    [MethodImpl(NoInlining)] static double Floats(double a, double b, double c, float d) => a * b + c * d;
    [MethodImpl(NoInlining)] static int TakesTriple(Triple triple) => triple.A + triple.B * triple.C;
    [MethodImpl(NoInlining)] static double TakesPoint(Point point) => point.X * point.Y;
    [MethodImpl(NoInlining)] static float TakesExtent(Extent extent) => extent.Width * extent.Height + extent.Depth;
    [MethodImpl(NoInlining)] static double TakesWeighed(Weighed weighed) => weighed.Id * weighed.Mass;
    [MethodImpl(NoInlining)] static long TakesWide(Wide wide) => wide.First + wide.Second * wide.Third + wide.Fourth;

    [MethodImpl(NoInlining)]
    static long OnStack(long a, long b, long c, long d, long e, long f, long g, long h, long ninth, long tenth) =>
        a + b + c + d + e + f + g + h + ninth * tenth;

    [MethodImpl(NoInlining)]
    static long Objects(int count, string title)
    {
        Crate.Made += count;
        Crate.Site = title + "-gate";
        Crate.Corner = new Triple { A = count, B = 8, C = 9 };
        Crate.Shift = 2;
        Crate.Worker = title;
        var crate = new Crate { Shelf = 4, Serial = 31, Label = "Çay", Grade = Grade.Rejected, Price = 9.5m };
        crate.Tint = new Tint { Cyan = 1, Magenta = 2, Yellow = 3 };
        crate.Load("sand");
        int[] counts = [11, 22, 33];
        int[] noCounts = [];
        Triple[] triples = [new() { A = 1, B = 2, C = 3 }, new() { A = 4, B = 5, C = 6 }];
        Tint[] tints = [new() { Cyan = 65 }, new() { Cyan = 66, Magenta = 67, Yellow = 68 }];
        Nested[] nests = [new() { Layer = 1 }, new() { Layer = 2 }];
        Packed[] packs = [new() { Value = 70 }, new() { Value = 71 }];
        Padded[] pads = [new() { Value = 80 }, new() { Value = 81 }];
        int[,] table = { { 1, 2, 3 }, { 4, 5, 6 } };
        var overlay = new Overlay { Whole = 0x70000 };
        var byName = new Dictionary<string, List<int>> { ["a"] = [1] };
        Vehicle vehicle = new Truck { Plate = "K9", Axles = 5 };
        string? missing = null;
        string empty = "";
        Pause(crate); // OBJECTS
        Pause(new object?[] { counts, noCounts, triples, tints, nests, packs, pads, table, byName, vehicle, missing, empty });
        return count + title.Length + overlay.High + Crate.Limits[count - 2] + Crate.Corner.A + Crate.Site.Length + Crate.Shift + Crate.Worker.Length + crate.Serial;
    }

    [MethodImpl(NoInlining)] static void Raise(int code) => throw new ArgumentException("code " + code);
    [MethodImpl(NoInlining)] static bool Accepts(Exception error) => error.Message.Length > 0;

    [MethodImpl(NoInlining)]
    static int Handlers(int start)
    {
        int doubled = start * 2;
        try
        {
            try { Raise(start); }
            finally
            {
                Pause(); // FINALLY
                doubled++;
            }
        }
        catch (ArgumentException error) when (Accepts(error)) // FILTER
        {
            Pause(error); // CATCH
            doubled += start;
        }
        return doubled;
    }

    [MethodImpl(NoInlining)]
    static int Returns(int choice)
    {
        Span<int> scratch = stackalloc int[choice + 4];
        scratch.Fill(choice);
        if (choice == 1)
            return scratch[0] + Leaf(choice);
        Pause();
        return Leaf(scratch[1]) * choice;
    }

    [MethodImpl(NoInlining)]
    static int Chooses(int choice)
    {
        if (Leaf(choice) == 2)
        {
            Pause();
            return Leaf(choice) + 5; // FIRST RETURN
        }
        Pause();
        return Leaf(choice) * 9; // LAST RETURN
    }

    [MethodImpl(NoInlining)]
    static int Indexes(int[] items, int at)
    {
        int item = items[at]; // OUT OF RANGE
        Pause();
        return item;
    }

    [MethodImpl(NoInlining)] static int Leaf(int x) => x * x + 1;
    [MethodImpl(NoInlining)] static int TailCalls(int x) { Pause(); return Leaf(x + pauses); }

    [MethodImpl(NoInlining), SkipLocalsInit]
    static int BigFrame(int x)
    {
        Unsafe.SkipInit(out Block block);
        block[0] = block[1] = 0;
        block[x] = x;
        return Sum(ref block) + TailCalls(x);
    }

    [InlineArray(5000)] struct Block { int first; }
    [MethodImpl(NoInlining)] static int Sum(ref Block block) => block[0] + block[1];

    [MethodImpl(NoInlining)]
    static int Walked(int x) => Returns(x) + BigFrame(x) + Chooses(1) + Chooses(x);

    [MethodImpl(NoInlining)]
    static int Scopes(int rounds)
    {
        int sum = 0;
        for (int k = 0; k < rounds; k++)
        {
            int square = k * k;
            sum += square;
        }
        for (int k = 50; k < 51; k++)
        {
            string note = "k" + k;
            Pause(note); // SECOND LOOP
            sum += k;
        }
        Pause(); // AFTER LOOPS
        return sum;
    }

    [MethodImpl(NoInlining)]
    static T Pass<T>(T item)
    {
        Pause(item); // GENERIC
        return item;
    }

    [MethodImpl(NoInlining)]
    static int Captures(int bonus)
    { // CAPTURES
        string tag = "t" + bonus;
        Func<int, int> add = amount =>
        {
            Pause(); // LAMBDA
            return amount + bonus + tag.Length;
        };
        Pause(add); // CAPTOR
        return add(100) + Twice(bonus);

        [MethodImpl(NoInlining)]
        int Twice(int value)
        {
            Pause(); // LOCAL FUNCTION
            return value * 2 + bonus;
        }
    }

    static async Task<int> ShipAsync(int parcel)
    { // SHIPS
        string route = "r" + parcel;
        await Task.Yield();
        Pause(route); // ASYNC
        return route.Length + parcel;
    }

    static async Task<int> RecountAsync(int tally)
    {
        Action bump = () => tally++;
        bump();
        await Task.Yield();
        foreach (int item in new[] { 1 })
        {
            Pause(() => item);
            await Task.Yield();
        }
        foreach (int item in new[] { 2 })
        {
            await Task.Yield();
            Pause(() => item); // CAPTURED IN ASYNC
            await Task.Yield();
        }
        return tally;
    }

    static IEnumerable<int> Countdown(int from)
    {
        for (int left = from; left > 0; left--)
        {
            Pause(); // ITERATOR
            yield return left;
        }
    }

    public static int Main()
    {
        double total = Integers(-7, 1L << 40, new Span2 { From = 100, To = 200 });
        total += Floats(1.25, 2.25, 3.25, 4.25f);
        total += TakesTriple(new Triple { A = 1, B = 2, C = 3 });
        total += TakesPoint(new Point { X = 0.5, Y = 8.5 });
        total += TakesExtent(new Extent { Width = 1.5f, Height = 2.5f, Depth = 3.5f });
        total += TakesWeighed(new Weighed { Id = 12, Mass = 6.5 });
        total += TakesWide(new Wide { First = 1, Second = 2, Third = 3, Fourth = 4 });
        total += OnStack(1, 2, 3, 4, 5, 6, 7, 8, 90, 100);
        total += new Crate().IgnoresThis(5, 6) + new Crate().Hides(2);
        total += Objects(3, "east") + Handlers(20) + Walked(2) + Scopes(3);
        total += Pass("text").Length + Pass(5) + Captures(7) + Countdown(2).Sum() + ShipAsync(42).Result;
        total += new Crate { Serial = 64 }.StoreAsync(3).Result + RecountAsync(8).Result;
        try { total += Indexes(Crate.Limits, pauses); } catch (IndexOutOfRangeException) { }
        Console.WriteLine(total);
        return 0;
    }
}
