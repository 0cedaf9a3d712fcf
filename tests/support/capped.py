"""Runs Python where runaway memory or work ends the process, and so fails the test."""

import json
import subprocess
import sys

MEMORY = 512 * 2**20
CPU_SECONDS = 60

_CAPS = f"""
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY}, {MEMORY}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
"""
_EACH = """
for case in json.load(sys.stdin):
    print(json.dumps(outcome(case)), flush=True)
"""


def outcomes(program, cases):
    """`program` defines `outcome(case)`. Returns what it gave for each case."""
    command = [sys.executable, "-c", _CAPS + program + _EACH]
    done = subprocess.run(command, input=json.dumps(cases), capture_output=True, text=True)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, f"{str(cases[len(found) :])[:200]}\n{done.stderr[-2000:]}"
    return found
