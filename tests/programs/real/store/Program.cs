// SQLite, a native library, calls a managed function during a query that Dapper's generator wrote.
using Dapper;
using Microsoft.Data.Sqlite;

[module: DapperAot]

using var connection = new SqliteConnection("Data Source=:memory:");
connection.Open();
var tax = new Store.Tax(0.25);
connection.CreateFunction<string, long, double, double>("gross", tax.Gross);
connection.Execute("create table lines (item text, count integer, price real)");
connection.Execute("insert into lines values (@Item, @Count, @Price)", new { Item = "kettle", Count = 3, Price = 19.5 });
foreach (var line in connection.Query<Store.Line>("select item, gross(item, count, price) as total from lines"))
    Console.WriteLine(line);

namespace Store
{
    record Line(string Item, double Total);

    class Tax(double rate)
    {
        public double Gross(string item, long count, double price)
        {
            double net = count * price;
            Probe.Park(); // CALLBACK
            return item == "book" ? net : net * (1 + rate);
        }
    }
}
