// Prints stack traces in the forms that logs hold them in.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Logs
{
    static int count;
    static readonly Node Spare = new();

    [DllImport("scale")]
    static extern void scale_print_backtrace();

    [MethodImpl(NoInlining)]
    static void Refuse(int grams)
    {
#if EDITED
        Console.Write(grams > 9 ? $"{grams} grams" : "");
#endif
        if (grams < 5)
            throw new ArgumentException("too light"); // REFUSE
    }

    [MethodImpl(NoInlining)]
    static void Pack(int grams)
    {
        Refuse(grams); // PACK
        count++;
    }

    [MethodImpl(NoInlining)]
    static void Backtrace()
    {
        scale_print_backtrace(); // BACKTRACE
        count++;
    }

    // The write barrier faults, and the address in the trace is that of the next statement.
    [MethodImpl(NoInlining)]
    static void Store(Node node, Node next)
    {
        node.Next = next; // STORE
        Pack(5);
        count++;
    }

    // The same, where the next statement could fault too.
    [MethodImpl(NoInlining)]
    static int StoreThenLoad(Node node, Node next, Node other)
    {
        node.Next = next; // STORETHENLOAD
        return other.Weight;
    }

    [MethodImpl(NoInlining)]
    static int Load(Node node)
    {
        Pack(5);
        return node.Weight; // LOAD
    }

    // The first instruction faults, and the trace has no offset for it.
    [MethodImpl(NoInlining)]
    static int Peek(Node node) => node.Weight; // PEEK

    [MethodImpl(NoInlining)]
    static int PeekThenLoad(Node node, Node other)
    {
        int weight = Peek(node); // PEEKTHENLOAD
        return other.Weight + weight;
    }

    [MethodImpl(NoInlining)]
    static int Divide(int total, int parts)
    {
        Pack(5);
        return total / parts; // DIVIDE
    }

    [MethodImpl(NoInlining)]
    static void Try(Action action, Action<Exception> print)
    {
        try { action(); } // TRY
        catch (Exception e) { print(e); }
    }

    [MethodImpl(NoInlining)]
    static int Pass<T>(T items)
    {
        Pack(1); // PASS
        return count;
    }

    static void PrintHtml(Exception e) => Console.WriteLine(System.Net.WebUtility.HtmlEncode(e.ToString()));

    static void PrintFrames(Exception e)
    {
        foreach (StackFrame frame in new StackTrace(e, true).GetFrames())
            Console.Write(frame);
    }

    public static void Print(string form)
    {
        Action[] faults =
        [
            () => Store(null!, Spare),
            () => count += StoreThenLoad(null!, Spare, Spare),
            () => count += Load(null!),
            () => count += Divide(int.MinValue, -Spare.Weight),
            () => count += Divide(1, Spare.Weight - 1),
        ];
        if (form == "exception") Try(() => Pack(1), Console.WriteLine);
        if (form == "leaf") Try(() => count += PeekThenLoad(null!, Spare), Console.WriteLine);
        if (form == "frames") Try(() => Pack(1), PrintFrames);
        if (form == "html") Try(() => count += Pass(new List<int>()), PrintHtml);
        if (form == "backtrace") Backtrace();
        foreach (Action fault in faults)
        {
            if (form == "faults") Try(fault, Console.WriteLine);
            if (form == "bare faults") Try(fault, e => Console.WriteLine(e.StackTrace + "\n"));
            if (form == "from handlers") Try(fault, _ => Console.WriteLine(Environment.StackTrace + "\n"));
        }
    }
}
