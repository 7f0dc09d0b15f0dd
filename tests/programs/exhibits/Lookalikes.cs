// Things that look like another in the symbols: fields behind properties, methods that share their
// code, statics without a value yet. The program prints the truth about each as `NAME = VALUE`.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Museum;

public class Ware
{
    public virtual string Material { get; set; } = "clay";
    public virtual int Shelf { get; set; } = 8;
    public int Handles = 1, Lids = 5;
    [MethodImpl(NoInlining)] public virtual int Weight() => 100;
    [MethodImpl(NoInlining)] public int Age() => 70 + Handles; // AGE
}
public class Vase : Ware
{
    public override string Material { get; set; } = "glass";
    public new int Handles = 2;
    [MethodImpl(NoInlining)]
    public override int Weight()
    {
        return 200 + Handles; // WEIGHT
    }
}
public class Urn : Vase { [MethodImpl(NoInlining)] public override int Weight() => 300; }
public class Bowl : Ware { public override string Material => "wood"; public new int Lids => 0; }
public class Plate : Ware { }
public class Print { public virtual int Copies { get; set; } = 1; }
public class Poster : Print { public override int Copies { get; set; } = 500; }
public class Proof : Print { public new int Copies { get; set; } = 2; }
public record Donor(string Name);
public class Hygrometer
{
    public int Permille { get => field * 10; set; }
    public int Checked { get => field; set => field = Math.Max(value, 1); }
    public static int Limit { get => field + 1; set; }
}
public class AlarmException() : Exception("quiet") { public override string Message => "ringing"; }

public static class Hours
{
    public static int Opens = Environment.ProcessorCount > 0 ? 9 : 0, Breaks;
    public static string Day = "Monday";
    static Hours()
    {
        Lookalikes.Touch(); // OPENING
    }
}
public static class Stock<T> { public static int Spare = Environment.ProcessorCount > 0 ? 4 : 0; }
public class Guide
{
    [ThreadStatic] public static byte Floor;
    [ThreadStatic] public static long Steps;
    [ThreadStatic] public static Spot Place;
    [ThreadStatic] public static string? Language;
    [ThreadStatic] public static Wing Wing;
}
public static class Cloakroom { [ThreadStatic] public static int Hook; }

[InlineArray(3)] public struct Triptych { short panel; }
[InlineArray(2)] public struct Couplet<T> { T line; }
public unsafe struct Plaque { public fixed int Digits[3]; public int After; }

public class Case<T>
{
    public T? Item;
    public int Moves;
    [MethodImpl(NoInlining)]
    public void Put(T item, int moves, T[] spares)
    {
        Item = item; // PUT
        Moves = moves + spares.Length;
    }

    /// The code reads neither argument, so it is the same wherever they arrive.
    [MethodImpl(NoInlining)] public void Dust(T cloth, int strokes) => Moves++; // DUST
}

public class Peg<T>
{
    public T? Held;
    [MethodImpl(NoInlining)] public void Hang(T thing) => Held = thing; // HANG
}

public static class Lookalikes
{
    static volatile int sink;
    static int index = 6;
    static Ware? shown;

    [MethodImpl(NoInlining)] public static void Touch() => sink++;
    [MethodImpl(NoInlining)] static void Tell(string name, object? value) => Console.WriteLine($"{name} = {value}");

    [MethodImpl(NoInlining)] static void Lend(int days, float fee) => throw new NotSupportedException();
    [MethodImpl(NoInlining)] static void Sell(int days, float fee) => throw new NotSupportedException();

    [MethodImpl(NoInlining)]
    static unsafe void Members()
    {
        Ware ware = new(), vase = new Vase(), urn = new Urn(), bowl = new Bowl(), plate = new Plate();
        Vase exactVase = (Vase)vase;
        Bowl exactBowl = (Bowl)bowl;
        Print poster = new Poster(), proof = new Proof();
        shown = vase;
        object donor = new Donor("Eve");
        var meter = new Hygrometer { Permille = 45, Checked = -3 };
        Hygrometer.Limit = 59;
        Exception alarm = new AlarmException(), plain = new InvalidOperationException("plain");
        Exception argument = new ArgumentException("bad", "size"), mute = new();
        (Guide.Floor, Guide.Steps, Guide.Place, Guide.Language, Guide.Wing) = (3, 1L << 40, new() { Y = 7 }, "fi", Wing.South);
        Cloakroom.Hook = 12;
        Triptych triptych = new();
        (triptych[0], triptych[1], triptych[2]) = (4, 5, 6);
        Couplet<string> couplet = new();
        (couplet[0], couplet[1]) = ("up", "down");
        Plaque plaque = new() { After = 9 };
        (plaque.Digits[0], plaque.Digits[1], plaque.Digits[2]) = (1, 2, 3);
        var rooms = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { ["Hall"] = 1 };
        bool signed = true;
        int unsigned = index;
        Touch(); // MEMBERS
        Tell("ware.Material", ware.Material); Tell("vase.Material", vase.Material); Tell("urn.Material", urn.Material);
        Tell("bowl.Material", bowl.Material); Tell("plate.Material", plate.Material); Tell("vase.Shelf", vase.Shelf);
        Tell("exactVase.Material", exactVase.Material); Tell("exactBowl.Material", exactBowl.Material);
        Tell("vase.Handles", vase.Handles); Tell("exactVase.Handles", exactVase.Handles);
        Tell("bowl.Lids", bowl.Lids); Tell("exactBowl.Lids", exactBowl.Lids);
        Tell("poster.Copies", poster.Copies); Tell("proof.Copies", proof.Copies); Tell("shown.Handles", shown.Handles);
        Tell("vase.Weight()", vase.Weight()); Tell("urn.Weight()", urn.Weight()); Tell("vase.Age()", vase.Age());
        Tell("donor.ToString()", donor.ToString());
        Tell("meter.Permille", meter.Permille); Tell("meter.Checked", meter.Checked); Tell("Hygrometer.Limit", Hygrometer.Limit);
        Tell("alarm.Message", alarm.Message); Tell("plain.Message", plain.Message);
        Tell("argument.Message", argument.Message); Tell("mute.Message", mute.Message);
        Tell("Guide.Floor", Guide.Floor); Tell("Guide.Steps", Guide.Steps); Tell("Guide.Place.Y", Guide.Place.Y);
        Tell("Guide.Language", Guide.Language); Tell("Guide.Wing", Guide.Wing); Tell("Cloakroom.Hook", Cloakroom.Hook);
        Tell("triptych[2]", triptych[2]); Tell("couplet[1]", couplet[1]); Tell("plaque.Digits[2]", plaque.Digits[2]);
        Tell("rooms[\"hall\"]", rooms["hall"]); Tell("signed", signed); Tell("unsigned", unsigned); Tell("index", index++);
    }

    [MethodImpl(NoInlining)]
    static void Statics()
    {
        Touch(); // UNOPENED
        Tell("Hours.Opens", Hours.Opens); Tell("Hours.Breaks", Hours.Breaks); Tell("Hours.Day", Hours.Day);
        Tell("Stock<int>.Spare", Stock<int>.Spare); Tell("Stock<string>.Spare", Stock<string>.Spare);
        Touch(); // OPENED
    }

    /// The JIT keeps no place for `time` and `y1`, which are also functions of the C library.
    [MethodImpl(NoInlining)]
    static async Task Namesakes(int count)
    {
        await Task.CompletedTask;
        int time = 3, y1 = time * 2;
        for (int i = 0; i < count; i++) sink += time * y1 + time + y1;
        Action later = [MethodImpl(NoInlining)] () =>
        {
            Touch(); // LAMBDA
            sink += count;
        };
        later(); // NAMESAKES
        Touch();
    }

    [MethodImpl(NoInlining)]
    static void Share()
    {
        new Case<int>().Put(-1, 1, [-5]);
        new Case<uint>().Put(4_000_000_000, 2, [4_000_000_005]);
        new Peg<long>().Hang(42);
        new Peg<TimeSpan>().Hang(TimeSpan.FromHours(3));
        new Peg<DateTime>().Hang(new DateTime(2024, 2, 29));
        new Case<long>().Dust(11, 21);
        new Case<double>().Dust(12, 22);
        try { Lend(30, 1.5f); } catch (NotSupportedException e) { Console.WriteLine(e); }
        try { Sell(0, 2.5f); } catch (NotSupportedException e) { Console.WriteLine(e); }
    }

    public static int Run()
    {
        Members();
        Statics();
        Namesakes(2).Wait();
        Share();
        return 0;
    }
}
