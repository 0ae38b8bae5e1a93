"""The names' part of the benchmark: unwinding a large recording, and reading a large PDB."""
import subprocess

from commands import forget
from inputs import FOLDER, compiled
from measure import in_turns, peak_megabytes, report, report_race
from support import reference
from support.harness import PROGRAM, rows
from support.programs import Dll, functions

DUMP_JOBS, PDB_FUNCTIONS = 6000, 200_000


def time_unwinding():
    path = FOLDER / "dwarf.trace"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        program = compiled("build", "-O2", "-g", name="build-without-frame-pointers")
        options = ["-N", "-m", "128M", "--call-graph", "dwarf", "-F", "10000", "-e", "cpu-clock"]
        subprocess.check_call(["perf", "record", "-o", FOLDER / "draft", *options, "--", program, str(DUMP_JOBS)])
        (FOLDER / "draft").rename(path)
    print(f"\ndwarf: {path.stat().st_size / 1e6:,.0f} MB", flush=True)
    tree = [PROGRAM, "stacks", path, "samples"]
    ours, peer = in_turns(tree, ["perf", "report", "--stdio", "--no-inline", "-f", "-i", path], before=forget)
    report_race("first open to a named tree", ours, peer, "perf report --stdio --no-inline", 5)
    forget()
    report("memory", peak_megabytes(tree), "MB", at_most=200)
    report("the tree again, its first 50 lines", *in_turns([*tree, "--limit", "50"]), "ms", at_most=300)

    stacks = [stack for stack, in rows(path, "samples", "stack", "--no-inline")]
    theirs = reference.stacks_by_perf(path)
    wrong = sum(not reference.has_frames_of(stack, frames) for stack, frames in zip(stacks, theirs, strict=True))
    print(f"  {wrong} of {len(stacks):,} stacks lack a frame that perf script names")
    return not wrong


def time_pdb():
    path = FOLDER / "sample.pdb"
    if not path.exists():
        body = "".join(f"int method_{i}(int x) {{ return x * {i}; }}\n" for i in range(PDB_FUNCTIONS))
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Dll(f"namespace app {{ {body} }}", "-g", "-gcodeview").pdb.read_bytes())
    dll = Dll.of(path)
    sampled = dll.procedures()[::10]
    trace, found = dll.trace(*(span[-1] for _, span in sampled)), ("--symbol-path", FOLDER)
    print(f"\npdb: {path.stat().st_size / 1e6:,.0f} MB, {PDB_FUNCTIONS:,} functions, a tenth of them sampled")
    ours, peer = in_turns(
        [PROGRAM, "symbols", trace, *found], ["llvm-pdbutil", "dump", "-symbols", path], before=forget
    )
    report("first open to its names", ours, "ms", f"llvm-pdbutil dump -symbols {peer:,.0f} ms", at_most=300)
    return functions(trace, *found) == [name for name, _ in sampled]


PARTS = {"dwarf": time_unwinding, "pdb": time_pdb}
