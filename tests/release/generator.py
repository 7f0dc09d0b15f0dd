"""Writes a seeded shop in ordinary C#, with nothing that holds the compiler back.

Handlers call services, services call helpers, and those end in leaves, which compute, check, log or
fail. A method is written when a caller first wants one, so all can be reached. Most take an order
and an amount. Each order has at most one defect, which decides where its request fails.

The weights are a guess at business code. They were chosen before any result was seen: do not tune
them to a bar.
"""

import collections
import itertools
import random

HANDLER, SERVICE, HELPER, SMALL, LEAF = range(5)
HANDLERS, ASYNC_HANDLERS = 13, 4
# About how many methods a layer gets. The fuller it is, the more often a caller takes an old one.
ROOM = {SERVICE: 16, HELPER: 24, SMALL: 24, LEAF: 40}
STATUSES = range(1, 7)  # each is refused by some checks
DEFECTS = [
    *("Customer = null", "Customer = new() { Address = null }", "Installments = 0", "Slot = 7"),
    *("Items = []", 'Region = "moon"', 'Coupon = "free"', 'Currency = "NOK"', "Currency = null"),
    *("Deposit = 0", "Deposit = int.MaxValue", "Rebate = 120", "Reference = null"),
    *(f"Status = {status}" for status in STATUSES),
]
SOUND_ORDERS = 4
TIERS = ["Basic", "Silver", "Gold", "Trade"]
VERBS = "Apply Compute Estimate Adjust Resolve Reserve Settle Quote Allocate Round Load Book"
NOUNS = "Tax Fee Freight Margin Credit Bonus Duty Refund Stock Limit Toll Levy Premium Balance"
CLASSES = {
    SERVICE: ["Billing", "Shipping", "Inventory"],
    HELPER: ["Pricing", "Policies"],
    SMALL: ["Rules", "Tariffs"],
    LEAF: ["Checks", "Figures"],
}


def block(head, *statements):
    """Each statement is a line or a list of lines."""
    lines = [line for item in statements for line in ([item] if isinstance(item, str) else item)]
    return [head, "{", *(f"    {line}" if line else "" for line in lines), "}"]


def members(head, items):
    return block(head, [line for item in items for line in [*item, ""]][:-1])


class Generator:
    """A callee is the text of a call, with {order} and {amount} to fill in."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        names = list(itertools.product(VERBS.split(), NOUNS.split()))
        self.random.shuffle(names)
        self.names = (
            (verb, noun + suffix) for suffix in ("", "Due", "Net") for verb, noun in names
        )
        self.callees = collections.defaultdict(list)  # by layer and kind
        self.classes = collections.defaultdict(list)  # the members of each
        self.types = []  # interfaces, base classes and their implementations
        self.registry = []

    def pick(self, weights, *arguments):
        """Calls one of the functions."""
        return self.random.choices(list(weights), list(weights.values()))[0](*arguments)

    def one_of(self, *choices):
        return self.random.choice(choices)

    def number(self):
        return self.random.randint(2, 60)

    def name(self):
        return "".join(next(self.names))

    def topic(self):
        return '"' + self.one_of(*NOUNS.lower().split()) + '"'

    def condition(self, order="order"):
        return self.one_of(
            f"{order}.IsRush",
            f"!{order}.IsRush",
            f"{order}.Quantity > {self.random.randint(2, 6)}",
            f"{order}.Weight < {self.random.randint(20, 60)}",
            f"{order}.Tier != Tier.{self.one_of(*TIERS)}",
        )

    def failure(self):
        return self.one_of(
            'new InvalidOperationException("The order is on hold.")',
            'new OrderException($"Status {order.Status} is not allowed.")',
            'new ArgumentException("The order is closed.", nameof(order))',
        )

    def refusal(self):
        status = self.one_of(*STATUSES)
        return [f"if (order.Status == {status})", f"    throw {self.failure()};"]

    # Calls

    def callee(self, layer, kind, write, room):
        known = self.callees[layer, kind]
        if self.random.random() < len(known) / room:
            return self.random.choice(known)
        callee = write(layer)
        known.append(callee)
        return callee

    def below(self, layer):
        return min(LEAF, layer + self.one_of(1, 1, 1, 2, 3))

    def value(self, layer, amount="total", order="order"):
        """An expression that calls into a lower layer."""
        lower = self.below(layer)
        callee = self.callee(lower, "value", self.write_value, ROOM[lower])
        return callee.format(order=order, amount=amount)

    def action(self, layer, amount="total"):
        lower = self.below(layer)
        callee = self.callee(lower, "action", self.write_action, ROOM[lower] / 4)
        return callee.format(order="order", amount=amount) + ";"

    def awaited(self, layer):
        if layer == HELPER or self.random.random() < 0.25:
            return "await Database.QueryAsync(total)"
        callee = self.callee(layer + 1, "async", self.write_async, 3)
        return "await " + callee.format(order="order", amount="total")

    # Statements, in a method that has `order` and `total`

    def simple(self, layer):
        forms = {
            lambda: f"total += {self.value(layer)};": 5,
            lambda: f"total = {self.value(layer)};": 3,
            lambda: f"total -= {self.value(layer, 'order.Quantity')} * {self.number()};": 1,
            lambda: f"total = Math.Max(total, {self.value(layer, str(self.number()))});": 1,
            lambda: f"total = {self.value(layer, self.value(layer))};": 1,
            lambda: f"total += order.Weight * {self.number()};": 2,
            lambda: self.action(layer): 3,
            lambda: f"Audit.Record({self.topic()}, total);": 1,
        }
        return [self.pick(forms)]

    def local(self, layer):
        name = "".join(next(self.names)[::-1])
        name = name[0].lower() + name[1:]
        return [f"int {name} = {self.value(layer)};", *self.simple(layer), f"total += {name};"]

    def repeated(self, layer):
        call = self.value(layer, "{0}")
        return [f"total += {call.format(amount)};" for amount in ("order.Quantity", "order.Weight")]

    def branch(self, layer):
        head = f"if ({self.condition()})"
        if self.random.random() < 0.5:
            return [head, "    " + self.simple(layer)[0]]
        return [*block(head, self.simple(layer)), *block("else", self.simple(layer))]

    def branches_that_end_alike(self, layer):
        ending = self.action(layer)
        first = block(f"if ({self.condition()})", self.simple(layer), ending)
        return [*first, *block("else", f"total -= {self.number()};", ending)]

    def early_return(self, layer):
        result = self.one_of(lambda: "0", lambda: self.value(layer))()
        return [f"if (order.Quantity == {self.random.randint(1, 8)})", f"    return {result};"]

    def switch(self, layer):
        labels = [*(f"case Tier.{tier}:" for tier in self.random.sample(TIERS, 2)), "default:"]
        cases = ([label, "    " + self.simple(layer)[0], "    break;"] for label in labels)
        return block("switch (order.Tier)", *cases)

    def switch_expression(self, layer):
        arms = [f"Tier.{tier} => {self.value(layer)}," for tier in self.random.sample(TIERS, 2)]
        return [*block("total += order.Tier switch", arms, f"_ => {self.number()},")[:-1], "};"]

    def loop(self, layer):
        head, amount = self.one_of(
            ("foreach (Item item in order.Items)", "item.Total"),
            ("for (int i = 0; i < order.Items.Count; i++)", "order[i].Price"),
            ("foreach (int rate in order.Rates)", "rate"),
        )
        skip = self.one_of([], [], [f"if ({amount} == 40)", "    continue;"])
        return block(head, skip, f"total += {self.value(layer, amount)};")

    def query(self, layer):
        price = self.value(layer, "item.Price")
        return self.one_of(
            [f"total += order.Items.Sum(item => {price});"],
            [f"total += order.Items.Count(item => {price} > {self.number()});"],
            [
                "total += order.Items",
                "    .Where(item => item.Count > 0)",
                f"    .Select(item => {price})",
                "    .ToList().Count;",
            ],
        )

    def iteration(self, layer):
        call = self.callee(layer + 1, "iterator", self.write_iterator, 2)
        head = f"foreach (int part in {call.format(order='order', amount='total')})"
        return [head, "    total += part;"]

    def closure(self, layer):
        call = self.value(layer, "key")
        return self.one_of(
            [f"total += new Result<int>(total).Map(key => {call}).Value;"],
            [f"total += new Cache<int, int>().GetOrAdd(total, key => {call});"],
            [f'total += new Cache<int, string>().GetOrAdd(total, key => $"{{{call}}}").Length;'],
        )

    def guarded(self, layer):
        body = block("try", self.simple(layer), f"total += {self.value(layer)};")
        caught = self.one_of("InvalidOperationException", "ArgumentException", "Exception")
        head = f"catch ({caught} error)"
        endings = {
            lambda: block(head, "Audit.Failure(error);", self.simple(layer)): 3,
            lambda: block(head, 'throw new OrderException("The step failed.", error);'): 1,
            lambda: block(f"catch ({caught})", self.action(layer), "throw;"): 1,
            lambda: block(f"{head} when ({self.condition()})", "Audit.Failure(error);"): 1,
            lambda: block("finally", self.action(layer)): 2,
        }
        return body + self.pick(endings)

    def transaction(self, layer):
        head = f"using (var transaction = new Transaction({self.topic()}))"
        return block(head, self.simple(layer), self.simple(layer), "transaction.Commit();")

    def locked(self, layer):
        return block("lock (Registry.Gate)", self.simple(layer))

    def statements(self, layer, count):
        forms = {self.simple: 10, self.branch: 4, self.local: 2, lambda _: self.refusal(): 2}
        forms |= {self.early_return: 1, self.repeated: 1}
        if layer <= HELPER:
            forms |= {self.loop: 2, self.query: 2, self.switch: 1, self.switch_expression: 1}
            forms |= {self.branches_that_end_alike: 1, self.closure: 1}
        if layer <= SERVICE:
            forms |= {self.guarded: 3, self.transaction: 1.5, self.locked: 1, self.iteration: 1.5}
        return [line for _ in range(count) for line in self.pick(forms, layer)]

    def ending(self, layer):
        forms = {
            lambda: "return total;": 5,
            lambda: f"return {self.value(layer)};": 3,
            lambda: f"return total + {self.value(layer, 'order.Weight')};": 2,
        }
        return self.pick(forms)

    # The bodies of methods that have `order` and `amount`: an expression, or a list of lines

    def expression(self, layer, amount="amount", order="order"):
        def call():
            return self.value(layer, amount, order)

        forms = {
            call: 3,
            lambda: f"{call()} + {self.number()}": 3,
            lambda: f"{call()} - {call()}": 1,
            lambda: f"{self.condition(order)} ? {call()} : {amount}": 2,
            lambda: f"Math.Min({call()}, {self.number()}00)": 1,
        }
        return self.pick(forms)

    def formula(self, amount="amount", order="order"):
        """It calls no generated code, though it may fail in the model or the library."""
        n = self.number()
        harmless = [f"{amount} * {n} / 100", f"{amount} + {order}.Quantity * {n}"]
        faults = [f"{amount} + {order}.Customer.Points", f"{order}.Customer.Zone * {n}"]
        faults += [f"{amount} / {order}.Installments", f"{amount} * {order}.Rates[{order}.Slot]"]
        throws = [
            f"{amount} - int.Parse({order}.Coupon)",
            f"{amount} + Registry.Zones[{order}.Region]",
            f"{order}.Items.First().Price + {n}",
            f"{order}[{order}.Slot].Total",
            f"Guard.Positive({order}.Deposit) + {amount}",
            f'Guard.NotNull({order}.Reference, "reference").Length',
            f"(Money.Euros({amount}) + new Money({n}, {order}.Currency)).Cents",
            f"(Money.Euros({order}.Deposit) * {n}).Split({order}.Installments).Cents",
        ]
        return self.random.choice(self.random.choices([harmless, faults, throws], [3, 2, 5])[0])

    def leaf_body(self):
        forms = {
            self.formula: 5,
            lambda: [*self.refusal(), f"return {self.formula()};"]: 3,
            lambda: [f"Audit.Record({self.topic()}, amount);", f"return {self.formula()};"]: 2,
            lambda: [
                f"int basis = {self.formula()};",
                f"if ({self.condition()})",
                f"    basis += {self.number()};",
                "return basis;",
            ]: 2,
        }
        return self.pick(forms)

    def body(self, layer):
        if layer == LEAF:
            return self.leaf_body()
        if self.random.random() < {SERVICE: 0.1, HELPER: 0.35, SMALL: 0.55}[layer]:
            return self.expression(layer)
        count = {SERVICE: self.one_of(2, 3), HELPER: self.one_of(1, 2), SMALL: 1}[layer]
        return ["int total = amount;", *self.statements(layer, count), self.ending(layer)]

    # Members. Each function writes one and returns its callee.

    def method(self, head, body):
        return [f"{head} => {body};"] if isinstance(body, str) else block(head, body)

    def add_method(self, layer, result, body, suffix=""):
        """Services are objects, and the rest is static."""
        owner, name = self.one_of(*CLASSES[layer]), self.name() + suffix
        static, target = ("", f"Registry.{owner}") if layer == SERVICE else ("static ", owner)
        head = f"public {static}{result} {name}(Order order, int amount)"
        self.classes[owner].append(self.method(head, body))
        return f"{target}.{name}({{order}}, {{amount}})"

    def write_method(self, layer):
        return self.add_method(layer, "int", self.body(layer))

    def write_property(self, layer):
        name = "".join(next(self.names)[::-1])
        if layer == LEAF:
            body = self.formula("Weight", "this")
        else:
            body = self.expression(layer, "Weight", "this")
        self.classes["Order"].append([f"public int {name} => {body.replace('this.', '')};"])
        return f"{{order}}.{name}"

    def write_dispatch(self, layer):
        """An interface or a base class, with one, two or four implementations."""
        verb, noun = next(self.names)
        base, signature = f"{noun}{verb}Rule", f"int {verb}(Order order, int amount)"
        is_interface = self.random.random() < 0.7
        if is_interface:
            parent, modifier = f"I{base}", "public"
            self.types.append(block(f"interface {parent}", f"{signature};"))
        else:
            parent, modifier = base, "public override"
            self.types.append(block(f"abstract class {base}", f"public abstract {signature};"))
        names = [tier + base for tier in TIERS[: self.one_of(1, 1, 1, 2, 2, 4)]]
        for name in names:
            method = self.method(f"{modifier} {signature}", self.body(layer))
            self.types.append(block(f"sealed class {name} : {parent}", method))
        objects = ", ".join(f"new {name}()" for name in names)
        if len(names) == 1:
            self.registry.append(f"public static {parent} {base} = {objects};")
            return f"Registry.{base}.{verb}({{order}}, {{amount}})"
        self.registry.append(f"public static {parent}[] {base}s = [{objects}];")
        chosen = f"Registry.{base}s[(int){{order}}.Tier % {len(names)}]"
        return f"{chosen}.{verb}({{order}}, {{amount}})"

    def write_delegate(self, layer):
        name, body = self.name(), self.expression(layer)
        self.registry.append(
            f"public static Func<Order, int, int> {name} = (order, amount) => {body};"
        )
        return f"Registry.{name}({{order}}, {{amount}})"

    def write_with_local_function(self, layer):
        body = [
            "return Part(amount) + Part(order.Weight);",
            "",
            f"int Part(int share) => {self.expression(layer, 'share')};",
        ]
        return self.add_method(layer, "int", body)

    def write_value(self, layer):
        forms = {self.write_method: 12}
        if layer < LEAF:
            forms |= {self.write_dispatch: 3, self.write_delegate: 0.7}
            forms |= {self.write_with_local_function: 0.5}
        if layer >= SMALL:
            forms |= {self.write_property: 3}
        return self.pick(forms, layer)

    def write_action(self, layer):
        record = f"Audit.Record({self.topic()}, amount)"
        if layer == LEAF:
            forms = {
                lambda: record: 2,
                lambda: [f"if ({self.condition()})", f"    {record};"]: 1,
                lambda: self.refusal() + self.refusal(): 2,
                lambda: f'Guard.That(order.Status != {self.one_of(*STATUSES)}, "Not open.")': 1,
                lambda: ["order.Discount = order.Rebate;", f"{record};"]: 1,
            }
            return self.add_method(layer, "void", self.pick(forms))
        start = f"int total = {self.value(layer, 'amount')};"
        return self.add_method(layer, "void", [start, *self.simple(layer), self.action(layer)])

    def write_iterator(self, layer):
        each = f"yield return {self.value(layer, 'item.Price')};"
        body = [f"yield return {self.value(layer, 'amount')};"]
        body += block("foreach (Item item in order.Items)", each)
        return self.add_method(layer, "IEnumerable<int>", body, "Parts")

    def async_statements(self, layer):
        lines = self.statements(layer, 1)
        for _ in range(self.one_of(1, 1, 2)):
            lines += [f"total += {self.awaited(layer)};", *self.simple(layer)]
        return [*lines, self.ending(layer)]

    def write_async(self, layer):
        body = ["int total = amount;", *self.async_statements(layer)]
        return self.add_method(layer, "async Task<int>", body, "Async")

    def write_handler(self, is_async):
        name = "Handle" + self.name() + "Async" * is_async
        if is_async:
            result, body = "async Task<int>", self.async_statements(HANDLER)
        else:
            result = "int"
            body = [*self.statements(HANDLER, self.one_of(3, 4)), self.ending(HANDLER)]
        head = f"public static {result} {name}(Order order)"
        self.classes["Handlers"].append(block(head, "int total = order.Quantity;", body))
        return f"Handlers.{name}"

    # Files

    def order(self, defect):
        fields = [f"Quantity = {self.random.randint(1, 8)}", f"Weight = {self.number() + 10}"]
        fields += [f"Tier = Tier.{self.one_of(*TIERS)}", f"IsRush = {self.one_of('true', 'false')}"]
        return f"new() {{ {', '.join(fields + defect)} }},"

    def requests(self):
        kinds = [False] * HANDLERS + [True] * ASYNC_HANDLERS
        self.random.shuffle(kinds)
        handlers = {False: [], True: []}
        for is_async in kinds:
            handlers[is_async].append(self.write_handler(is_async))
        orders = [self.order(d) for d in [[]] * SOUND_ORDERS + [[defect] for defect in DEFECTS]]
        return block(
            "static class Requests",
            ["static Order[] Orders() =>", "[", *(f"    {order}" for order in orders), "];", ""],
            "public static void Serve() => Runner.Serve(",
            "    Orders,",
            f"    [{', '.join(handlers[False])}],",
            f"    [{', '.join(handlers[True])}]);",
        )

    def files(self):
        types = {"Requests": [self.requests()], "Strategies": self.types}
        for name, items in self.classes.items():
            kind = "sealed" if name in CLASSES[SERVICE] else "static"
            kind = "sealed partial" if name == "Order" else kind
            types[name] = [members(f"{kind} class {name}", items)]
        services = [name for name in CLASSES[SERVICE] if name in self.classes]
        fields = [
            "public static readonly object Gate = new();",
            'public static Dictionary<string, int> Zones = new() { ["north"] = 4 };',
            *(f"public static {name} {name} = new();" for name in services),
        ]
        types["Registry"] = [block("static class Registry", fields, self.registry)]
        start = ["using Harness;", "", "namespace Shop;"]
        return {
            f"{name}.cs": "\n".join(start + [line for t in found for line in ["", *t]]) + "\n"
            for name, found in types.items()
        }


def generate(seed):
    """The text of each file, by its name."""
    return Generator(seed).files()
