// A very large program: the project roots both compiler assemblies whole.
var tree = Microsoft.CodeAnalysis.CSharp.CSharpSyntaxTree.ParseText("class Empty { }");
System.Console.WriteLine(tree.GetRoot().FullSpan);
