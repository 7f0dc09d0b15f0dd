// What every generated shop has in common. Its frames and statements are judged like the rest, so
// it keeps to the layout that tests/release/counting.py can read.
using Harness;

namespace Shop;

enum Tier { Basic, Silver, Gold, Trade }

sealed class Address
{
    public int Zone { get; set; }
    public string City { get; set; } = "Bergen";
}

sealed class Customer
{
    public Address Address { get; set; } = new();
    public string Name { get; set; } = "Ada";
    public int Points { get; set; }
    public int Zone => Address.Zone;
}

sealed class Item(int price, int count)
{
    public int Price { get; } = price;
    public int Count { get; } = count;
    public int Total => Price * Count;
}

sealed partial class Order
{
    int discount;

    public int Quantity { get; set; }
    public int Weight { get; set; }
    public int Status { get; set; }
    public int Slot { get; set; }
    public int Installments { get; set; } = 3;
    public int Deposit { get; set; } = 20;
    public int Rebate { get; set; } = 5;
    public bool IsRush { get; set; }
    public Tier Tier { get; set; }
    public string Region { get; set; } = "north";
    public string Coupon { get; set; } = "15";
    public string Currency { get; set; } = "EUR";
    public string Reference { get; set; } = "A-1";
    public Customer Customer { get; set; } = new();
    public int[] Rates { get; set; } = [3, 5, 8];
    public List<Item> Items { get; set; } = [new(250, 2), new(40, 1)];

    public int Discount
    {
        get => discount;
        set
        {
            if (value > 100)
                throw new ArgumentOutOfRangeException(nameof(value));
            discount = value;
        }
    }

    public Item this[int index] => Items[index];
}

readonly struct Money
{
    public readonly int Cents;
    public readonly string Currency;

    public Money(int cents, string currency)
    {
        Cents = cents;
        Currency = Guard.NotNull(currency, nameof(currency));
    }

    public static Money Euros(int cents) => new(cents, "EUR");

    public static Money operator +(Money left, Money right)
    {
        if (left.Currency != right.Currency)
            throw new InvalidOperationException("The currencies differ.");
        return new Money(left.Cents + right.Cents, left.Currency);
    }

    public static Money operator *(Money money, int factor) => new(checked(money.Cents * factor), money.Currency);

    public Money Split(int parts) => new(Cents / parts, Currency);
}

static class Guard
{
    public static T NotNull<T>(T value, string name) where T : class => value ?? throw new ArgumentNullException(name);

    public static int Positive(int value)
    {
        if (value <= 0)
            Fail("The value must be positive.");
        return value;
    }

    public static void That(bool condition, string message)
    {
        if (!condition)
            throw new InvalidOperationException(message);
    }

    public static void Fail(string message) => throw new ArgumentException(message);
}

readonly struct Result<T>(T value)
{
    public T Value { get; } = value;

    public Result<TNext> Map<TNext>(Func<T, TNext> next) => new(next(Value));
}

sealed class Cache<TKey, TValue>
{
    readonly Dictionary<TKey, TValue> known = [];

    public TValue GetOrAdd(TKey key, Func<TKey, TValue> make)
    {
        if (!known.TryGetValue(key, out TValue value))
        {
            value = make(key);
            known[key] = value;
        }
        return value;
    }
}

sealed class Transaction(string name) : IDisposable
{
    bool isCommitted;

    public void Commit() => isCommitted = true;

    public void Dispose()
    {
        if (!isCommitted)
            Audit.Record(name, 0);
    }
}

sealed class OrderException(string message, Exception inner = null) : Exception(message, inner);
