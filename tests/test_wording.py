"""What the app can show names its own controls, never a flag or a command."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import thermdata
from thermdata.cli import commands
from thermdata.support.errors import remedy, word_for_app

PACKAGE = Path(thermdata.__file__).parent
VERBS = "|".join(command.name for command in commands.registered_commands)
TERMINAL = re.compile(rf"(?<![\w-])--[a-z]|`thermdata [a-z]|^thermdata ({VERBS})\b")

ONLY_IN_A_TERMINAL = {
    "cli": "The command line itself.",
    "support/ports.py": "The app hasn't started.",
    "web/server.py": "It prints to the terminal.",
    "web/access.py": "It is about how the app was started, which no control changes.",
    "web/pages/team.py": "It shows how to start the app for a team, which no control does.",
    "workflows/browsing/mongod.py": "They are MongoDB's flags.",
    "workflows/training/cluster.py": "It quotes Ray's own command.",
}


def is_remedy(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "remedy"


def offences(node, *, in_function=False):
    """The lines whose text could reach the app with a flag or a command in it."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and TERMINAL.search(node.value):
        yield f"{node.lineno}: {node.value.strip()}"
    children = list(ast.iter_child_nodes(node))
    if is_remedy(node):
        if not in_function:
            yield f"{node.lineno}: remedy() is called on import, before the front end is known"
        children = [keyword for keyword in node.keywords if keyword.arg != "command"]
    for child in children:
        yield from offences(child, in_function=in_function or isinstance(node, ast.FunctionDef | ast.Lambda))


def test_no_message_that_the_app_can_show_names_a_flag_or_a_command():
    found = [
        f"{name}:{offence}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(tuple(ONLY_IN_A_TERMINAL))
        for offence in offences(ast.parse(path.read_bytes()))
    ]
    scripts = [path for path in PACKAGE.rglob("*.js") if re.search(rf"thermdata ({VERBS})\b", path.read_text("utf-8"))]
    assert not [*found, *scripts], "Word these with remedy(command=..., app=...):\n" + "\n".join(found)


def test_the_search_finds_what_it_should():
    source = """
def f(name):
    "Use --docstring."
    fail(f"Run `thermdata propose {name}`.")
    fail(remedy(command="Pass --images.", app="Or --replace."))
LATE = remedy(command="--a", app="A")
"""
    assert [offence.partition(":")[0] for offence in offences(ast.parse(source))] == ["4", "5", "6"]


def test_the_apps_wording_reaches_the_processes_that_it_starts(monkeypatch):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k != "THERMDATA_FRONT_END"})
    assert remedy(command="flag", app="button") == "flag"
    word_for_app()
    script = "from thermdata.support.errors import remedy; print(remedy(command='flag', app='button'))"
    said = subprocess.run([sys.executable, "-c", script], env=os.environ, capture_output=True, text=True, check=True)
    assert said.stdout.strip() == "button"
