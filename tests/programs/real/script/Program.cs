// The Jint interpreter runs JavaScript that calls back into the program.
using System.Runtime.CompilerServices;
using Jint;
using Jint.Native;
using Jint.Runtime.Interop;

namespace Script;

static class Program
{
    const string Source = """
        function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        ['fib'].map(label => { try { return report(label, fib(10)); } finally { } })[0]
        """;

    static void Main()
    {
        var engine = new Engine();
        engine.SetValue("report", new ClrFunction(engine, "report",
            (self, arguments) => Report(arguments[0].AsString(), (int)arguments[1].AsNumber(), arguments)));
        Console.WriteLine(engine.Evaluate(Source));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static JsValue Report(string label, int number, JsValue[] arguments)
    {
        Probe.Park(); // CALLBACK
        return $"{label} = {number} of {arguments.Length}";
    }
}
