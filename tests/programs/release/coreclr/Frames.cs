// Describes a frame by what CoreCLR and the C# compiler's PDB say of it.
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Text.Json;

namespace Harness;

static class Frames
{
    public const bool HaveFiles = true;

    static readonly Assembly own = typeof(Frames).Assembly;
    static readonly MetadataReaderProvider pdb =
        MetadataReaderProvider.FromPortablePdbStream(File.OpenRead(Path.ChangeExtension(own.Location, "pdb")));

    public static string Describe(StackFrame frame)
    {
        MethodBase method = frame.GetMethod();
        SequencePoint[] points = method?.Module.Assembly == own ? PointsOf(method) : [];
        SequencePoint point = points.LastOrDefault(p => p.Offset <= frame.GetILOffset());
        return JsonSerializer.Serialize(new
        {
            assembly = method?.Module.Assembly.GetName().Name,
            type = method?.DeclaringType?.ToString(),
            method = method?.Name,
            file = Path.GetFileName(frame.GetFileName()),
            line = frame.GetFileLineNumber(),
            hidden = point.IsHidden,
            around = points.Where(p => !p.IsHidden && Contains(p, point)).Select(p => p.StartLine),
        });
    }

    static SequencePoint[] PointsOf(MethodBase method) =>
        [.. pdb.GetMetadataReader().GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(method.MetadataToken)).GetSequencePoints()];

    static bool Contains(SequencePoint outer, SequencePoint inner) =>
        (outer.StartLine, outer.StartColumn).CompareTo((inner.StartLine, inner.StartColumn)) <= 0 &&
        (outer.EndLine, outer.EndColumn).CompareTo((inner.EndLine, inner.EndColumn)) >= 0;
}
