using System.Runtime.CompilerServices;

static class Probe
{
    // Prints the runtime's own view of the stack, and holds the thread until a line or the end of input.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Park()
    {
        Console.WriteLine(Environment.StackTrace);
        Console.WriteLine("ready");
        Console.In.ReadLine();
        Console.WriteLine("resumed");
    }
}
