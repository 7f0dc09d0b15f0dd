// Run with an argument. The JIT suspends all branches of Moor with one piece of code.
namespace Ferry;

static class Harbour
{
    static async Task Moor(int berth)
    {
        if (berth == 0)
            await Task.Delay(1_000_000); // FIRST BERTH
        else if (berth == 1)
            await Task.Delay(2_000_000); // SECOND BERTH
        else
            await Task.Delay(3_000_000); // THIRD BERTH
    }

    static async Task<int> Weigh(int crate)
    {
        await Task.Yield();
        return crate + 1;
    }

    static async Task Load()
    {
        double total = 0;
        for (int crate = 0; crate < 3; crate++)
        {
            int weight = await Weigh(crate);
            total += weight * 1.5; // WEIGHED
            Console.Error.WriteLine($"crate {crate} makes {total}"); // NOTED
        }
    }

    public static void Run(string how)
    {
        Load().Wait();
        if (how != "moor")
            return;
        Task[] boats = [Moor(0), Moor(1), Moor(2)];
        Console.WriteLine("ready");
        Console.ReadLine();
        GC.KeepAlive(boats);
    }
}
