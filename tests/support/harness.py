"""Runs the real binary in a home of its own, and finds the traces that tests read."""
import atexit
import functools
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

TOP = pathlib.Path(__file__).resolve().parents[2]
FIXTURES = TOP / "tests/fixtures"
CORPUS = TOP.parent / "shared/corpus"
PROGRAM = os.path.abspath(os.environ.get("TRACEDIG", TOP / "build/tracedig"))
MS = 1_000_000

SCRATCH = pathlib.Path(tempfile.mkdtemp(prefix="tracedig-test-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": str(SCRATCH),
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "ASAN_OPTIONS": "exitcode=99",
    "TSAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "halt_on_error=1:exitcode=99:print_stacktrace=1",
}

needs_corpus = unittest.skipUnless(CORPUS.is_dir(), "../shared/corpus is absent")


def run(*arguments, status=0, env=None):
    """The finished process. It must exit with `status`, or with one of several."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, env=ENVIRONMENT | (env or {}), capture_output=True, text=True, timeout=120)
    if done.returncode not in (status if isinstance(status, tuple) else (status,)):
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return done


def ask(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def rows(trace, table, columns, *options):
    """The rows of a query, as tuples: the groups, then the columns."""
    return [tuple(row.values()) for row in ask("query", trace, table, "--columns", columns, *options)]


def save(data, suffix=""):
    handle, path = tempfile.mkstemp(dir=SCRATCH, suffix=suffix)
    with os.fdopen(handle, "wb") as file:
        file.write(data)
    return pathlib.Path(path)


@functools.cache
def unpacked(path):
    return save(subprocess.check_output(["zstd", "-dc", path]))


@functools.cache
def symbol_options(folder):
    if not (folder / "symfs.tar.zst").exists():
        return ("--symfs", folder / "symfs", "--kallsyms", folder / "kallsyms")
    symfs = tempfile.mkdtemp(dir=SCRATCH)
    subprocess.check_call(["tar", "-xf", unpacked(folder / "symfs.tar.zst"), "-C", symfs])
    return ("--symfs", symfs, "--kallsyms", unpacked(folder / "kallsyms.zst"))


class Recording:
    """A recording from the guest, with what its program measured."""

    def __init__(self, folder, name):
        self.name = name
        self.path = folder / f"{name}.perf.data.zst"
        self.symbols = symbol_options(folder)
        self.truth = json.loads((folder / f"{name}.truth.json").read_text())
        self.victim = self.truth["victim"]["tid"]
        self.hang = "@{start_ns}ns..@{end_ns}ns".format(**self.truth["hang"])

    def ask(self, command, *arguments):
        return ask(command, self.path, *arguments, *self.symbols)


def fixture(name):
    return Recording(FIXTURES / "hangs", name)
