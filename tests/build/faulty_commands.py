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
from pathlib import Path

import pandas  # noqa: F401  DuckDB imports it on first use.

import duckgrove.pipelines.build
import duckgrove.pipelines.rollback
import duckgrove.pipelines.summary  # noqa: F401
from duckgrove.cli import main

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
