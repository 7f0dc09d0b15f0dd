// Each call of Here states the name of the method that it is in.
using System.Collections;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Names;
using static Names.Probe;

Console.OutputEncoding = System.Text.Encoding.UTF8;
Here("Program.Main");
TopLevelFunction();
new Action(() => Here("Program.Main.lambda_0"))();
Members.Run();
Overloads.Run();
Generics.Run();
new Generated().Run();
Clashes.Run();
Types.Run();
Native.Run();

void TopLevelFunction() => Here("Program.Main.TopLevelFunction");

namespace Names
{
    public interface IShape<T>
    {
        int Area(T unit);
        int Sides { get; }
        int Corners() => Here("Names.IShape<int>.Corners");
    }

    public class Members : IShape<int>, IComparer<KeyValuePair<string, int>>
    {
        static Members() => Here("Names.Members..cctor");
        Members() => Here("Names.Members..ctor");

        int Size { get => Here("Names.Members.get_Size"); set => Here("Names.Members.set_Size"); }
        int this[int index] => Here("Names.Members.get_Item");
        event Action Changed { add => Here("Names.Members.add_Changed"); remove { } }

        public static int operator +(Members a, Members b) => Here("Names.Members.op_Addition");
        public static explicit operator int(Members a) => Here("Names.Members.op_Explicit(Members to int)");
        public static explicit operator long(Members a) => Here("Names.Members.op_Explicit(Members to long)");

        int IShape<int>.Area(int unit) => Here("Names.Members.IShape<Int32>.Area");
        int IShape<int>.Sides => Here("Names.Members.IShape<Int32>.get_Sides");
        int IComparer<KeyValuePair<string, int>>.Compare(KeyValuePair<string, int> a, KeyValuePair<string, int> b) =>
            Here("Names.Members.IComparer<KeyValuePair<String, Int32>>.Compare");

        class Inner
        {
            public struct Innermost
            {
                public override string ToString() => $"{Here("Names.Members.Inner.Innermost.ToString")}";
            }
        }

        public static void Run()
        {
            var m = new Members();
            m.Size = m.Size + m[0] + (m + m) + (int)m + (int)(long)m;
            m.Changed += Run;
            IShape<int> shape = m;
            shape.Area(shape.Sides + shape.Corners());
            ((IComparer<KeyValuePair<string, int>>)m).Compare(default, default);
            object boxed = new Inner.Innermost();
            boxed.ToString();
        }
    }

    public static unsafe class Overloads
    {
        static void Take() => Here("Names.Overloads.Take()");
        static void Take(int a, string b) => Here("Names.Overloads.Take(int, string)");
        static void Take(decimal a, object b, nint c) => Here("Names.Overloads.Take(decimal, object, nint)");
        static void Take(int[] a, int[,] b, int[][,] c) => Here("Names.Overloads.Take(int[], int[,], int[][,])");
        static void Take(int? a, (int, string) b) => Here("Names.Overloads.Take(int?, (int, string))");
        static void Take(ref int a, out long b, in Guid c) => b = Here("Names.Overloads.Take(ref int, out long, in Guid)");
        static void Take(byte** a, void* b) => Here("Names.Overloads.Take(byte**, void*)");
        static void Take(delegate*<int, void> a) => Here("Names.Overloads.Take(delegate*<int, void>)");
        static void Take(Dictionary<string, List<int>>.Enumerator a) =>
            Here("Names.Overloads.Take(Dictionary<string, List<int>>.Enumerator)");
        static void Take<T>(T a, T[] b, bool c) => Here("Names.Overloads.Take<char>(char, char[], bool)");

        // The compiler's own name for the second Take.
        static void Take_0() => Here("Names.Overloads.Take_0");

        public static void Run()
        {
            int n = 0;
            Take();
            Take(1, "");
            Take(1m, "", 0);
            Take([], new int[1, 1], new int[1][,]);
            Take(null, (1, ""));
            Take(ref n, out _, Guid.Empty);
            Take((byte**)null, null);
            Take((delegate*<int, void>)null);
            Take(new Dictionary<string, List<int>>().GetEnumerator());
            Take('a', [], true);
            Take_0();
        }
    }

    public class Box<TItem>
    {
        public void Open(string name) => Here(name);
        public void Map<TResult>(string name) => Here(name);

        public class Lid<TColor>
        {
            public void Lift(string name) => Here(name);
        }
    }

    public enum Red { }
    public enum Green { }

    public static class Generics
    {
        static void Echo<T>(string name) => Here(name);

        // An optimizing compiler folds Twice<Red> and Twice<Green>, and keeps Half<Red> and Half<long>.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static (T, TSame) Twice<T, TSame>(T value, TSame same) => (value, same);
        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Half<T>() => Unsafe.SizeOf<T>() / 2;

        public static void Run()
        {
            Echo<int>("Names.Generics.Echo<int>");
            Echo<string>("Names.Generics.Echo<T>");
            Echo<int?>("Names.Generics.Echo<int?>");
            Echo<(int, double)>("Names.Generics.Echo<(int, double)>");
            Echo<KeyValuePair<string, int>>("Names.Generics.Echo<KeyValuePair<TKey, int>>");
            new Box<int>().Open("Names.Box<int>.Open");
            new Box<Members>().Open("Names.Box<TItem>.Open");
            new Box<int>().Map<object>("Names.Box<int>.Map<TResult>");
            new Box<string>().Map<Red>("Names.Box<TItem>.Map<Red>");
            new Box<byte>.Lid<Green>().Lift("Names.Box<byte>.Lid<Green>.Lift");
            GC.KeepAlive((Twice(new Red(), 1L), Twice(new Green(), 1L), Half<Red>(), Half<long>()));
        }
    }

    public class Generated : IEnumerable
    {
        readonly Func<int> initial = () => Here("Names.Generated..ctor.lambda_0");

        void Lambdas(int captured)
        {
            new Action(() => Here("Names.Generated.Lambdas.lambda_0"))();
            new Action(() => captured += Here("Names.Generated.Lambdas.lambda_1"))();
            Add(1);

            void Add(int n) => captured += n + Here("Names.Generated.Lambdas.Add");
        }

        void Generic<T>(T captured) =>
            new Action(() => GC.KeepAlive((captured, Here("Names.Generated.Generic<long>.lambda_0"))))();

        async Task<int> FetchAsync<T>(int id)
        {
            int total = id;
            for (int i = 0; i < 1; i++)
                await Task.Yield();
            for (int i = 5; i < 6; i++)
                total += i + await new Func<Task<int>>(async () =>
                    await Task.FromResult(Here("Names.Generated.FetchAsync<byte>.lambda_1.MoveNext")))();
            return total + Here("Names.Generated.FetchAsync<byte>.MoveNext") + await LocalAsync();

            async Task<int> LocalAsync() =>
                await Task.FromResult(Here("Names.Generated.FetchAsync.LocalAsync<byte>.MoveNext"));
        }

        IEnumerable<int> Count()
        {
            yield return Here("Names.Generated.Count.MoveNext");
        }

        IEnumerator IEnumerable.GetEnumerator()
        {
            yield return Here("Names.Generated.IEnumerable.GetEnumerator.MoveNext");
        }

        public void Run()
        {
            Lambdas(initial());
            Generic(1L);
            FetchAsync<byte>(1).Wait();
            foreach (var item in Count()) { }
            foreach (var item in this) { }
        }
    }

    // Names that the compiler mangles alike, or that hold its separator.
    public static class Clashes
    {
        class Größe { public static void Maß() => Here("Names.Clashes.Größe.Maß"); }
        class Grüße
        {
            public static void 名前() => Here("Names.Clashes.Grüße.名前");
            public static void 住所() => Here("Names.Clashes.Grüße.住所");
        }
        class A { public class B { public static void Go() => Here("Names.Clashes.A.B.Go"); } }
        class A_B { public static void Go() => Here("Names.Clashes.A_B.Go"); }
        class C
        {
            public static void D__E() => Here("Names.Clashes.C.D__E");
            public static void D__F() { }
        }
        class C__D
        {
            public static void E() { }
            public static void F() => Here("Names.Clashes.C__D.F");
        }

        public static void Run()
        {
            Größe.Maß();
            Grüße.名前();
            Grüße.住所();
            A.B.Go();
            A_B.Go();
            C.D__E();
            C__D.F();
            Files.Run();
        }
    }

    public struct Wide<T1, T2> { }

    public static unsafe class Types
    {
        static void Grow<T>() => Again<Wide<T, T>>();
        static void Again<T>() => Last<Wide<Wide<T, T>, Wide<T, T>>>();
        static void Last<T>() => GC.KeepAlive(new Box<Wide<T, T>>.Lid<T>());

        public static void Run()
        {
            GC.KeepAlive(new object[]
            {
                new int[1][,], new int[1, 1, 1], new int*[1], new int?[1], new (int, string)[1],
                new delegate* unmanaged<int, void>[1], new Dictionary<string, int> { [""] = 1 },
                new List<North.Item>(), new List<South.Item>(), new List<Interop>(), typeof(Box<>.Lid<>),
            });
            Grow<Wide<Wide<North.Item, Guid>, Wide<Red, Green>>>();
            Grow<Wide<Wide<North.Item, Guid>, Wide<Red, Red>>>();
        }
    }

    // Marshalling makes the compiler write types and methods of its own.
    public static class Native
    {
        struct Record { public string Text; public bool Flag; }
        delegate int Compare(nint a, nint b);
        delegate int Absolute(int n);

        [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Compare compare);
        [DllImport("libc")] static extern nint memchr(ref Record record, int value, nint size);

        public static void Run()
        {
            qsort([2, 1], 2, sizeof(int), (a, b) => Here("Names.Native.Run.lambda_0"));
            var record = new Record { Text = "", Flag = true };
            memchr(ref record, 0, 0);
            Marshal.DestroyStructure<Record>(Zeroed());
            var abs = NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "abs");
            Marshal.GetDelegateForFunctionPointer<Absolute>(abs)(-1);
        }

        static unsafe nint Zeroed() => (nint)NativeMemory.AllocZeroed((nuint)Marshal.SizeOf<Record>());
    }
}

namespace Names.North { public struct Item { } }
namespace Names.South { public struct Item { } }

// The framework has internal types of this name.
class Interop { }
