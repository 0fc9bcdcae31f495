"""Runs commands in real processes, each with a fault. Forking spares each the imports.

A line of standard input is a job: `words`, and perhaps a `signal` to raise `at` the nth change to
a file or the rename to a name, a `largest_file`, or a name to which renames are `refused`.
The answer is a line with the exit code and the output.
"""

import json
import os
import resource
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from duckgrove.cli import main
from duckgrove.pipelines import ledger, project, steps
from duckgrove.udf.connection import FAMILIES

USED_LATER = ["chardet", "filelock", "pandas", "rich.console", "rich.status"]
USED_LATER += [f"duckgrove.pipelines.{name}" for name in ("build", "rollback", "summary")]
USED_LATER += [f"duckgrove.udf.{name}.functions" for name in FAMILIES]
CHANGES = {"tempfile.mkdtemp", "os.utime", "os.link", "os.rename", "shutil.rmtree"}


def run(job):
    changes = 0

    def before(event, arguments):
        nonlocal changes
        target = f"/{Path(arguments[1]).name}" if event == "os.rename" else ""
        if target == job.get("refused"):
            raise PermissionError(13, "Access is denied")
        if event in CHANGES:
            changes += 1
            if job.get("at") in (changes, target):
                signal.raise_signal(job["signal"])

    if "largest_file" in job:
        resource.setrlimit(resource.RLIMIT_FSIZE, (job["largest_file"],) * 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(before)
    main(job["words"])


if __name__ == "__main__":
    for name in USED_LATER:
        import_module(name)
    # The projects hold only the user's own SQL.
    project.all_applications, steps.PACKAGED_SQL = dict, Path(os.devnull)
    # Saving a source file while the tests run must not make every table stale.
    ledger._code_version = str
    for line in sys.stdin:
        with tempfile.TemporaryFile("w+") as output:
            if (child := os.fork()) == 0:
                for stream in (1, 2):
                    os.dup2(output.fileno(), stream)
                sys.stdin = None
                run(json.loads(line))
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            output.seek(0)
            print(json.dumps([code, output.read()]), flush=True)
