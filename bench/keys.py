"""The interface's part of the benchmark. It runs in tmux, whose client is on a pty of the benchmark's own, so a time is
from the key's being typed to the last byte that tmux paints."""
import fcntl
import os
import pathlib
import select
import struct
import subprocess
import termios
import time

from commands import MOST_MEGABYTES, query_target
from measure import proc_value, report
from support.harness import ENVIRONMENT, PROGRAM, SCRATCH, run

COLUMNS, LINES = 120, 40
DOWN, RIGHT, END, ENTER, TAB, ESCAPE, BACKSPACE = "\x1b[B", "\x1b[C", "\x1b[F", "\r", "\t", "\x1b", "\x7f"
QUIET_S = 0.04


class Screen:
    """It waits for Enter, and then becomes tracedig."""

    def __init__(self, trace):
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", SCRATCH / f"bench-{time.monotonic_ns()}"]
        self.pty, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        settings = "set -g status off ; set -s escape-time 0 ; set -g automatic-rename off ; new-session".split()
        command = ["sh", "-c", 'read _; exec "$@"', "-", PROGRAM, trace.path]
        environment = ENVIRONMENT | {"TERM": "xterm-256color", "XDG_STATE_HOME": f"{self.tmux[-1]}-state"}
        self.client = subprocess.Popen([*self.tmux, *settings, *command], stdin=inner, stdout=inner, env=environment)
        os.close(inner)
        while select.select([self.pty], [], [], 0.5)[0]:
            os.read(self.pty, 1 << 16)
        self.pid = int(self.ask("display", "-p", "#{pane_pid}"))
        self.peak = 0

    def ask(self, *arguments):
        return subprocess.check_output([*self.tmux, *arguments], text=True)

    def is_asleep(self):
        tasks = list(pathlib.Path(f"/proc/{self.pid}/task").iterdir())
        return len(tasks) == 1 and (tasks[0] / "stat").read_text().rpartition(")")[2].split()[0] == "S"

    def press(self, key):
        """Returns the milliseconds to the finished paint."""
        began = painted = time.perf_counter()
        os.write(self.pty, key.encode())
        quiet_spells = 0
        while quiet_spells < 2:
            if select.select([self.pty], [], [], QUIET_S)[0]:
                os.read(self.pty, 1 << 16)
                painted, quiet_spells = time.perf_counter(), 0
            else:
                quiet_spells = quiet_spells + 1 if self.is_asleep() else 0
            self.peak = max(self.peak, proc_value(self.pid, "status", "RssAnon") * 1024 / 1e6)
        return (painted - began) * 1000

    def slowest(self, keys):
        return max(self.press(key) for key in keys)

    def most_bytes(self, keys):
        counts = [self.sent()]
        for key in keys:
            self.press(key)
            counts.append(self.sent())
        return max(after - before for before, after in zip(counts, counts[1:]))

    def choose(self, key, name):
        self.slowest([key, name])
        return self.press(ENTER)

    def sent(self):
        return proc_value(self.pid, "io", "wchar")

    def cpu_ns(self):
        return int(pathlib.Path(f"/proc/{self.pid}/schedstat").read_text().split()[0])

    def close(self):
        self.ask("kill-server")
        self.client.wait()
        os.close(self.pty)


def time_reopening(trace):
    times = []
    for _ in range(3):
        screen = Screen(trace)
        times.append(screen.press(ENTER))
        assert "WHAT HAPPENED" in screen.ask("capture-pane", "-p")
        screen.close()
    report("reopen to a painted screen", sorted(times)[1], "ms", at_most=30)


def time_timeline(screen, note=""):
    screen.press(TAB)
    report("key: move on the timeline" + note, screen.slowest([RIGHT] * 4 + [DOWN] * 4), "ms", at_most=16)
    report("key: zoom and pan" + note, screen.slowest("++LLH++LL--0"), "ms", at_most=16)
    sent = screen.most_bytes([RIGHT, RIGHT, DOWN])
    screen.press(TAB)
    return sent


def time_keys(trace):
    run("hangs", trace.path)
    time_reopening(trace)
    screen, target = Screen(trace), query_target(trace)
    screen.press(ENTER)
    sent = time_timeline(screen)
    report("key: open the table", screen.press("2"), "ms", at_most=target)
    report("key: expand down to rows", screen.slowest([RIGHT] * 2), "ms", at_most=16)
    report("key: move among rows", screen.slowest([DOWN] * 4), "ms", at_most=16)
    sent = max(sent, screen.most_bytes([DOWN] * 30))
    report("key: why, of a row", screen.press("w"), "ms", at_most=target)
    screen.press(BACKSPACE)
    report("key: regroup", screen.choose("t", "wait-stacks"), "ms", at_most=target)
    report("key: expand a stack", screen.slowest([RIGHT] * 6), "ms", at_most=16)
    report("key: sort", screen.choose(">", "count"), "ms", at_most=target)
    screen.press("\\")
    report("key: new regex filter", screen.press("process~[a-z]"), "ms", at_most=target)
    screen.press(ENTER)
    time_timeline(screen, ", filtered")
    report("key: open the stack tree", screen.press("3"), "ms", at_most=target)
    report("key: expand the stack tree", screen.slowest([RIGHT, RIGHT, "*"]), "ms", at_most=16)
    report("key: flame graph, and moving in it", screen.slowest(["5", DOWN, DOWN, RIGHT, ENTER]), "ms", at_most=50)
    report("key: functions, and their calls", screen.slowest(["6", ENTER, RIGHT]), "ms", at_most=50)
    report("key: fold a module", screen.press("m"), "ms", at_most=target)
    report("key: histogram", screen.press("7"), "ms", at_most=target)
    report("key: compare", screen.choose("C", "whole"), "ms", at_most=2 * target)
    report("bytes for a cursor move", sent, "B", at_most=400)

    before = screen.sent(), screen.cpu_ns()
    time.sleep(1)
    report("bytes in an idle second", screen.sent() - before[0], "B", at_most=0)
    report("CPU in an idle second", (screen.cpu_ns() - before[1]) / 1e6, "ms", at_most=0)
    report("memory of the interface", screen.peak, "MB", at_most=MOST_MEGABYTES)
    screen.close()
