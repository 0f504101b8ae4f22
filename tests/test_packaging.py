import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import definable

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "definable").rglob("*.py")}
    assert set(listed) == found | {"definable.docs", "definable.examples", "definable.grammars"}


def test_the_citation_and_the_changelog_have_the_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_every_public_name_exists():
    assert all(getattr(definable, name) is not None for name in dir(definable))


def test_a_quick_bound_loads_no_heavy_library():
    script = (
        "import sys; from definable.cli.main import main; main(['bound', 'halfspace-l2', '--time', '0']);"
        "sys.exit(sorted({'numpy', 'scipy', 'sympy', 'z3'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_closed_form_loads_no_search(tmp_path):
    (table := tmp_path / "rows.csv").write_text("x1,x2\n" + "0,0\n1,0.5\n2,2\n" * 400)
    arguments = ["predict", "halfspace-l2", str(table), "--params", '{"w": [3, 4], "b": -7}']
    script = (
        f"import sys; from definable.cli.main import main; main({arguments!r});"
        "sys.exit('definable.predict.schedule' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stderr, result.stdout.count("moved")) == (0, "", 400)


def test_ci_runs_the_commands_of_the_readme_in_order():
    readme, script = (
        re.findall(
            r"^(python3 -m venv .*?)(?: \|\| exit 1)?$", (ROOT / name).read_text("utf-8"), re.MULTILINE
        )
        for name in ("README.md", ".ci/run")
    )
    assert len(readme) == 2 and script == readme


def test_a_command_writes_nothing_into_the_package(tmp_path):
    package = shutil.copytree(
        ROOT / "definable", tmp_path / "definable", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copytree(ROOT / "grammars", package / "grammars")
    (package / "language" / "__pycache__").mkdir()
    before = set(package.rglob("*"))
    script = "import definable; definable.parse('input x hypothesis: x > 0'); print(definable.__path__[0])"
    result = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True, cwd=tmp_path)
    assert Path(result.stdout.strip()).samefile(package) and set(package.rglob("*")) == before
