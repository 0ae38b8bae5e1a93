"""Plain computations on what `perf script` prints, to check tracedig against."""
import collections
import re
import subprocess

LINE = re.compile(r"\s*(-?\d+)\s+(?:\[(\d+)\]\s+)?(\d+)\.(\d{9}):\s+(.*)")
SWITCH = re.compile(r"prev_pid=(\d+) .*prev_state=(\S+) ==> .*next_pid=(\d+)")
NO_NAMES = None, "@plt", "_init"  # perf stretches _init, which has no size, over the stubs after it
Event = collections.namedtuple("Event", "tid cpu time text stack")


def script(path, *options, fields="tid,time,event,trace"):
    command = ["perf", "script", "-f", "-i", path, "--ns", "-F", fields, *options]
    event = None
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, errors="replace"
    ) as perf:
        for line in perf.stdout:
            if line.startswith("\t"):
                event.stack.append(line.split(None, 1)[-1].strip())
            elif found := LINE.match(line):
                yield from [event] if event else []
                event = Event(int(found[1]), found[2] and int(found[2]), int(found[3] + found[4]), found[5], [])
    yield from [event] if event else []


def completed_switches(path):
    """(tid, out, ready, in, end, waker) for each time that a thread came back to a CPU and left it again."""
    out, woken, runs = {}, {}, {}
    for event in script(path, fields="tid,cpu,time,event,trace"):
        if found := re.match(r"sched:sched_waking: .* pid=(\d+) ", event.text):
            woken[int(found[1])] = (event.time, event.tid)
        elif found := SWITCH.search(event.text):
            old, state, new = int(found[1]), found[2], int(found[3])
            run = runs.pop(event.cpu, None)
            if run and run[0] == old:
                yield *run[:4], event.time, run[4]
            out[old] = event.time
            if state.startswith("R"):
                woken[old] = (event.time, None)
            ready, waker = woken.pop(new, (event.time, None))
            left = out.pop(new, None)
            if new and left:
                runs[event.cpu] = (new, left, max(ready, left), event.time, waker)


def runs_by_switch_records(path):
    """For each tid, its switch-ins and its time from each to the next switch-out or its exit."""
    totals, since = collections.defaultdict(lambda: [0, 0]), {}
    for event in script(path, "--show-switch-events", "--show-task-events", fields="tid,time"):
        if event.text.startswith("PERF_RECORD_SWITCH IN"):
            since[event.tid] = event.time
        elif event.text.startswith(("PERF_RECORD_SWITCH OUT", "PERF_RECORD_EXIT")) and event.tid in since:
            totals[event.tid][0] += 1
            totals[event.tid][1] += event.time - since.pop(event.tid)
    return {tid: tuple(total) for tid, total in totals.items()}


def stacks_by_perf(data, *options, event=""):
    """The frames of each sample as perf script names them, leaf first: a name or None, and a path.
    No call returns to a function's first byte, so such a caller, which perf names all the same, has None."""
    command = ["perf", "script", "-f", "-i", data, "--no-inline", "-F", "event,ip,sym,symoff,dso", *options]
    printed = subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)
    return [
        [
            (None if name == "[unknown]" or (depth and name.endswith("+0x0")) else name.rsplit("+0x", 1)[0], path)
            for depth, (name, path) in enumerate(re.findall(r"^\s+\w+ (.*) \((.*)\)$", entry, re.M))
        ]
        for entry in printed.rstrip("\n").split("\n\n")
        if entry.lstrip().startswith(event)
    ]


def disagreements(ours, theirs):
    """The frames that perf names otherwise, or alone. It takes stubs to lie in the order of their relocations,
    which objdump shows to be untrue where there are indirect functions, as in libc."""
    return [
        (frame, name)
        for stack, frames in zip(ours, theirs, strict=True)
        for frame, (name, path) in zip(stack, frames)
        if name not in NO_NAMES
        and not (name.endswith("@plt") and re.search(r"/lib[cm]\.so", path))
        and frame.split("!", 1)[1] != re.sub("@@?[A-Z].*", "", name)
    ]


def has_frames_of(stack, frames):
    """Whether all that perf names are in the stack, in order."""
    rest = iter(frame.split("!", 1)[-1] for frame in stack)
    return all(re.sub("@@?[A-Z].*", "", name) in rest for name, _ in frames if name not in NO_NAMES)
