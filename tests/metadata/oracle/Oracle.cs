// oracle MSTAT ASSEMBLY...: what System.Reflection.Metadata reads about each method of an .mstat,
// as lines of JSON. It finds a definition by name and signature, and knows nothing of mangling.
using System.Collections.Immutable;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.Json;
using System.Text.RegularExpressions;

var paths = args.Skip(1).DistinctBy(Path.GetFileName).ToDictionary(p => Path.GetFileNameWithoutExtension(p));
var opened = new Dictionary<string, Module>();
var mstat = new Module(args[0]);
var reader = mstat.Reader;
using var output = new StreamWriter(Console.OpenStandardOutput());

var list = reader.MethodDefinitions.Select(reader.GetMethodDefinition).Single(m => reader.GetString(m.Name) == "Methods");
var il = mstat.File.GetMethodBody(list.RelativeVirtualAddress).GetILReader();
while (il.RemainingBytes > 0)
{
    il.ReadByte(); // ldtoken
    var token = MetadataTokens.EntityHandle(il.ReadInt32());
    int[] numbers = [ReadNumber(), ReadNumber(), ReadNumber(), ReadNumber()];
    var names = mstat.File.GetSectionData(".names").GetReader();
    names.Offset = numbers[3];

    if (token.Kind == HandleKind.MethodSpecification)
        token = reader.GetMethodSpecification((MethodSpecificationHandle)token).Method;
    var member = reader.GetMemberReference((MemberReferenceHandle)token);
    var (assembly, type) = Owner(member.Parent);
    var name = reader.GetString(member.Name);
    var symbol = names.ReadSerializedString()!;
    object? source = null;
    if (paths.TryGetValue(assembly, out var path))
    {
        var module = opened[path] = opened.GetValueOrDefault(path) ?? new Module(path);
        source = module.Describe(type, name, member.DecodeMethodSignature(new Text(), 0), symbol.Contains("<AsyncCallable>"));
    }
    output.WriteLine(JsonSerializer.Serialize(new { symbol, assembly, type, name, source }));
}

int ReadNumber() => (ILOpCode)il.ReadByte() switch
{
    ILOpCode.Ldc_i4 => il.ReadInt32(),
    ILOpCode.Ldc_i4_s => il.ReadSByte(),
    var small => small - ILOpCode.Ldc_i4_0,
};

(string Assembly, string Type) Owner(EntityHandle handle)
{
    if (handle.Kind == HandleKind.TypeSpecification)
    {
        var blob = reader.GetBlobReader(reader.GetTypeSpecification((TypeSpecificationHandle)handle).Signature);
        if (blob.ReadSignatureTypeCode() != SignatureTypeCode.GenericTypeInstance)
            return ("", "");
        blob.ReadByte();
        handle = blob.ReadTypeHandle();
    }
    var scope = handle;
    while (scope.Kind == HandleKind.TypeReference)
        scope = reader.GetTypeReference((TypeReferenceHandle)scope).ResolutionScope;
    return (reader.GetString(reader.GetAssemblyReference((AssemblyReferenceHandle)scope).Name),
            new Text().GetTypeFromReference(reader, (TypeReferenceHandle)handle, 0));
}

sealed class Module
{
    static readonly Guid HoistedLocalScopes = new("6DA9A61E-F8C7-4874-BE62-68BC5630DF71");

    public readonly PEReader File;
    public readonly MetadataReader Reader;
    readonly MetadataReaderProvider? pdbFile;
    readonly MetadataReader? pdb;
    readonly Dictionary<string, TypeDefinition> types;

    public Module(string path)
    {
        File = new PEReader(System.IO.File.OpenRead(path));
        Reader = File.GetMetadataReader();
        File.TryOpenAssociatedPortablePdb(path, p => Path.Exists(p) ? System.IO.File.OpenRead(p) : null, out pdbFile, out _);
        pdb = pdbFile?.GetMetadataReader();
        types = Reader.TypeDefinitions.ToDictionary(t => new Text().GetTypeFromDefinition(Reader, t, 0), Reader.GetTypeDefinition);
    }

    /// Null for a method that the assembly does not define, and for the thunk of a runtime-async one.
    /// An async variant is listed with its task's result in place of the task.
    public object? Describe(string typeName, string name, MethodSignature<string> listed, bool isAsyncVariant)
    {
        string Compared(MethodSignature<string> s) =>
            isAsyncVariant ? $"{s.GenericParameterCount} {string.Join(", ", s.ParameterTypes)}" : Text.Of(s);

        var type = types[typeName];
        var namesakes = type.GetMethods().Where(m => Reader.StringComparer.Equals(Reader.GetMethodDefinition(m).Name, name)).ToList();
        var handle = namesakes.SingleOrDefault(m => Compared(Reader.GetMethodDefinition(m).DecodeSignature(new Text(), 0)) == Compared(listed));
        if (handle.IsNil)
            return null;

        var method = Reader.GetMethodDefinition(handle);
        if (!isAsyncVariant && method.ImplAttributes.HasFlag(System.Reflection.MethodImplAttributes.Async)
            && Regex.IsMatch(listed.ReturnType, @"^System\.Threading\.Tasks\.(Value)?Task\b"))
            return null;
        var parameters = method.DecodeSignature(new Text(), 0).ParameterTypes.Select(_ => "").ToArray();
        foreach (var parameter in method.GetParameters().Select(Reader.GetParameter).Where(p => p.SequenceNumber > 0))
            parameters[parameter.SequenceNumber - 1] = Reader.GetString(parameter.Name);
        int rva = method.RelativeVirtualAddress;
        return new
        {
            is_overloaded = namesakes.Count > 1,
            il_size = rva == 0 || pdb == null ? 0 : File.GetMethodBody(rva).GetILReader().Length,
            parameters,
            points = pdb == null ? [] : Points(pdb, handle),
            locals = pdb == null ? [] : Locals(pdb, handle).Concat(Hoisted(pdb, type, handle)),
        };
    }

    static IEnumerable<object[]> Points(MetadataReader pdb, MethodDefinitionHandle method) =>
        from point in pdb.GetMethodDebugInformation(method).GetSequencePoints()
        where !point.IsHidden
        select new object[] { point.Offset, point.StartLine, pdb.GetString(pdb.GetDocument(point.Document).Name) };

    static IEnumerable<object[]> Locals(MetadataReader pdb, MethodDefinitionHandle method) =>
        from scope in pdb.GetLocalScopes(method).Select(pdb.GetLocalScope)
        from local in scope.GetLocalVariables().Select(pdb.GetLocalVariable)
        select new object[] { 0, local.Index, scope.StartOffset, scope.EndOffset, pdb.GetString(local.Name) };

    IEnumerable<object[]> Hoisted(MetadataReader pdb, TypeDefinition type, MethodDefinitionHandle method)
    {
        var fields = type.GetFields().Select(f => Regex.Match(Reader.GetString(Reader.GetFieldDefinition(f).Name), @"^<(.+)>5__(\d+)$"));
        foreach (var custom in pdb.GetCustomDebugInformation(method).Select(pdb.GetCustomDebugInformation))
        {
            if (pdb.GetGuid(custom.Kind) != HoistedLocalScopes)
                continue;
            var scopes = pdb.GetBlobReader(custom.Value);
            for (int index = 0; scopes.RemainingBytes > 0; index++)
            {
                int start = scopes.ReadInt32(), length = scopes.ReadInt32();
                var field = fields.SingleOrDefault(match => match.Groups[2].Value == $"{index + 1}");
                if (field != null && length > 0)
                    yield return [1, index, start, start + length, field.Groups[1].Value];
            }
        }
    }
}

/// Writes types so that those of two modules can be compared.
sealed class Text : ISignatureTypeProvider<string, int>
{
    public static string Of(MethodSignature<string> s) => $"{s.GenericParameterCount} {s.ReturnType}({string.Join(",", s.ParameterTypes)})";

    static string Qualified(MetadataReader r, StringHandle space, StringHandle name) =>
        (r.GetString(space) + "." + r.GetString(name)).TrimStart('.');

    public string GetTypeFromDefinition(MetadataReader r, TypeDefinitionHandle handle, byte kind)
    {
        var type = r.GetTypeDefinition(handle);
        var outer = type.GetDeclaringType();
        return (outer.IsNil ? "" : GetTypeFromDefinition(r, outer, kind) + "+") + Qualified(r, type.Namespace, type.Name);
    }

    public string GetTypeFromReference(MetadataReader r, TypeReferenceHandle handle, byte kind)
    {
        var type = r.GetTypeReference(handle);
        var scope = type.ResolutionScope;
        var outer = scope.Kind == HandleKind.TypeReference ? GetTypeFromReference(r, (TypeReferenceHandle)scope, kind) + "+" : "";
        return outer + Qualified(r, type.Namespace, type.Name);
    }

    public string GetTypeFromSpecification(MetadataReader r, int context, TypeSpecificationHandle handle, byte kind) =>
        r.GetTypeSpecification(handle).DecodeSignature(this, context);
    public string GetPrimitiveType(PrimitiveTypeCode code) => $"System.{code}";
    public string GetSZArrayType(string element) => element + "[]";
    public string GetArrayType(string element, ArrayShape shape) => $"{element}[{shape.Rank}]";
    public string GetByReferenceType(string element) => element + "&";
    public string GetPointerType(string element) => element + "*";
    public string GetFunctionPointerType(MethodSignature<string> s) => $"{s.Header.CallingConvention} {Of(s)}";
    public string GetGenericInstantiation(string generic, ImmutableArray<string> arguments) => $"{generic}<{string.Join(",", arguments)}>";
    public string GetGenericMethodParameter(int context, int index) => $"!!{index}";
    public string GetGenericTypeParameter(int context, int index) => $"!{index}";
    public string GetModifiedType(string modifier, string type, bool isRequired) => type;
    public string GetPinnedType(string type) => type;
}
