using System.Runtime.CompilerServices;

namespace Bakery;

public struct Window { public long Opens, Closes; }
public struct Size { public int Width, Depth, Height; }

public class Till
{
    public static string Branch = "";

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Quote(string cake, double price, Window pickup, Size[] tiers)
    {
        double total = price * tiers.Length + cake.Length;
        Console.WriteLine($"{Branch}: {cake}, {tiers[1].Width} cm on top, {pickup.Opens}-{pickup.Closes}");
        return total;
    }

    public static void Main()
    {
        Branch = "Harbour " + 12;
        Size[] tiers = [new() { Width = 30, Depth = 30, Height = 8 }, new() { Width = 20, Depth = 20, Height = 6 }];
        Console.WriteLine(Quote("Sachertorte", 24.5, new Window { Opens = 9, Closes = 17 }, tiers));
    }
}
