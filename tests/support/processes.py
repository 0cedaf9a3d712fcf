"""The `sayso` command as a real process."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from itertools import count

import httpx2
import pytest

from tests.support.waiting import PATIENCE, wait_for


class Process:
    def __init__(self, args, env, cwd, output, stdin):
        self._out, self._err = output.with_suffix(".out"), output.with_suffix(".err")
        output.with_suffix(".in").write_bytes(stdin)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SAYSO_")}
        with (
            output.with_suffix(".in").open("rb") as given,
            self._out.open("wb") as out,
            self._err.open("wb") as err,
        ):
            self.popen = subprocess.Popen(
                [sys.executable, "-m", "sayso.bot", *args],
                env={**inherited, "NO_COLOR": "1", "COLUMNS": "200", **env},
                cwd=cwd,
                stdin=given,
                stdout=out,
                stderr=err,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def says(self, words):
        wait_for(lambda: words in self.stderr, lambda: self.stderr)
        return self

    def finish(self):
        """Wait for the exit code. No way of ending may print a traceback."""
        code = self.popen.wait(PATIENCE)
        assert "Traceback" not in self.stderr, self.stderr
        return code

    def kill(self):
        self.popen.kill()
        self.popen.wait()


@pytest.fixture
def spawn(tmp_path):
    """Starts `sayso ARGS`, and kills what is left of it after the test."""
    started, numbers = [], count()

    def start(*args, env=None, stdin=b""):
        output = tmp_path / f"process-{next(numbers)}"
        started.append(Process(args, env or {}, tmp_path, output, stdin))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def serve(installation, spawn):
    """Starts `sayso serve` on the installation, always at the same address."""
    port = installation.listener.getsockname()[1]
    installation.listener.close()

    def start():
        installation.write_files()
        process = spawn("serve", "--port", str(port), env=installation.env)
        wait_for(partial(_healthy, installation.url), lambda: process.stderr)
        return process

    return start


@pytest.fixture
def replicas(installation, spawn):
    """Starts that many servers at once. Each process has a `url`, and `api(actor)` as a client."""
    clients = ExitStack()

    def start(count):
        installation.write_files()
        env = {**installation.env, "SAYSO_PUBLIC_URL": installation.url}
        started = [spawn("serve", "--port", "0", env=env) for _ in range(count)]
        for process in started:
            process.url = re.search(r"Listening on (\S+)\. ", process.says("Links start").stderr)[1]
            process.api = partial(client, process.url)
            wait_for(partial(_healthy, process.url), lambda process=process: process.stderr)
        return started

    def client(url, actor):
        headers = installation.api(actor).headers
        return clients.enter_context(
            httpx2.Client(base_url=f"{url}/api/v1", headers=headers, timeout=70)
        )

    with clients:
        yield start


def _healthy(url):
    try:
        return httpx2.get(f"{url}/healthz").status_code == 200
    except httpx2.TransportError:
        return False
