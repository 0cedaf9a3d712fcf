"""Installs sayso as users do, away from the checkout, and runs what needs its data files.

Not a pytest test, because it downloads the dependencies and tests talk to loopback only.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
PATIENCE = 120


def build_wheel(folder: Path) -> str:
    # From a clone, so that nothing which git ignores can stand in for a missing file.
    subprocess.run(["git", "clone", "-q", CHECKOUT, folder / "clone"], check=True)
    pip = [sys.executable, "-m", "pip"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, folder / "clone"], check=True)
    return str(next(folder.glob("*.whl")))


def check(source: str, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    subprocess.run([folder / "venv/bin/pip", "install", "--no-compile", source], check=True)
    sayso = folder / "venv/bin/sayso"
    for command in ("init", "validate", "manifest slack", "token list"):
        subprocess.run([sayso, *command.split()], cwd=folder, check=True, stdout=subprocess.PIPE)
    with subprocess.Popen([sayso, "demo"], cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
        watchdog = threading.Timer(PATIENCE, demo.kill)
        watchdog.start()
        try:
            assert demo.stdout
            url = demo.stdout.readline().strip()
            visit(url)
            start_the_agent(url)
        finally:
            demo.terminate()
            demo.wait()
            watchdog.cancel()
    assert demo.returncode == 0, f"the demo exited with {demo.returncode}"
    print(f"The demo runs from {source}")


def visit(url: str) -> None:
    """Load the demo and the approvals page, with each script and style sheet that they name."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    for address in (url, urljoin(url, "/approvals")):
        page = browser.open(address, timeout=PATIENCE).read().decode()
        assert "Deploy" in page, f"{address} shows no sample task"
        assets = re.findall(r'(?:src|href)="([^"]+\.(?:css|js)\b[^"]*)"', page)
        assert assets, f"{address} names no style sheet"
        for asset in assets:
            assert browser.open(urljoin(address, asset), timeout=PATIENCE).read()


def start_the_agent(url: str) -> None:
    """Its turn needs what the model library loads only on first use."""
    browser = build_opener(ProxyHandler({}))
    browser.open(f"{url}/runs", b"workflow=post", timeout=PATIENCE)
    deadline = time.monotonic() + PATIENCE / 4
    while b"Which headline" not in browser.open(url, timeout=PATIENCE).read():
        assert time.monotonic() < deadline, "the demo's agent asked nothing"
        time.sleep(0.2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        root = Path(temporary)
        sources = [build_wheel(root), f"git+{CHECKOUT.as_uri()}"]
        list(pool.map(check, sources, [root / "from-wheel", root / "from-git"]))
