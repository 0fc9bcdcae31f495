"""Times every SQL function and every command, each beside a peer or a baseline. Linux only.

python benchmarks/survey.py [PATTERN]

PATTERN picks the rows whose "name on input" it matches. All the data is generated. It needs
`pip install implicit statsforecast`, the `postgres` extra and PostgreSQL's server.

Each side of a row has a fresh process. *Cold* runs from its start to the first stored result, with
the kernels already compiled. *Warm* is the best of the calls after that. A command is always cold.
"""

import json
import os
import pickle
import re
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

from local_postgres import find_programs, running_server
from measure import GENERATING_MACROS, run_python, seconds
from survey_calls import CALLS, Call
from survey_commands import COMMANDS
from survey_inputs import INPUTS

DATABASE, FIGURES = "input.duckdb", Path("figures.json")
SCRIPT = str(Path(__file__).resolve())
# Shares of the large project in build.py.
PROJECTS = {"100,000 sales": 0.005, "2M sales": 0.1}


def survey_calls(folder: Path, pattern: str) -> None:
    print("| Call | Input | Warm | Cold | GB | Peer | Its warm | Cold | GB | Speed-up |")
    print("|---|---|---|---|---|---|---|---|---|---|")
    for number, call in enumerate(CALLS):
        for name in call.inputs:
            if not re.search(pattern, f"{call.name} on {name}"):
                continue
            (folder / name).mkdir(exist_ok=True)
            with chdir(folder / name):
                run_python([SCRIPT, "--child", "prepare", str(number), name])
                ours, theirs = (time_side(side, number) for side in ("ours", "peer"))
            cells = [call.name, name, *shown(*ours), call.peer_name, *shown(*theirs)]
            print_row(cells, theirs[0] / ours[0])


def survey_commands(folder: Path, pattern: str) -> None:
    cases = [
        (project, command)
        for project in PROJECTS
        for command in COMMANDS
        if re.search(pattern, f"{command.name} on {project}")
    ]
    if not cases:
        return
    print("\n| Command | Project | Time | GB | Baseline | Its time | GB | Speed-up |")
    print("|---|---|---|---|---|---|---|---|")
    programs = find_programs() or sys.exit("Install PostgreSQL's server.")
    with running_server(programs) as (address, password):
        os.environ.update(DUCKGROVE_POSTGRES_URL=f"{address}/postgres", PGPASSWORD=password)
        for project, command in cases:
            if not (folder / project).exists():
                run_python([SCRIPT, "--child", "project", folder / project, project])
            with chdir(folder / project):
                if command.needs_build and not Path("warehouse.duckdb").exists():
                    run_python(["-m", "duckgrove", "build", "--project=."])
                ours = time_process(["-m", "duckgrove", *command.arguments], command.before)
                theirs = time_process(["-c", command.baseline])
            cells = [command.name, project, *shown(*ours), command.baseline_name, *shown(*theirs)]
            print_row(cells, theirs[0] / ours[0])


def time_side(side: str, number: int) -> tuple[float, float, float]:
    """Return the warm and cold seconds, and the peak gigabytes."""
    start = time.time()
    _, peak = run_python([SCRIPT, "--child", "run", str(number), side])
    warm, first_result_at = json.loads(FIGURES.read_text())
    return warm, first_result_at - start, peak


def time_process(arguments: list[str], before: str = "") -> tuple[float, float]:
    """Return the best of three runs, or of as many as start within five seconds."""
    runs, start = [], time.perf_counter()
    while len(runs) < 3 and time.perf_counter() - start < 5:
        run_python(["-c", before])
        runs.append(run_python(arguments))
    return min(runs)


def shown(*figures: float) -> list[str]:
    *times, gigabytes = figures
    spans = [f"{1000 * span:.0f} ms" if span < 0.1 else f"{span:.2f} s" for span in times]
    return [*spans, f"{gigabytes:.2f}"]


def print_row(cells: list[str], speed_up: float) -> None:
    ratio = f"{speed_up:.0f}x" if speed_up >= 10 else f"{speed_up:.2g}x"
    print(f"| {' | '.join(cells)} | {ratio} |", flush=True)


# The rest runs in child processes, which import only what their own side needs.


def project(folder: str, name: str) -> None:
    from build import generate

    generate(Path(folder), PROJECTS[name])


def prepare(number: str, name: str) -> None:
    """Make the input, and the models that the two sides start from."""
    import duckgrove

    call, is_new = CALLS[int(number)], not Path(DATABASE).exists()
    with duckgrove.connect(DATABASE) as db:
        if is_new:
            db.execute(GENERATING_MACROS + INPUTS[name])
        db.execute(grouped(call.setup, db))
        if call.trained and not call.model_file.exists():
            call.model_file.write_bytes(pickle.dumps(call.trained(db)))


def run(number: str, side: str) -> None:
    call = CALLS[int(number)]
    if side == "ours" or call.is_own_baseline:
        from duckgrove import connect
    else:
        from duckdb import connect
    db = connect(DATABASE, read_only=True)
    if side == "peer" and callable(call.peer):
        models = [pickle.loads(call.model_file.read_bytes())] if call.trained else []
        work = partial(run_peer, call, db, models)
    else:
        query = grouped(f"from {call.sql}", db) if side == "ours" else call.peer
        work = partial(run_query, query, db)
    first = seconds(work, runs=1)
    first_result_at = time.time()
    FIGURES.write_text(json.dumps([seconds(work, runs=3 if first < 3 else 1), first_result_at]))


def run_query(query: str, db) -> None:
    # Otherwise read_table would answer from its copy of the file.
    for file in Path().glob("rows.*"):
        file.touch()
    db.execute(f"create or replace temp table result as {query}")


def run_peer(call: Call, db, models: list) -> None:
    result = call.peer(db, *models)
    if type(result).__name__ == "DataFrame":
        db.register("frame", result).execute("create or replace temp table result as from frame")
    else:
        pickle.dumps(result)


def grouped(sql: str, db) -> str:
    if "$groups" not in sql:
        return sql
    return sql.replace("$groups", "['shop']" if "shop" in db.table("examples").columns else "null")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        {"project": project, "prepare": prepare, "run": run}[sys.argv[2]](*sys.argv[3:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for part in (survey_calls, survey_commands):
                part(Path(scratch), "".join(sys.argv[1:2]))
