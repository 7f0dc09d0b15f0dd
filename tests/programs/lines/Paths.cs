// Run with a number. Each marked statement shares its code with a path that it is not on.
using System.Runtime.CompilerServices;

namespace Ferry;

interface IShift { int Share(int crew); }
struct Day : IShift { public int Share(int crew) => 100 / crew; }
struct Night : IShift { public int Share(int crew) => 100 / crew; }

static class Paths
{
    static int tally;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Route(int code, int[] fares)
    {
        switch (code)
        {
            case 1:
                return fares[1]; // FIRST CASE
            case 2:
                return fares[0] * 7;
            case 3:
                tally += 2; // TWIN
                return 5;
            case 4:
                tally += 2; // OTHER TWIN
                return 5;
            case 5:
                return fares.Length;
        }
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Label(int code)
    {
        string tag = "none";
        if (code == 5)
            tag = "five";
        else if (code == 77)
            tag = "rare"; // PICKED
        string size = code switch
        {
            < 2 => "small", // SMALL
            < 8 => "medium",
            < 99 => "large", // LARGE
            _ => "huge",
        };
        if (code > 1000)
            return "far";
        return tag + size;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Split<T>(T shift, int[] crews) where T : IShift
    {
        int total = 0;
        foreach (int crew in crews)
            total += shift.Share(crew); // SPLIT
        return total;
    }

    public static void Take(int code)
    {
        try
        {
            if (code < 0)
                tally = code == -1 ? Split(new Day(), [1, 0]) : Split(new Night(), [2, 0]);
        }
        catch (DivideByZeroException error)
        {
            Console.WriteLine(error);
        }
        Console.WriteLine(Route(code, [3, 4]) + Label(code) + tally); // ALWAYS
    }
}
