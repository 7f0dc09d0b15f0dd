// One value of each kind that the debugger extensions decode. They are fields, so that an optimised
// build keeps them.
#pragma warning disable CS8500 // pointers to references, for forging damaged objects
using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Museum;

public enum Wing { North, South = 5, Cellar = -2 }
[Flags] public enum Access : byte { None = 0, Look = 1, Touch = 2, Borrow = 4, Handle = Touch | Borrow }
public struct Spot { public int X, Y; public byte Floor; }
public struct Label
{
    public string Text;
    public Wing Wing;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Read()
    {
        return Text.Length + (int)Wing; // READ
    }
}
public record Loan(string To, int Days);
public readonly record struct Size(int Width, int Height);
public interface IInsured { int Premium(); }
public abstract class Piece { public string Title = ""; public int Year { get; set; } }
public sealed class Painting : Piece, IInsured
{
    static int Appraisals = 1;
    public Size Size;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Premium()
    {
        return Size.Width + Year + Appraisals; // PREMIUM
    }
    public void Dust() => Appraisals++;
}
public sealed class Copy : Piece { public new string Title = "copy"; }
public class Crate<T> { public T? Content; public int Number = 4; public static int Made; }
public class Room { public int Number; public Room? Left, Right, Up, Down; }
public class Tour : List<int> { public string Guide = "Ann"; }
public class Waitlist : Queue<int> { public int _size = 99; }
public class Couple() : Tuple<int, int>(1, 2);
public struct Ticket { public Gallery Owner; }
public class Gallery { public Dictionary<Ticket, int> Sold = new(); }
public class TheftException(string message, Exception? inner = null) : InvalidOperationException(message, inner)
{
    public int Pieces = 2;
}

public class Registry
{
    public const int Founded = 1901;
    public static int Visitors = 40;
    public static string Motto = "look";
    public static List<string> Staff = ["Ann", "Bo"];
    public static decimal Fee = 7.5m;
    [ThreadStatic] public static int Badge;
    [ThreadStatic] public static string? Shift;
    public int Serial = 12;
    public static class Archive { public static long Boxes = 9; }
}

public static class Extensions { public static string Shout(this string text) => text + "!"; }

public class Exhibits
{
    public string? Nothing = null;
    public string Empty = "", Text = "Zoë \U0001F3A8", Escapes = "a\"b\\c\n\0\u001b[0m\ud800", Long = new('x', 100_000);
    public char Letter = 'é';
    public bool Open = true;
    public byte Byte = 200;
    public sbyte Signed = -3;
    public ulong Huge = ulong.MaxValue;
    public float Single = 0.1f;
    public double Double = 2.5, NotANumber = double.NaN;
    public Wing Wing = Wing.Cellar, NoWing = (Wing)7;
    public Access Access = Access.Look | Access.Handle, NoAccess = Access.None;
    public Spot Spot = new() { X = 1, Y = -2, Floor = 3 };
    public Label Label = new() { Text = "exit", Wing = Wing.South };

    public int[] Numbers = [10, 20, 30], None = [];
    public byte[] Bytes = [1, 2, 255];
    public string?[] Words = ["a", null, "ccc"];
    public Spot[] Spots = [new() { X = 1 }, new() { X = 4, Y = 5, Floor = 6 }];
    public int[,] Grid = { { 1, 2, 3 }, { 4, 5, 6 } };
    public string[,,] Cube = { { { "a", "b" } }, { { "c", "d" } } };
    public int[][] Jagged = [[1], [2, 3]];
    public object[] Covariant = new string[] { "s" };

    public Piece Piece = new Painting { Title = "Dawn", Year = 1890, Size = new(3, 4) };
    public Piece Hiding = new Copy { Year = 1999 };
    public IInsured Insured;
    public object Plain = new(), BoxedInt = 42, BoxedEnum = Wing.South, BoxedSpot = new Spot { X = 7, Y = 8 };
    public object BoxedDecimal = 1.50m, BoxedText = "boxed", BoxedBool = true, BoxedChar = 'c', BoxedDouble = 0.25;
    public Crate<string> Crate = new() { Content = "vase" };
    public object RunTimeType, RunTimeArray;
    public int? Some = 5, NoNumber = null;
    public Spot? SomeSpot = new Spot { X = 2 };
    public (int, string) Pair = (1, "one");
    public (int, int, int, int, int, int, int, int, int) Nine = (1, 2, 3, 4, 5, 6, 7, 8, 9);
    public Tuple<int, string> OldPair = Tuple.Create(2, "two");
    public KeyValuePair<string, int> Entry = new("k", 3);
    public Loan Loan = new("Oslo", 30);

    public List<int> List = [3, 4], Millions = new(Enumerable.Range(0, 10_000_000));
    public List<Piece> Pieces;
    public Tour Tour = [1, 2];
    public Dictionary<string, int> Map = new() { ["one"] = 1, ["gone"] = 0, ["two"] = 2 }, EmptyMap = new();
    public Dictionary<int, string> ByNumber = new() { [7] = "seven", [-1] = "minus" };
    public Dictionary<Wing, Spot> ByWing = new() { [Wing.South] = new() { X = 9 } };
    public Dictionary<int, int> Thinned = new();
    public HashSet<int> Set = [5, 6, 7];
    public Queue<int> Queue = new(4);
    public Stack<string> Stack = new(["bottom", "top"]);
    public ConcurrentDictionary<int, string> Shared = new();
    public ImmutableArray<int> Frozen = [8, 9], Unset;
    public ArraySegment<int> Segment;
    public Memory<int> Memory, NoMemory;
    public ReadOnlyMemory<char> Chars = "a quiet room".AsMemory(2, 5);
    public StringBuilder Builder = new(4);

    public decimal Price = -12.340m, Fortune = decimal.MaxValue, Tiny = 0.005m;
    public DateTime Utc = new DateTime(2024, 2, 29, 13, 5, 9, DateTimeKind.Utc).AddTicks(1_230_000), Day = new(1999, 12, 31);
    public DateTimeOffset Offset = new(2024, 3, 1, 8, 0, 0, TimeSpan.FromMinutes(-210));
    public TimeSpan Duration = new(1, 2, 3, 4, 500), Back = TimeSpan.FromSeconds(-90);
    public DateOnly Date = new(2020, 1, 2);
    public TimeOnly Time = new(17, 30);
    public Guid Id = new("01234567-89ab-cdef-0123-456789abcdef");

    public Func<int> Bound;
    public Func<int, int> Static = Twice;
    public Action Several;
    public Task<int> Done = Task.FromResult(1234), Pending = new TaskCompletionSource<int>().Task;
    public Task Failed = Task.FromException(new TheftException("late")), Canceled = Task.FromCanceled(new(true));
    public Exception Error = new TheftException("gone", new FormatException("inner"));
    public Registry Registry = new();
    public Func<string> Generic = Name<Room>, Extension = "bound".Shout;
    public Task Awaiting = AwaitAsync(new TaskCompletionSource().Task);
    public Dictionary<object, int> ByObject = new() { ["text"] = 1, [2] = 2 };
    public unsafe int* Pointer;

    public Waitlist Waitlist = new();
    public Couple Couple = new();
    public Gallery Gallery = new();
    public Exception Vain = new();
    public Room Maze = new();
    public object[] Itself = new object[1];
    public string Wild, Overlong;
    public int[] Endless;
    public object Shapeless;
    public List<int> Overfull = [1];
    public StringBuilder Looped = new("abc");

    static string Name<T>() => typeof(T).Name;
    static async Task AwaitAsync(Task task) => await task;
    static int Twice(int n) => 2 * n;

    [UnconditionalSuppressMessage("AOT", "IL3050")]
    [UnconditionalSuppressMessage("Trimming", "IL2071")]
    [MethodImpl(MethodImplOptions.NoInlining)]
    static (object, Array) BuildTypes(Type argument)
    {
        object crate = Activator.CreateInstance(typeof(Crate<>).MakeGenericType(argument))!;
        return (crate, Array.CreateInstance(crate.GetType(), 2));
    }

    /// An object outside the heap, which the collector ignores.
    static unsafe T Forge<T>(nint methodTable, int length)
    {
        var words = (nint*)NativeMemory.AllocZeroed(64) + 1;
        (words[0], words[1]) = (methodTable, length);
        return *(T*)&words;
    }

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "m_ChunkPrevious")]
    static extern ref StringBuilder? PreviousOf(StringBuilder builder);

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_message")]
    static extern ref string MessageOf(Exception exception);

    public unsafe Exhibits()
    {
        var painting = (Painting)Piece;
        (Insured, Bound, Several) = (painting, painting.Premium, painting.Dust);
        Several += Console.WriteLine;
        Pieces = [Piece, Hiding];
        (RunTimeType, RunTimeArray) = BuildTypes(typeof(Room));
        Map.Remove("gone");
        for (int i = 0; i < 300_000; i++) Thinned[i] = -i;
        for (int i = 0; i < 299_999; i++) Thinned.Remove(i);
        Set.Remove(6);
        for (int i = 1; i <= 6; i++)
        {
            if (Queue.Count == 4) Queue.Dequeue();
            Queue.Enqueue(i);
        }
        (Shared[1], Shared[2]) = ("uno", "dos");
        (Segment, Memory) = (new(Numbers, 0, 2), Numbers.AsMemory(1));
        Builder.Append("one ").Append("two ").Append("three");

        (Maze.Left, Maze.Right, Maze.Up, Maze.Down) = (Maze, Maze, Maze, Maze);
        Waitlist.Enqueue(5);
        Gallery.Sold[new() { Owner = Gallery }] = 1;
        MessageOf(Vain) = Unsafe.As<string>(Vain);
        Pointer = (int*)0x1230;
        Itself[0] = Itself;
        nint wild = 0x7000;
        Wild = *(string*)&wild;
        Overlong = Forge<string>(typeof(string).TypeHandle.Value, 2_000_000_000);
        Endless = Forge<int[]>(typeof(int[]).TypeHandle.Value, 2_000_000_000);
        Shapeless = Forge<object>(0x1230, 0);
        ((int*)*(nint*)Unsafe.AsPointer(ref Overfull))[OffsetOfSize()] = 2_000_000_000;
        PreviousOf(Looped) = Looped;
    }

    /// In ints. The size is the one field of this list that holds 3.
    static unsafe int OffsetOfSize()
    {
        var list = new List<int>(9) { 0, 0, 0, 0 };
        list.RemoveAt(3);
        return new Span<int>(*(int**)&list, 6).LastIndexOf(3);
    }
}
