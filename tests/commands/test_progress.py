"""Long work says what it is doing, wherever its output goes."""

import re
import sys
import threading
import time

import pytest

import cogtransfer
from cogtransfer.core import progress
from cogtransfer.core.running.runner import Runner


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(progress, "SHORTEST_PAUSE", 0.005)
    monkeypatch.setattr(progress, "PAUSE_SHARE", 0.0)


def test_a_log_names_the_work_and_counts_it(often, capsys):
    cogtransfer.fit(cogtransfer.simulate("dimensions", "frl", participants=30), "frl")
    printed = capsys.readouterr()
    assert re.search(r"^\[0:\d\d:\d\d\] Fitting frl: \d+ of \d+ done", printed.err, re.MULTILINE)
    assert not printed.out


def test_a_log_is_written_during_one_long_chunk_and_names_the_steps_around_it(often, capsys):
    def wait_to_be_named(number):
        for _ in range(2000):
            if f"] Step 1 of 2. Waiting: {number} of 2 done\n" in capsys.readouterr().err:
                return True
            time.sleep(0.01)
        return False

    with Runner() as runner, progress.doing("Step 1 of 2"):
        assert all(runner.map(wait_to_be_named, [0, 1], "Waiting", keep=False))


def test_a_failure_leaves_nothing_under_way(often, capsys):
    threads = set(threading.enumerate())
    with Runner() as runner:
        given_up = runner.map(abs, [1, 2], "Given up", keep=False)  # held, as by a traceback
        next(given_up)
    with pytest.raises(ZeroDivisionError), Runner() as runner:
        list(runner.map(lambda number: 1 / number, [0], "Dividing", keep=False))
    capsys.readouterr()
    with Runner():
        time.sleep(0.05)
    assert not capsys.readouterr().err
    assert set(threading.enumerate()) <= threads


def test_a_terminal_gets_bars_and_has_its_cursor_back(often, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    progress._bars.cache_clear()
    with Runner(), progress.doing("Fitting [red]", 2), progress.doing("Compiling"):
        pass
    printed = capsys.readouterr().err
    assert "Fitting [red]" in printed
    assert "Compiling" in printed
    assert printed.count("\x1b[?25l") == printed.count("\x1b[?25h") == 1


def test_a_terminal_that_cannot_draw_gets_lines(often, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    progress._bars.cache_clear()
    with Runner(), progress.doing("Waiting"):
        time.sleep(0.5)
    assert "] Waiting\n" in capsys.readouterr().err
