"""Finds the statements of a shop, and makes a copy that counts them. The copy has the same lines.

This is no C# parser. It relies on the layout of the generator and of Model.cs: one statement on a
line, braces on lines of their own, and four spaces of indentation.
"""

import functools
import re

HIT = "Tally.Hit()"
EXPRESSION_BODY = re.compile(r"( +(?:public|get|int \w+\()[^=]*) => (.*);")
NO_STATEMENT = re.compile(r"[{}.]|(else|try|catch|finally|case|default|set)\b|.*,$|$")
CONTROLS_ONE_LINE = re.compile(r" +(if|foreach) \(")
BODY_INDENT = " " * 8


def counted_line(line, previous):
    """The line with a count before its statement, or None if no statement starts on it."""
    if member := EXPRESSION_BODY.fullmatch(line):
        head, body = member.groups()
        if " void " in head:
            return f"{head} {{ {HIT}; {body}; }}"
        return f"{head} => {HIT} ? {body} : throw null;"
    if not line.startswith(BODY_INDENT) or NO_STATEMENT.match(line.strip()):
        return None
    if CONTROLS_ONE_LINE.match(previous):
        return f"{{ {HIT}; {line} }}"
    return f"{HIT}; {line}"


def counted_lines(text):
    lines = text.splitlines()
    return [counted_line(*pair) for pair in zip(lines, ["", *lines], strict=False)]


def statement_lines(text):
    return [number for number, line in enumerate(counted_lines(text), 1) if line]


def counting_copy(text):
    pairs = zip(counted_lines(text), text.splitlines(), strict=True)
    return "\n".join(new or old for new, old in pairs) + "\n"


@functools.cache
def member_lines(text, line):
    """The range of lines of the member that has this one."""
    heads = [n for n, found in enumerate(text.splitlines(), 1) if re.match(r" {0,4}[^ {}]", found)]
    return range(
        max(n for n in heads if n <= line), min([n for n in heads if n > line] + [1 << 30])
    )


@functools.cache
def blocks(text, *keywords):
    """Of each statement with one of these keywords, the range of lines up to its closing brace."""
    lines = ["", *text.splitlines()]
    heads = (re.match(rf"( {{8,}})({'|'.join(keywords)})\b", line) for line in lines)
    return [range(n, lines.index(head[1] + "}", n) + 1) for n, head in enumerate(heads) if head]
