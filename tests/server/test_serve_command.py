"""`serve` as a researcher starts and stops it."""

import signal
import subprocess
import sys

import httpx
from server.served import Visitor


def test_two_workers_serve_the_printed_links_and_stop_cleanly(tmp_path, cli):
    command = [sys.executable, "-m", "cogtransfer", "serve", "dimensions", "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "--port", "0"], cwd=tmp_path, **pipes) as server:
        try:
            admin = httpx.URL(next(line for line in server.stdout if "Admin:" in line).split()[1])
            link = f"http://127.0.0.1:{admin.port}"
            with httpx.Client(base_url=link, timeout=90, trust_env=False) as client:
                assert Visitor(client, "someone").answer(True)["stored"] == 1
                assert client.get("/admin").status_code == 401
                assert client.get(admin).status_code == 200
            status, printed = cli("serve", "dimensions", "--port", admin.port)
            assert (status, "Cannot listen" in printed) == (2, True)
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.stdout.read() == "Stopped. The same command goes on with this study.\n"
    assert server.returncode == 0
    assert (tmp_path / "study.sqlite").is_file()
