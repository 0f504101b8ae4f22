"""Every code block of the README and the docs runs, in order, in a temporary folder for its page.

Python blocks share one namespace a page. `dfn` blocks must parse. Shell lines that install the project, or
that run its tests, linters or benchmarks, cannot run inside the suite and are left out: see `LEFT_OUT`.
"""

import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import pytest

import definable

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LEFT_OUT = re.compile(r"\b(pip|venv|pytest|ruff|mypy|lint-imports|git clone|benchmarks)\b|\.ci/run")
# Status 1 (proved no) and 3 (undecided) are answers that a page may show.
SHELL_START = 'set -eu\ndefinable() { command definable "$@" || case $? in 1|3) ;; *) return 2;; esac; }\n'


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())(test)


def run_shell(code):
    # The suite's own environment stands in for the one that the README creates.
    lines = re.sub(r"\.venv/bin/(?!activate)", "", code.replace("\\\n", " ")).split("\n")
    script = SHELL_START + "\n".join(line for line in lines if not LEFT_OUT.search(line))
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-c", script], capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
    )
    assert run.returncode == 0 and "Traceback" not in run.stderr, f"{code}\n{run.stderr}"


@each_page
def test_the_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        line = text.count("\n", 0, block.start(3))
        assert language in ("python", "sh", "dfn", "text", "json", "csv"), f"line {line}: name the language"
        if language == "python":
            exec(compile("\n" * line + code, str(page), "exec"), namespace)
        elif language == "sh":
            run_shell(code)
        elif language == "dfn":
            definable.parse(code)


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\(([\w./-]+\.\w+|[\w./-]+/)(?:#[^)]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_failing_command_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_shell("pip install nothing\n.venv/bin/definable examples > names.txt")
    assert "halfspace" in (tmp_path / "names.txt").read_text(encoding="utf-8")
    with pytest.raises(AssertionError, match="no file or example"):
        run_shell("definable bound nothing\necho done")
