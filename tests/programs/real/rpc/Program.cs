// A gRPC server on a free loopback port, and its client.
using System.Net;
using System.Runtime.CompilerServices;
using Grpc.Core;
using Grpc.Net.Client;
using Microsoft.AspNetCore.Server.Kestrel.Core;

namespace Rpc;

static class Program
{
    static async Task Main()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.ConfigureKestrel(kestrel =>
            kestrel.Listen(IPAddress.Loopback, 0, listener => listener.Protocols = HttpProtocols.Http2));
        builder.Services.AddGrpc();
        await using var app = builder.Build();
        app.MapGrpcService<DepotService>();
        await app.StartAsync();

        var direct = new GrpcChannelOptions { HttpHandler = new SocketsHttpHandler { UseProxy = false } };
        using var channel = GrpcChannel.ForAddress(app.Urls.Single(), direct);
        var order = new Order { Item = "anvil", Count = 4, Weights = { 1.5, 2.5 }, Stock = { ["north"] = 9 } };
        using var call = new Depot.DepotClient(channel).Reserve(order);
        await foreach (var receipt in call.ResponseStream.ReadAllAsync())
            Console.WriteLine(receipt.Weight);
    }
}

class DepotService : Depot.DepotBase
{
    public override async Task Reserve(Order order, IServerStreamWriter<Receipt> replies, ServerCallContext context)
    {
        await replies.WriteAsync(Weigh(order, order.Count, order.Weights.Sum()));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Receipt Weigh(Order order, int count, double each)
    {
        Probe.Park(); // CALLBACK
        return new Receipt { Weight = count * each + order.Item.Length };
    }
}
