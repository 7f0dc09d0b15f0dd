using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Parked;

class CheckoutException(string message, Exception inner) : Exception(message, inner);

static class Deaths
{
    [DllImport("libc")]
    static extern nuint strlen(nint text);

    [DllImport("libc")]
    static extern void abort();

    [MethodImpl(NoInlining)]
    public static void Die(string how)
    {
        if (how == "unhandled")
            Checkout(); // UNHANDLED
        else if (how == "aggregate")
            Task.WaitAll(ChargeAsync("first"), ChargeAsync("second")); // AGGREGATE
        else if (how == "awaited")
            FailAfterSuspending();
        else if (how == "cycle")
            throw Cycle();
        else if (how == "null")
            Program.Begin("doomed", () => Console.WriteLine(Places.BalanceOf(null))).Join();
        else if (how == "failfast")
            Environment.FailFast("The ledger is \"off\" by 3 €."); // FAILFAST
        else if (how == "overflow")
            Program.Begin("doomed", () => Console.WriteLine(Ping(0))).Join();
        else if (how == "segfault")
            strlen(16); // SEGFAULT
        else if (how == "abort")
            abort(); // ABORT
        Console.Out.Flush();
    }

    [MethodImpl(NoInlining)]
    static void Charge(string card)
    {
        if (card.Length > 0)
            throw new TimeoutException($"The bank is silent about {card}."); // CHARGE
        Console.Out.Flush();
    }

    [MethodImpl(NoInlining)]
    static void Checkout()
    {
        try
        {
            Charge("4711"); // CHECKOUT TRY
            Console.Out.Flush();
        }
        catch (TimeoutException cause)
        {
            throw new CheckoutException("Order 7 failed.\nTry \u001b[2Jagain.", cause); // CHECKOUT
        }
    }

    static async Task ChargeAsync(string card)
    {
        await AuthorizeAsync(card); // AWAIT
        Console.Out.Flush();
    }

    static async Task AuthorizeAsync(string card)
    {
        await Task.CompletedTask;
        Charge(card); // AUTHORIZE
        Console.Out.Flush();
    }

    static void FailAfterSuspending()
    {
        var answer = new TaskCompletionSource<string>();
        Task order = OrderAsync(answer.Task);
        answer.SetResult("late");
        order.GetAwaiter().GetResult();
    }

    [MethodImpl(NoInlining)]
    static async Task OrderAsync(Task<string> answer)
    {
        await Task.CompletedTask;
        Console.Out.Flush();
        int amount = await PayAsync(answer); // ORDER
        Console.WriteLine(amount);
        await Task.Yield();
    }

    [MethodImpl(NoInlining)]
    static async ValueTask<int> PayAsync(Task<string> answer)
    {
        Console.Out.Flush();
        await AskBankAsync(answer); // PAY
        return 7;
    }

    [MethodImpl(NoInlining)]
    static async Task AskBankAsync(Task<string> answer)
    {
        string card = await answer;
        Charge(card); // ASK BANK
        Console.Out.Flush();
    }

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_innerException")]
    static extern ref Exception? InnerOf(Exception exception);

    class LoopException() : Exception("It is its own cause.")
    {
        public override string ToString() => Message;
    }

    static Exception Cycle()
    {
        var exception = new LoopException();
        return InnerOf(exception) = exception;
    }

    [MethodImpl(NoInlining)]
    static int Ping(int depth)
    {
        return Pong(depth + 1) + 1; // PING
    }

    [MethodImpl(NoInlining)]
    static int Pong(int depth)
    {
        return Ping(depth + 1) + 1; // PONG
    }
}
