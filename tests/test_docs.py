"""Every code block in the docs runs, and prints what its page shows.

A page's blocks run in order, in a folder that holds the built sample and the files that they name.
`Desk` has a method for each language. What a test cannot run is in `NOT_RUN`, with the reason.
"""

import re
import shlex
import shutil
import textwrap
import tomllib
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pytest
import xlsxwriter
from click.testing import CliRunner
from markdown_it import MarkdownIt

import duckgrove
from duckgrove.cli import main
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
TARGETS = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
BENCHMARKS = [path.stem for path in ROOT.glob("benchmarks/*.py")]


def any_of(names):
    return f"({'|'.join(names)})"


# A line that names a target, an extra or a script that does not exist matches none of these.
NOT_RUN = {
    rf"make {any_of(TARGETS)}": "It installs packages.",
    rf'pip install (-e )?"\.\[{any_of(EXTRAS)}\]"': "It installs packages.",
    r"python -m venv \.venv|\.venv\\Scripts\\activate": "It prepares an installation.",
    r"python -m pytest": "It is what runs this test.",
    rf"(DUCKGROVE_DATA=\S+ )?python benchmarks/{any_of(BENCHMARKS)}\.py.*": "It takes minutes.",
    r"export PGPASSWORD=\.\.\.": "The tests' server has its own password.",
    r"[\w.*]+( -> [\w.*]+)+": "It is a diagram.",
}
LOOSE_FILES = {
    "monthly.sql": "from marts.power_monthly_sales limit 3;",
    "sales.csv": "paid_at,amount\n2026-03-02,5.50\n",
    "exports/monthly/2026-02.csv": "day,card\n01/02/2026,17\n",
}
RAW_FILES = {
    "till export.csv": "Date,Total,Shop\n2026-03-02,5.50,Quay\n",
    "invoices.csv": "InvoiceNo,CustomerID,InvoiceDate\n1,7,2026-03-02\n",
    "orders.csv": "order_id,customer_id,ordered_on\n1,7,2026-03-02\n",
    "customers.csv": "customer_id,Loyalty card\n7,6222029900000001\n",
    "order_lines.csv": "order_id,product_id,quantity,amount\n1,1,1,5\n",
    "sales.csv": LOOSE_FILES["sales.csv"],
    "monthly/2026-02.csv": "day,card\n21/02/2026,17\n",
}


class Block(NamedTuple):
    line: int
    language: str
    attributes: dict[str, str]
    code: str
    shown: str | None = None


def blocks_of(markdown):
    """A `text` block straight after a `sql` one is what that prints."""
    blocks, previous = [], None
    for token in MarkdownIt().parse(markdown):
        if token.type in ("fence", "code_block"):
            language, *words = shlex.split(token.info) or [""]
            if language == "text" and previous == "fence" and blocks[-1].language == "sql":
                assert blocks[-1].shown is None, f"line {token.map[0] + 1} is a second output"
                blocks[-1] = blocks[-1]._replace(shown=token.content)
            else:
                attributes = dict(word.split("=", 1) for word in words)
                blocks.append(Block(token.map[0] + 1, language, attributes, token.content))
        previous = token.type
    return blocks


def lines_to_run(code):
    lines = (re.sub(r"(^|\s+)#.*", "", line) for line in code.splitlines())
    return [line for line in lines if line and not re.fullmatch(any_of(NOT_RUN), line)]


def cells(lines):
    return [[cell.strip() for cell in line.strip().split("|")] for line in lines]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run_command(*words, stdin=None):
    result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output


class Desk:
    """A reader's working folder. `warehouse` and `shop` in it are the built sample."""

    def __init__(self, request, stack):
        self.fixture, self.stack, self.names = request.getfixturevalue, stack, {}
        write(Path(), LOOSE_FILES)
        with xlsxwriter.Workbook("exports/March.xlsx") as book:
            book.add_worksheet().write_column(0, 0, ["amount", 5.5])

    def run(self, blocks):
        for block in blocks:
            try:
                getattr(self, f"run_{block.language}", self.refuse)(block)
            except Exception as error:
                error.add_note(f"The block at line {block.line}:\n{block.code}")
                raise

    def refuse(self, block):
        assert not lines_to_run(block.code), "Nothing runs this block, and it is not in NOT_RUN"

    def run_sql(self, block):
        """With `title`, it is that step of a project. With `data`, it reads that public file."""
        if step := block.attributes.get("title"):
            write(self.small_project(), {step: block.code})
            self.fixture("build_project")(select=Path(step).stem)
            return
        if data := block.attributes.get("data"):
            Path(Path(data).name).symlink_to(self.fixture("public_data") / data)
        result = self.db.sql(block.code)
        rows = [] if result is None else [result.columns, *result.fetchall()]
        printed = ["|".join("NULL" if v is None else str(v) for v in row) for row in rows]
        if block.shown is not None:
            assert cells(printed) == cells(block.shown.splitlines()), "\n".join(printed)

    def run_python(self, block):
        self.fixture("need_modules")(*re.findall(r"^import (polars)", block.code, re.MULTILINE))
        self.place_sample()
        exec(block.code, self.names)

    def run_toml(self, block):
        folder = self.small_project()
        # An address in the docs is no machine of ours.
        write(folder, {"duckgrove.toml": block.code.replace("tcp://", "inproc://")})
        run_command("check", "--project", str(folder))

    def run_sh(self, block):
        for line in lines_to_run(block.code):
            found = re.fullmatch(
                r"(?:duckgrove|python cli\.py) (.*?)(?: < (\S+))?(?: > \S+)?", line
            )
            assert found, f"`{line}` is no duckgrove command, and it is not in NOT_RUN"
            self.place_sample()
            words = [
                self.postgres.url if re.match("postgres(ql)?://", word) else word
                for word in shlex.split(found[1])
            ]
            assert not any(Path(word).is_absolute() for word in words), "Use a relative path"
            run_command(*words, stdin=found[2] and Path(found[2]).read_bytes())

    def run_postgresql(self, block):
        self.postgres(block.code)

    def run_yaml(self, block):
        """It is part of the file in its `title`, in the dbt project that tests/clients runs."""
        title = block.attributes.get("title", "")
        assert title.startswith("examples/dbt/"), (
            "Give the block the title of a file in examples/dbt"
        )
        whole = (ROOT / title).read_text(encoding="utf-8")
        assert any(textwrap.indent(block.code, " " * depth) in whole for depth in range(12))

    run_jinja = run_yaml

    def place_sample(self):
        if not Path("warehouse").exists():
            shutil.copytree(self.fixture("sample_project"), "warehouse")
            Path("shop").symlink_to("warehouse")

    def small_project(self):
        builder = self.fixture("build_project")
        builder.write({f"raw/{name}": text for name, text in RAW_FILES.items()})
        builder.write({"duckgrove.toml": None})
        return builder.folder

    @cached_property
    def db(self):
        copy = shutil.copy(self.fixture("sample_project") / WAREHOUSE_FILE, Path())
        return self.stack.enter_context(duckgrove.connect(Path(copy).resolve()))

    @cached_property
    def postgres(self):
        return self.fixture("pg")


@pytest.fixture
def desk(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Desk(request, stack)


def examples():
    """Blocks that need what a machine may lack are apart, so that a skip hides no others."""
    for page in PAGES:
        groups = {}
        for block in blocks_of(page.read_text(encoding="utf-8")):
            needs = [
                word for word in ("postgresql", "polars") if word in block.language + block.code
            ]
            needs += ["data"] if "data" in block.attributes else []
            groups.setdefault("-".join([page.name, *needs]), []).append(block)
        yield from (pytest.param(blocks, id=name) for name, blocks in groups.items())


@pytest.mark.parametrize("blocks", list(examples()))
def test_examples_run_and_print_what_the_page_shows(desk, blocks):
    desk.run(blocks)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sql\nfrom no_such_table\n```", "no_such_table"),
        ("```sql\nselect 1 as n\n```\n\n```text\nn\n2\n```", "index 1 diff"),
        ('```sql title="sql/marts/mine.sql"\nselect nothing\n```', "mine.sql"),
        ("```python\nimport duckgrove\nduckgrove.conect()\n```", "conect"),
        ("```toml\n[build]\nthread = 2\n```", "Unknown setting"),
        ('```toml\n[sources.sales]\nfile = "monthly"\n```', "no column 'paid_at'"),
        ("```sh\nduckgrove status --ful\n```", "No such option"),
        ("```sh\nmake deploy\n```", "NOT_RUN"),
        ('```sh\npip install ".[postgress]"\n```', "NOT_RUN"),
        ("```sh\npython benchmarks/gone.py\n```", "NOT_RUN"),
        ("```postgresql\ngrant all on nothing to dashboards\n```", "nothing"),
        ('```yaml title="examples/dbt/profiles.yml"\nplugin: duckgrove\n```', "plugin: duckgrove"),
        ("```ruby\nputs 1\n```", "NOT_RUN"),
        ("```text\nan output of nothing\n```", "NOT_RUN"),
        ("- In a list:\n\n  ~~~\n  select 1\n  ~~~", "NOT_RUN"),
        ("    indented code", "NOT_RUN"),
    ],
)
def test_a_faulty_or_unrun_block_fails(desk, markdown, complaint):
    with pytest.raises(Exception, match=complaint):
        desk.run(blocks_of(markdown))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
