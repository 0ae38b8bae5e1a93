"""Times commands, and prints figures beside their targets."""
import pathlib
import statistics
import subprocess
import time

from support.harness import ENVIRONMENT

ROUNDS = 5
ENOUGH_MS = 10_000  # a command that has taken this long is not run again


def start(command):
    quiet = subprocess.DEVNULL
    return subprocess.Popen(list(map(str, command)), env=ENVIRONMENT, stdout=quiet, stderr=quiet)


def milliseconds(command):
    began = time.perf_counter()
    if start(command).wait():
        raise RuntimeError(f"{command} failed")
    return (time.perf_counter() - began) * 1000


def in_turns(*commands, before=lambda: None):
    """The median time of each."""
    times = [[] for _ in commands]
    for _ in range(ROUNDS):
        for command, taken in zip(commands, times):
            if sum(taken) < ENOUGH_MS:
                before()
                taken.append(milliseconds(command))
    return [statistics.median(taken) for taken in times]


def proc_value(pid, file, name):
    lines = pathlib.Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(name + ":")), 0)


def peak_megabytes(command):
    """Of memory other than mapped files, looked at every millisecond or so."""
    process, peak = start(command), 0
    while process.poll() is None:
        peak = max(peak, proc_value(process.pid, "status", "RssAnon"))
        time.sleep(0.001)
    return peak * 1024 / 1e6


def report(name, value, unit, note="", at_most=None, at_least=None):
    missed = (at_most is not None and value > at_most) or (at_least is not None and value < at_least)
    target = f"<= {at_most}" if at_most is not None else f">= {at_least}" if at_least is not None else ""
    print(f"  {name:42} {value:9,.1f} {unit:5} {target:8} {'MISSED' if missed else '':6}  {note}".rstrip(), flush=True)


def report_race(name, ours, peer, peer_name, at_least):
    report(name, peer / ours, "x", f"{ours:,.0f} ms; {peer_name} {peer:,.0f} ms", at_least=at_least)
