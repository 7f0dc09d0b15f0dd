"""Writes a seeded C# program of integers, floats, structs, loops, branches, calls and handlers.

Built with the symbol TRUTH, it prints every variable of the top two frames at each probe. Built
without, that printing is gone from the IL, so it keeps nothing alive in the optimised code.
"""

import random

FIELDS = {
    "Pair": {"A": "long", "B": "long"},
    "Small": {"A": "int", "B": "int"},
    "Mixed": {"A": "int", "B": "double"},
}
TYPES = ["int"] * 4 + ["long"] * 2 + ["double"] * 2 + list(FIELDS)

RUNTIME = """\
using System.Diagnostics;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

struct Pair { public long A, B; }
struct Small { public int A, B; }
struct Mixed { public int A; public double B; }

static class Program
{
    static int probes;
    static readonly List<string> frames = [];
    static readonly Dictionary<int, double> seen = [];

    [MethodImpl(NoInlining)]
    static void Probe() // like most callees, it uses the scratch registers
    {
        probes++;
        seen[probes % 7] = probes * 1.5 + seen.Count;
    }

    [MethodImpl(NoInlining)]
    static int Opaque(long x) => (int)(x * 2654435761 >> 9 & 0xfffff) + 1000;

    [MethodImpl(NoInlining)]
    static void MayThrow(int x) { if (x % 3 != 0) throw new ArgumentException(); }

    [Conditional("TRUTH")]
    static void Frame(int depth, string json)
    {
        frames.RemoveRange(depth, frames.Count - depth);
        frames.Add(json);
    }

    [Conditional("TRUTH")]
    static void Report() =>
        Console.WriteLine("[" + string.Join(",", Enumerable.Reverse(frames).Take(2)) + "]");
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.methods = []  # the lines of each
        self.names = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def operand(self, scope):
        name, kind = self.random.choice(list(scope.items()))
        return f"{name}.{self.random.choice('AB')}" if kind in FIELDS else name

    def expression(self, kind, scope):
        if kind in FIELDS:
            parts = (f"{f} = {self.expression(t, scope)}" for f, t in FIELDS[kind].items())
            return f"new {kind} {{ {', '.join(parts)} }}"
        a, b, k = self.operand(scope), self.operand(scope), self.random.randrange(3, 900)
        if kind == "double":
            return self.random.choice([f"{a} % 4096 * 0.5 + {k}", f"(double){a} % {k} - {b} % 99"])
        a, b = (
            f"({kind})({x} % 1000003)" if self.is_float(x, scope) else f"({kind}){x}"
            for x in (a, b)
        )
        return self.random.choice([f"{a} * {k} + {b}", f"({a} ^ {b}) + {k}", f"Opaque({a} + {k})"])

    @staticmethod
    def is_float(operand, scope):
        name, _, field = operand.partition(".")
        return (FIELDS[scope[name]][field] if field else scope[name]) == "double"

    @staticmethod
    def snapshot(scope, depth):
        def json_of(name, kind):
            if kind not in FIELDS:
                return f"{{{name}}}"
            return "{{" + ",".join(f'\\"{f}\\":{{{name}.{f}}}' for f in FIELDS[kind]) + " }}"

        parts = ",".join(f'\\"{name}\\":{json_of(name, kind)}' for name, kind in scope.items())
        return f'Frame({depth}, $"{{{{ {parts} }}}}");'

    def probe(self, scope, depth):
        return [self.snapshot(scope, depth), "Report();", "Probe(); // PROBE"]

    def statement(self, scope, depth, nesting):
        choice = self.random.choices(
            ["declare", "assign", "probe", "call", "if", "for", "try"],
            [5, 4, 3, 2 * (depth < 2), *[weight * (nesting < 2) for weight in (1.5, 1, 0.5)]],
        )[0]
        if choice == "declare":
            name, kind = self.fresh("v"), self.random.choice(TYPES)
            line = f"{kind} {name} = {self.expression(kind, scope)};"
            scope[name] = kind
            return [line]
        if choice == "assign":
            name = self.random.choice([name for name in scope if name[0] != "i"])
            kind = scope[name]
            if kind in FIELDS and self.random.random() < 0.6:
                name, kind = f"{name}.A", FIELDS[kind]["A"]
            return [f"{name} = {self.expression(kind, scope)};"]
        if choice == "probe":
            return self.probe(scope, depth)
        if choice == "call":
            callee, kinds = self.method(depth + 1)
            arguments = ", ".join(self.expression(kind, scope) for kind in kinds)
            lines = [
                self.snapshot(scope, depth),
                f"long {(name := self.fresh('v'))} = {callee}({arguments});",
            ]
            scope[name] = "long"
            return lines

        def block(extra=None):
            return self.block(scope | (extra or {}), depth, nesting + 1, self.random.randint(2, 4))

        test = self.expression("int", scope)
        if choice == "if":
            return [f"if (({test}) % 2 == 0)", *block(), "else", *block()]
        if choice == "for":
            i = self.fresh("i")
            return [f"for (int {i} = 0; {i} < 2 + Opaque({test}) % 2; {i}++)", *block({i: "int"})]
        handler = self.random.choice(["catch (ArgumentException)", "finally"])
        body = block()
        if handler != "finally":
            body.insert(-1, f"MayThrow({test});")
        return ["try", *body, handler, *block()]

    def block(self, scope, depth, nesting, length, result=None):
        lines = [line for _ in range(length) for line in self.statement(scope, depth, nesting)]
        if result or self.random.random() < 0.5:
            lines += self.probe(scope, depth)
        if result:
            lines.append(f"return {' + '.join(self.expression(result, scope) for _ in range(2))};")
        return ["{", *lines, "}"]

    def method(self, depth):
        name = self.fresh("M")
        scope = {
            self.fresh("p"): self.random.choice(TYPES) for _ in range(self.random.randint(1, 5))
        }
        parameters = ", ".join(f"{kind} {parameter}" for parameter, kind in scope.items())
        body = self.block(dict(scope), depth, 0, self.random.randint(4, 8), "long")
        self.methods.append([f"[MethodImpl(NoInlining)] static long {name}({parameters})", *body])
        return name, list(scope.values())


def program(seed, roots):
    generator = Generator(seed)
    scope = {"seed": "int"}
    main = ["static void Main()", "{", f"int seed = Opaque({seed});"]
    for _ in range(roots):
        callee, kinds = generator.method(0)
        main.append(
            f"seed = Opaque({callee}({', '.join(generator.expression(k, scope) for k in kinds)}));"
        )
    lines = [line for method in generator.methods for line in method]
    return RUNTIME + "\n".join([*lines, *main, "}", "}"]) + "\n"
