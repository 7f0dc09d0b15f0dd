// One kind of object behind each kind of root and reference.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Leaky;

static class Ticker
{
    public static event EventHandler? Ticked;

    public static void Tick() => Ticked?.Invoke(null, EventArgs.Empty);
}

sealed class Subscriber
{
    readonly byte[] buffer = new byte[1000];

    public void OnTick(object? sender, EventArgs e) => buffer[0]++;
}

class Entity
{
    public object? Tag { get; set; }
}

sealed class Order : Entity
{
    public long Id;
    public Shipping Shipping;
}

struct Shipping
{
    public int Days;
    public Address? To;
}

struct Slot
{
    public long Before;
    public object? First;
    public long Between;
    public object? Second;
}

sealed class Link
{
    public Link? Next;
}

sealed class Owner
{
    public object? Own, Shared;
}

interface IStartable
{
    Task StartAsync();
}

// Instantiated only at run time, as a web server's request loop is.
sealed class Wrapper<T> : IStartable
{
    struct Cell
    {
        public T? Unused;
        public object Content;
    }

    readonly Cell[] cells = [default, new() { Unused = default, Content = new InRuntimeType() }];

    public async Task StartAsync()
    {
        await Hangs.Never(); // built
        GC.KeepAlive(cells);
    }
}

static class Cache<T>
{
    public static object? Latest;
}

sealed class Address;
sealed class Scrap;
sealed class Garbage;
sealed class InBaseField;
sealed class InStructArray;
sealed class InGrid;
sealed class InBox;
sealed class InDictionary;
sealed class InGenericStatic;
sealed class InRuntimeType;
sealed class InLargeArray;
sealed class InPreinitialized;
sealed class ByHandle;
sealed class ByPinnedHandle;
sealed class ByWeakHandle;
sealed class ByThreadStatic;
sealed class ByStack;
sealed class ByInteriorPointer { public long Field; }
sealed class Key;
sealed class ByKey;
sealed class ByDeadKey;
sealed class Größe;
struct Pinned { public byte Value; }
struct Large { public byte Value; }

sealed class Blocker
{
    public static readonly ManualResetEventSlim Entered = new();

    ~Blocker()
    {
        Entered.Set();
        Thread.Sleep(Timeout.Infinite);
    }
}

sealed class AwaitsFinalizer
{
    public static int Finalized;

    ~AwaitsFinalizer() => Finalized++;
}

static class Preinitialized
{
    public static readonly Owner Instance = new() { Own = null };
}

static class Holders
{
    static readonly List<Order> Orders = new();
    static readonly Dictionary<string, object> ByName = new();
    static readonly ConditionalWeakTable<object, object> Attached = new();
    static Slot[]? slots;
    static object?[,]? grid;
    static Link? chain;
    static Owner? left, right;
    static Shipping inStruct;
    static object? key, boxed, runtimeType, large, pinned, unusual, literal;
    static object?[]? largeArray;
    [ThreadStatic] static object? perThread;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Plant()
    {
        Subscribe(500);
        for (int i = 0; i < 1234; i++)
            Orders.Add(new Order { Id = i });
        Orders[7].Tag = new InBaseField();
        Orders[9].Shipping = new Shipping { Days = 2, To = new Address() };
        inStruct = new Shipping { Days = 1, To = new Address() };
        ByName["one"] = new InDictionary();
        slots = new Slot[5];
        slots[3] = new Slot { Before = 1, First = null, Between = 2, Second = new InStructArray() };
        boxed = new Slot { Before = 1, Second = new InBox() };
        grid = new object[3, 4];
        grid[2, 1] = new InGrid();
        for (int i = 0; i < 100_000; i++)
            chain = new Link { Next = chain };
        var shared = new byte[40_000];
        left = new Owner { Own = new byte[10_000], Shared = shared };
        right = new Owner { Own = new byte[20_000], Shared = shared };
        Cache<Order>.Latest = new InGenericStatic();
        Preinitialized.Instance.Own = new InPreinitialized();
        runtimeType = Activator.CreateInstance(Instantiate(typeof(Wrapper<>), typeof(Key)));
        _ = ((IStartable)runtimeType!).StartAsync();
        large = new Large[3_000_000];
        largeArray = new object[400_000];
        largeArray[399_999] = new InLargeArray();
        pinned = GC.AllocateArray<Pinned>(5000, pinned: true);
        unusual = new Größe();
        literal = "a \"literal\"\n\u001b[31m, which is frozen";
        GCHandle.Alloc(new ByHandle());
        GCHandle.Alloc(new ByPinnedHandle(), GCHandleType.Pinned);
        Attached.Add(key = new Key(), new ByKey());

        using var parked = new CountdownEvent(1);
        new Thread(() => Park(parked)) { IsBackground = true, Name = "holder" }.Start();
        parked.Wait();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Type Instantiate(
        [System.Diagnostics.CodeAnalysis.DynamicallyAccessedMembers(
            System.Diagnostics.CodeAnalysis.DynamicallyAccessedMemberTypes.All)] Type definition,
        Type argument) => definition.MakeGenericType(argument);

    public static void Subscribe(int count)
    {
        for (int i = 0; i < count; i++)
            Ticker.Ticked += new Subscriber().OnTick;
        Ticker.Tick();
        // Reading the statics keeps the compiler from dropping them.
        GC.KeepAlive(new[] { slots, grid, chain, left, right, inStruct.To, key, boxed, runtimeType, large,
            largeArray, pinned, unusual, literal, perThread, Cache<Order>.Latest }.Length);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Park(CountdownEvent parked)
    {
        var local = new ByStack();
        ref long inside = ref MakeInterior();
        SetThreadStatic();
        parked.Signal();
        Thread.Sleep(Timeout.Infinite);
        inside++;
        GC.KeepAlive(local);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref long MakeInterior() => ref new ByInteriorPointer().Field;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SetThreadStatic() => perThread = new ByThreadStatic();

    // Leaves objects that nothing holds, and some that wait behind a finalizer that never returns.
    // A thread of its own does it, so that no stack keeps a stale reference.
    public static void Litter(int count)
    {
        OnOwnThread(() => GC.KeepAlive(new Blocker()));
        GC.Collect();
        Blocker.Entered.Wait();
        OnOwnThread(() =>
        {
            for (int i = 0; i < 25; i++)
                GC.KeepAlive(new AwaitsFinalizer());
        });
        GC.Collect();
        OnOwnThread(() =>
        {
            for (int i = 0; i < count; i++)
                Drop(new Garbage());
            GCHandle.Alloc(new ByWeakHandle(), GCHandleType.Weak);
            Attached.Add(new Scrap(), new ByDeadKey());
        });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Drop(object item) => GC.KeepAlive(item);

    static void OnOwnThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }
}
