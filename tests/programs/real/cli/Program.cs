// A command line by System.CommandLine, whose action draws with Spectre.Console.
using System.CommandLine;
using System.Runtime.CompilerServices;
using Spectre.Console;

namespace Cli;

enum Format { Plain, Wide }

static class Program
{
    static int Main()
    {
        var city = new Argument<string>("city");
        var days = new Option<int>("--days");
        var format = new Option<Format>("--format");
        var forecast = new Command("forecast") { city, days, format };
        forecast.SetAction(async (parsed, cancellation) =>
        {
            await AnsiConsole.Status().StartAsync("asking", context =>
                Task.FromResult(Report(parsed.GetValue(city)!, parsed.GetValue(days), parsed.GetValue(format), context)));
            return 0;
        });
        return new RootCommand { forecast }.Parse("forecast Tromsø --days 3 --format Wide").Invoke();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Report(string city, int days, Format format, StatusContext context)
    {
        Probe.Park(); // CALLBACK
        var table = new Table().AddColumns(city, format.ToString(), context.Status);
        for (int day = 0; day < days; day++)
            table.AddRow($"{day}", "[blue]snow[/]", "");
        AnsiConsole.Write(table);
        return days;
    }
}
