"""The text's part of the benchmark: the start of what perf script prints for big1."""
import subprocess

import inputs
from commands import SUMMARY, forget
from measure import in_turns, peak_megabytes, report
from support.harness import PROGRAM, ask

TEXT_BYTES = 500_000_000


def time_text():
    path = inputs.FOLDER / "big1.txt"
    if not path.exists():
        with subprocess.Popen(["perf", "script", "-i", inputs.get("big1").path], stdout=subprocess.PIPE) as perf:
            text = perf.stdout.read(TEXT_BYTES)
            perf.kill()
        path.write_bytes(text[: text.rindex(b"\n\n") + 2])
    megabytes, summary = path.stat().st_size / 1e6, [PROGRAM, "query", path, *SUMMARY]
    print(f"\ntext: {megabytes:,.0f} MB", flush=True)
    (ours,) = in_turns(summary, before=forget)
    report("first open to a summary", megabytes / ours * 1000, "MB/s", f"{ours:,.0f} ms", at_least=300)
    forget()
    report("memory", peak_megabytes(summary), "MB", at_most=200)
    with path.open("rb") as lines:
        return ask("info", path)["events"] == sum(line[:1] not in b"\t\n" for line in lines)
