"""Small Windows traces whose every event is known."""
from .etl import QUEUE, READY, Etl
from .harness import MS

APP, LIBRARY = 0x400000, 0x10000000


def machine(**options):
    """app.exe (10) has the threads ui (11) and worker (12); scan.exe (20) has one, 21."""
    etl = Etl(**options)
    etl.image(0, 0, etl.kernel, r"\SystemRoot\ntoskrnl.exe")
    etl.image(0, 0, etl.kernel + 0x100000, r"\SystemRoot\netcard.sys")
    for pid, name, threads in (10, "app.exe", {11: "ui", 12: "worker"}), (20, "scan.exe", {21: ""}):
        etl.process(0, pid, name)
        etl.image(0, pid, APP, rf"\Device\HarddiskVolume1\{name}")
        for tid, thread in threads.items():
            etl.thread(0, pid, tid, thread)
    etl.image(0, 10, LIBRARY, r"\Device\HarddiskVolume1\parse.dll")
    etl.interval(0, 10 * MS)
    return etl


def stall(wakes=True, **options):
    """ui waits from 100 to 600 ms for worker, which runs in parse.dll; then a DPC that lands on scan.exe wakes it."""
    etl = machine(**options)
    ready = etl.ready if wakes else lambda *_, **__: None
    etl.switch(10 * MS, 0, 11)
    ready(99 * MS, 0, 12)
    etl.switch(100 * MS, 0, 0)
    etl.switch(100 * MS, 1, 12)
    for time in range(105 * MS, 600 * MS, 10 * MS):
        etl.sample(time, 1, 12, LIBRARY + 0x10)
        etl.stack(time, 1, 10, 12, [LIBRARY + 0x10, APP + (0x200 if time < 500 * MS else 0x300), APP + 0x100])
    ready(600 * MS, 1, 11)
    if wakes:
        etl.stack(600 * MS, 1, 10, 12, [etl.kernel + 0x20])
        etl.stack(600 * MS, 1, 10, 12, [APP + 0x400, APP + 0x100], at=600 * MS + 5000)
    etl.switch(600 * MS + 10_000, 1, 21, reason=QUEUE)
    woken = 602 * MS if wakes else 600 * MS
    etl.switch(woken, 0, 11)
    etl.stack(woken, 0, 10, 11, [etl.kernel + 0x10])
    etl.stack(woken, 0, 10, 11, [APP + 0x500, APP + 0x100])
    etl.ui_delay(610 * MS, 10, 11, 510)
    etl.switch(700 * MS, 0, 0)
    ready(800 * MS, 1, 11, dpc=True)
    etl.switch(801 * MS, 1, 11, state=READY)
    etl.switch(900 * MS, 1, 21)
    etl.switch(1000 * MS, 1, 0)
    return etl
