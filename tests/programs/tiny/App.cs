// One of each thing that `fix` treats in its own way.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Shop;

enum Size : byte { Small, Large }

struct Point { public int X; public double Y; }

interface IPriced { int Price(); }

struct Wait : INotifyCompletion, IPriced
{
    public Wait GetAwaiter() => this;
    public bool IsCompleted => Order.Count > 2;
    public void OnCompleted(Action next) { }
    public int GetResult() => Order.Count;
    int IPriced.Price() => 3;
}

class Box<T>
{
    public T Item;
    public struct Lid<U> { public U Size; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public Lid<U> Map<U>(T[] items, U size) { Item = items[0]; return new() { Size = size }; }
}

unsafe class Order
{
    public static int Count;
    public static string Latest;
    Point place;

    int Add(int amount) => Count += amount;
    int Add(ref Point point, Size[,] sizes, int? most, int* total) => *total = point.X;
    int Add(Box<long> box, delegate*<int, void> call) { call(1); return (int)box.Item; }

    int Größe(Point point, Size size, long[] rest)
    {
        int sum = 0;
        int Scaled(int value) => value * point.X + sum;
        for (int i = 0; i < rest.Length; i++)
        {
            long item = rest[i];
            try { sum += Add(Scaled((int)item)); }
            catch (Exception error) when (size == Size.Large) { sum = error.GetHashCode(); }
            finally { place = point; }
        }
        return sum;
    }

    [UnmanagedCallersOnly(EntryPoint = "run")]
    static int Run(int number)
    {
        var order = new Order();
        var point = new Point { X = number, Y = 0.5 };
        Latest = "run";
        Later.Pay(number);
        IPriced priced = new Wait();
        number += order.Add(ref point, null, default, &number) + order.Add(new Box<long>(), null);
        number += new Box<string>().Map(new string[1], number).Size + priced.Price();
        number += new Box<int>().Map(null, 1).Size + (int)new Box<uint>().Map(null, 1u).Size; // folded
        return order.Größe(point, Size.Large, new long[number]);
    }
}

static class Later
{
    public static async void Pay(int amount)
    {
        int kept = amount * 2;
        Order.Count = await new Wait() + kept;
    }
}
