// The shop's logger, which prints a stack with each entry. Like any logger it is too large to inline.
using System.Diagnostics;
using System.Text;

namespace Harness;

static class Audit
{
    // Entries then have no stack.
    public static bool IsQuiet { get; set; }

    public static void Record(string topic, int value)
    {
        var entry = new StringBuilder();
        entry.Append("stack ").Append(Runner.Run).Append(' ').Append(topic).Append(' ').Append(value).AppendLine();
        if (!IsQuiet)
        {
            var trace = new StackTrace(Frames.HaveFiles);
            foreach (StackFrame frame in trace.GetFrames())
                entry.Append("frame ").AppendLine(Frames.Describe(frame));
            entry.AppendLine(trace.ToString().TrimEnd());
        }
        Console.Write(entry);
    }

    public static void Failure(Exception error)
    {
        for (; error != null; error = error.InnerException)
        {
            var entry = new StringBuilder();
            entry.Append("thrown ").Append(Runner.Run).Append(' ').AppendLine(error.GetType().ToString());
            if (!IsQuiet)
            {
                foreach (StackFrame frame in new StackTrace(error, Frames.HaveFiles).GetFrames())
                    entry.Append("frame ").AppendLine(Frames.Describe(frame));
                entry.AppendLine(error.StackTrace);
            }
            Console.Write(entry);
        }
    }
}
