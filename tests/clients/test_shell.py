import os
import shutil
import subprocess
import sys
import time

import pytest

RUN, HISTORY, QUIT = "C-j", "F8", "C-q"


class Terminal:
    """A tmux server of our own, with one window."""

    def __init__(self, home):
        self.home = home

    def tmux(self, *words):
        # pytest's workers set a size, which the shell would take over the window's.
        dropped = ("XDG_", "COLUMNS", "LINES")
        usual = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        # A relative path, since a socket's must be short.
        command = ["tmux", "-u", "-S", "tmux.socket", "-f", os.devnull, *words]
        environment = usual | {"HOME": str(self.home), "LANG": "C.UTF-8"}
        return subprocess.check_output(command, cwd=self.home, env=environment, encoding="utf-8")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, text, typing=()):
        deadline = time.monotonic() + 90
        while text not in (screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"{text!r} is not in:\n{screen}"
            time.sleep(0.1)
            for key in typing:
                self.press(key)
                time.sleep(0.3)

    def run(self, sql):
        self.wait_for("││ 1" + " " * 40, typing=["F2", "C-a", "BSpace"])
        self.tmux("set-buffer", sql, ";", "paste-buffer", "-p")
        self.wait_for(sql)
        self.press(RUN)


@pytest.fixture
def terminal(need, shop, tmp_path):
    need(shutil.which("tmux"), "tmux is not installed")
    terminal = Terminal(tmp_path)
    script = '"$0" -m duckgrove sql --project "$1"; echo "exit code $?"; read line'
    terminal.tmux(
        "new-session", "-d", "-x160", "-y40", "sh", "-c", script, sys.executable, shop.folder
    )
    yield terminal
    terminal.tmux("kill-server")


def test_the_shell_completes_runs_refuses_and_remembers(terminal, shop):
    terminal.wait_for("warehouse db")
    # The completions load in the background, so it may take another try.
    terminal.wait_for("discretize", typing=["C-a", "BSpace", *"disc"])
    terminal.run("select item, bin from discretize('marts.sales', 'id')")
    terminal.wait_for("黄鹤楼")
    assert "12.5" in shop("sql", "from results.totals").output
    terminal.run("delete from marts.sales")
    terminal.wait_for("add --write")
    terminal.wait_for("select item, bin", typing=[HISTORY])
    terminal.press(QUIT)
    terminal.wait_for("exit code 0")
