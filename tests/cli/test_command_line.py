"""Help, the manual page, suggestions and colour, for every command of the table."""

import functools
import random
import re

import pytest
from builds import Variant, repaired, stock
from cli.terminals import on_terminal
from tools import AOTSYM, AOTSYM_SANITIZED, BUILD, ROOT, aotsym, run


def section(text, heading):
    found = re.search(rf"^{heading}:\n((?:.+\n)+)", text, re.M)
    return found[1] if found else ""


@functools.cache
def helps(*words):
    """The help of a command and of all under it, by their words."""
    done = aotsym(*words, "--help")
    assert done.stderr == ""
    found = {words: done.stdout}
    for word in re.findall(r"^  (\w+) ", section(done.stdout, "commands"), re.M):
        found |= helps(*words, word)
    return found


def options(text):
    """Each option's letter and value, by its name."""
    rows = re.findall(r"^  (?:-(\w), )?--([\w-]+)(?: (\S+))?", section(text, "options"), re.M)
    return {name: (letter, value) for letter, name, value in rows}


def test_the_version_is_the_projects():
    version = re.search(r"project\(aotsym VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert aotsym("--version").stdout == f"aotsym {version}\n"


def test_every_command_has_help_with_an_example_of_itself():
    assert {("trace", "collect"), ("sourcelink", "fetch"), ("gdb",)} < helps().keys()
    for words, text in helps().items():
        name = " ".join(["aotsym", *words])
        assert section(text, "usage").startswith(f"  {name} ")
        assert re.search(rf"^  # .+\n  .*{name} ", section(text, "examples"), re.M), name
        assert max(map(len, text.splitlines())) <= 80, name
        assert aotsym("help", *words).stdout == aotsym(*words, "-h").stdout == text


def test_a_group_alone_lists_its_commands():
    for words in [(), ("trace",), ("sourcelink",)]:
        done = aotsym(*words, code=2)
        assert (done.stdout, done.stderr) == ("", helps()[words])


def test_an_option_is_spelled_alike_wherever_it_is():
    seen, letters = {}, {}
    for text in helps().values():
        for name, (letter, value) in options(text).items():
            shape = (letter, value if name != "output" else "a file or folder")
            assert seen.setdefault(name, shape) == shape, name
            assert not letter or letters.setdefault(letter, name) == name
    assert letters == {"o": "output", "p": "pid", "v": "verbose"}


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        ("veriy app", "aotsym: unknown command veriy; did you mean `aotsym verify`?"),
        ("stakc", "did you mean `aotsym stack`?"),
        ("symbolise app", "did you mean `aotsym symbolize`?"),
        ("source show", "did you mean `aotsym sourcelink`?"),
        ("collect", "did you mean `aotsym trace collect`?"),
        ("trace colect", "trace: unknown command colect; did you mean `aotsym trace collect`?"),
        ("help sourcelink fecth", "did you mean `aotsym sourcelink fetch`?"),
        ("version", "did you mean --version?"),
        ("--verison", "unknown option --verison; did you mean --version?"),
        ("banana", "aotsym: unknown command banana; see `aotsym --help`"),
        ("fix app --ouput=x", "aotsym fix: unknown option --ouput; did you mean --output?"),
        ("fix app --out x", "unknown option --out; did you mean --output?"),
        ("fix app -output x", "unknown option -output; did you mean --output?"),
        ("fix app -x", "unknown option -x; see `aotsym fix --help`"),
        ("heap app core --wyh Order", "did you mean --why?"),
        ("stack app core --format jsno", 'needs text or json, not "jsno"; did you mean json?'),
        ("verify app --allow dead-code,line-borowed", "did you mean line-borrowed?"),
        ("trace report t --profile cpu,allocs", "did you mean alloc?"),
        ("fix app -o a --output b", "--output is given twice; see `aotsym fix --help`"),
        ("fix app --rsp --verbose", "--rsp needs a value; see `aotsym fix --help`"),
        ("verify app --deep=no", "--deep takes no value; see `aotsym verify --help`"),
        ("\x1b[2J", "unknown command \\x1b[2J; see `aotsym --help`"),
    ],
)
def test_a_mistake_is_named_with_what_was_meant(line, ending):
    done = aotsym(*line.split(), code=2)
    assert done.stderr.endswith(ending + "\n") and done.stderr.count("\n") == 1
    assert done.stdout == ""


def test_any_one_slip_in_a_long_option_leads_back_to_it():
    chance = random.Random(1)
    for words, text in helps().items():
        for name in (name for name in options(text) if len(name) > 4):
            at = chance.randrange(1, len(name))
            typed = chance.choice([name[:at] + "z" + name[at:], name[:at] + name[at + 1 :]])
            assert f"did you mean --{name}?" in aotsym(*words, f"--{typed}", code=2).stderr


@pytest.mark.parametrize("line", ["-vo{} app", "app -v -o {}", "--output={} -- app"])
def test_the_ways_to_write_an_option(line, tmp_path):
    done = aotsym("fix", *line.format("folder").split(), cwd=tmp_path, code=2)
    assert done.stderr.startswith("aotsym: app: No such file")


def test_random_words_are_survived(tmp_path):
    """Only commands that look at files get them."""
    chance = random.Random(2)
    odd = ["", "-", "--", "=", "--=", ",", "-vvo", "all", "1e9", "é" * 99, "%s%n", "-\t"]
    for words in [("fix",), ("verify",), ("trace", "report"), ("help",), ("sourcelink", "inject")]:
        names = [f"--{name}" for name in options(helps()[words])]
        for start in [words, ("completion", "--candidates", "--", *words)] * 4:
            pool = [*odd, *names, *(f"{name}={chance.choice(odd)}" for name in names)]
            line = [*start, *chance.choices(pool, k=chance.randint(1, 4))]
            done = run(AOTSYM_SANITIZED, *line, cwd=tmp_path, code=None)
            assert done.returncode in (0, 2), (line, done.stderr)


def test_the_manual_page_is_installed_and_says_all_that_the_help_does(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    env = {"MANPATH": str(tmp_path / "share/man"), "MANWIDTH": "2000"}
    done = run("man", "--warnings=w", "aotsym", env=env)
    assert done.stderr == ""
    page = "".join(done.stdout.split())
    for text in helps().values():
        for line in (section(text, "options") + section(text, "examples")).splitlines():
            assert re.sub(r"^  #|[\s`]", "", line) in page, line
    assert "ENVIRONMENT" in page and "NO_COLOR" in page


def test_the_reference_is_current():
    fresh = aotsym("help", "--format", "markdown").stdout
    stale = "run `aotsym help --format markdown > docs/commands.md`"
    assert (ROOT / "docs/commands.md").read_text() == fresh, stale


@pytest.mark.parametrize(
    ("env", "is_styled"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_for_terminals_that_want_it(env, is_styled):
    variant = Variant("parked", 10, "Release")
    for words, styled in [
        (["--help"], "\x1b[1musage:\x1b[m"),
        (["verify", stock(variant).binary], "\x1b[1;31merror"),
        (["verify", repaired(variant).binary], "\x1b[1;32mPassed."),
    ]:
        with on_terminal(AOTSYM, *words, env=env) as terminal:
            shown = terminal.rest()
        assert styled in shown if is_styled else "\x1b" not in shown
        if is_styled:
            assert re.sub(r"\x1b\[[\d;]*m", "", shown) == aotsym(*words, code=None).stdout
