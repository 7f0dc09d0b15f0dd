// Samples pass through MemoryPack's generated code, SIMD kernels, and a query of nested struct enumerators.
using System.Numerics.Tensors;
using System.Runtime.CompilerServices;
using MemoryPack;
using ZLinq;

namespace Signal;

[MemoryPackable]
partial record Recording(string Name, float[] Samples, Dictionary<string, int> Marks);

static class Program
{
    static void Main()
    {
        var original = new Recording("hum", [3, 4, 0, 0, 0, 0, 0, 0, 12], new() { ["start"] = 2 });
        var copy = MemoryPackSerializer.Deserialize<Recording>(MemoryPackSerializer.Serialize(original))!;
        var soft = new float[copy.Samples.Length];
        TensorPrimitives.SoftMax<float>(copy.Samples, soft);
        TensorPrimitives.Tanh<float>(soft, soft);
        var loudest = copy.Samples.AsValueEnumerable()
            .Index()
            .Where(pair => pair.Item > 0)
            .OrderByDescending(pair => pair.Item)
            .Take(1)
            .Select(pair => Share(copy, pair.Index, TensorPrimitives.Norm<float>(copy.Samples)))
            .ToList();
        Console.WriteLine($"{loudest[0]} {TensorPrimitives.IndexOfMax<float>(soft)}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static float Share(Recording recording, int index, float norm)
    {
        Probe.Park(); // CALLBACK
        return recording.Samples[index] / norm;
    }
}
