"""The package among its surroundings: a terminal, a pipe, pandas, and plain Python values."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

import cogtransfer
from cogtransfer.cli import main
from cogtransfer.core.cache import cache_folder

DESIGN = Path(__file__).parents[1] / "released/stored/cards.toml"


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_redirected_on_windows_keeps_its_minus_signs(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    design = tmp_path / "design.toml"
    design.write_text(DESIGN.read_text("utf-8").replace("kept>reversed", "α −1"), "utf-8")
    cogtransfer.simulate(design, "frl", participants=5, out=tmp_path / "people.csv")
    command = ["analyze", tmp_path / "people.csv", "--design", design, "--out", tmp_path / "out"]
    assert main([*map(str, command), "--no-report"]) == 0
    sys.stdout.flush()
    assert rb"\u03b1 -1" in sys.stdout.buffer.getvalue()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_says_how_to_resume(tmp_path):
    # A shell's background jobs, as in CI, start with SIGINT ignored.
    script = (
        "import signal, sys; from cogtransfer.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    )
    command = "recover dimensions --model frl --participants 2000 --jobs 1"
    with subprocess.Popen(
        [sys.executable, "-c", script, *command.split()],
        cwd=tmp_path,
        env={"NUMBA_CACHE_DIR": str(cache_folder())}
        | os.environ
        | {"COGTRANSFER_CACHE_DIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            while not list(tmp_path.glob("chunks/*")) and process.poll() is None:
                time.sleep(0.05)
            time.sleep(0.2)  # into the compiled code of the next chunk
            process.send_signal(signal.SIGINT)
            printed = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    said = [line for line in printed.splitlines() if not line.startswith("[0:")]  # not progress
    assert said == ["Interrupted. Run the same command again to resume."]
    assert process.returncode == 130
    assert list(tmp_path.glob("chunks/*"))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_in_compiled_code_is_no_crash():
    script = """
import os, signal, threading
import cogtransfer
signal.signal(signal.SIGINT, signal.default_int_handler)
cogtransfer.recover("dimensions", "frl", participants=12)
for _ in range(12):
    try:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        cogtransfer.recover("dimensions", "frl", participants=2000, jobs=1)
    except KeyboardInterrupt:
        pass
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=600).returncode == 0


@pytest.mark.slow
def test_a_dict_is_a_design_in_every_command(tmp_path):
    fields = tomllib.loads(DESIGN.read_text("utf-8")) | {"name": "cards"}
    assert cogtransfer.load_design(fields) == cogtransfer.load_design(DESIGN)
    people, two = cogtransfer.simulate(DESIGN, "frl", participants=5), ["frl", "random"]
    assert cogtransfer.simulate(fields, "frl", participants=5).table.equals(people.table)
    for table, command in {
        "effects": lambda design: cogtransfer.analyze(people, design),
        "power": lambda design: cogtransfer.power(design, "frl", pool=200),
        "model_recovery": lambda design: cogtransfer.recover(design, two, participants=12),
        "candidates": lambda design: cogtransfer.search(design, two, candidates=4, participants=20),
    }.items():
        assert command(fields)[table].equals(command(DESIGN)[table])
    piloted = cogtransfer.pilot(fields, "frl", participants=1, database=tmp_path / "pilot.sqlite")
    assert len(piloted["runs"]) == 1
    cogtransfer.analyze(people, fields, out=tmp_path / "out", report=False)
    assert "blocks" in json.dumps(json.loads((tmp_path / "out/run.json").read_text())["arguments"])


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"family": "bandit", "block": 2}, "Unknown field 'block'. Did you mean 'blocks'"),
        ({}, "'family' is missing"),
        (["dimensions"], "not a list"),
    ],
)
def test_a_faulty_design_in_memory_is_refused(design, message):
    with pytest.raises(cogtransfer.InputError, match=message):
        cogtransfer.simulate(design, "frl")


def test_a_table_goes_to_pandas():
    table = cogtransfer.simulate(DESIGN, "frl", participants=1).table
    assert table.to_pandas()["participant"].tolist() == table["participant"].to_list()
