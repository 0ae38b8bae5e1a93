"""Real traces, against the values that other tools give for them."""
import collections
import json
import re
import unittest

from scorecard import corpus, score_hang, score_inference
from support.harness import CORPUS, MS, Recording, ask, needs_corpus, rows
from support.terminal import Terminal
from test_perf import check_switches, needs_perf

PPT = CORPUS / "etl/slow-ppt.zip"
FACTS = {
    "slow-ppt": "slow-ppt.zip", "net.4.5.2.x64": "net.4.5.2.x64.etl.zip", "perfview2016-win7": "perfview2016-win7.etl.zip",
    "filtrace-cswitch-stackkeys": "filtrace-cswitch-stackkeys.etl", "ShutdownPerfDiagLogger": "ShutdownPerfDiagLogger.etl",
}  # fmt: skip


def facts_of(name):
    return json.loads((CORPUS / f"etl/oracle/{name}.facts.json").read_text())


def baseline(name):
    for line in (CORPUS / f"etl/oracle/{name}.baseline.txt").read_text(errors="replace").splitlines():
        if head := re.match(r"EVENT ([\d,.]+): (.*?) (PID=.*)", line):
            fields = dict(re.findall(r"(\w+)=(.*?); ", head[3] + " "))
            yield fields | {"time": float(head[1].replace(",", "")) * MS, "name": head[2]}


def agrees(ours, printed):
    if isinstance(ours, int) and not isinstance(ours, bool):
        return ours % 2**64 == int(printed.replace(",", ""), 0) % 2**64
    ours = "" if ours is None else str(ours)
    if ours.startswith("\\Device") and printed[1:2] == ":":  # the baselines give drive letters
        ours = printed[:2] + ours[ours.index("\\", 8) :]
    ours = ours.replace("\\Device\\Mup", "\\")  # and the names of shares
    return ours.startswith(printed[:-3]) if printed.endswith("...") else ours == printed


def values_at(value, path):
    if not path:
        return [value]
    step, rest = path[0], path[1:]
    if step == "*":
        return [found for item in value for found in values_at(item, rest)]
    return values_at(len(value) if step == "#" else value[int(step) if step.isdigit() else step], rest)


def holds(value, operator, expected):
    if operator == "near":
        return abs(value - expected) <= max(expected / 100, MS / 5)
    return value == expected if operator == "==" else bool(re.search(expected, json.dumps(value))) == (operator == "~")


@needs_corpus
class Windows(unittest.TestCase):
    def test_counts(self):
        for name, file in FACTS.items():
            with self.subTest(name):
                facts, trace = facts_of(name), CORPUS / "etl" / file
                self.assertEqual(ask("info", trace)["events"], facts["total_events"])
                per_process = {
                    int(re.findall(r"-?\d+", key)[-1]): n for key, n in facts["samples"]["per_process"].items()
                }
                self.assertEqual(dict(rows(trace, "samples", "count", "--group", "pid")), per_process)
                self.assertEqual(
                    rows(trace, "switches", "count", "--where", "switch_in>=0"),
                    [(facts["scheduling"]["context_switches"],)],
                )
                named = rows(trace, "processes", "pid,process", "--where", "process!=null")
                self.assertEqual(sorted(named), sorted((p["pid"], p["name"]) for p in facts["processes"]))
                self.assertEqual(
                    dict(rows(trace, "disk", "count", "--group", "type")),
                    {k: v["count"] for k, v in facts["disk_io"]["total"].items()},
                )
                self.assertEqual(rows(trace, "faults", "count"), [(facts["hard_faults"]["total"]["count"],)])
                self.assertEqual(rows(trace, "interrupts", "count"), [(facts["dpc"]["count"] + facts["isr"]["count"],)])

    def test_event_counts(self):
        for name, file in FACTS.items():
            with self.subTest(name):
                ours = dict(
                    rows(
                        CORPUS / "etl" / file,
                        "events",
                        "count",
                        "--group",
                        "name",
                        "--where",
                        "provider=Windows Kernel",
                    )
                )
                for event, count in facts_of(name)["kernel_events"].items():
                    if "Opcode" not in event:
                        self.assertEqual(
                            ours.get("EventTrace/Header" if event == "EventTrace" else event), count, event
                        )

    def test_against_microsofts_baselines(self):
        """They list some events of each kind in full. Times are milliseconds, and long text is cut."""
        checks = {
            r"DiskIO/(Read|Write) ": ("disk", "end,size,offset,path", "TransferSize ByteOffset FileName"),
            r"Memory/HardFault ": ("faults", "end,size,address,path", "ByteCount VirtualAddress FileName"),
            r"(Tcp|Udp)Ip/(Send|Recv)": ("net", "time,pid,size", "PID size"),
            r"SystemConfig/Services ": ("services", "end,name,description", "ServiceName DisplayName"),
            r"SystemConfig/PnP ": ("pnp", "end,path,name", "DeviceID DeviceDescription"),
        }
        for name in "net.4.5.2.x64", "perfview2016-win7":
            for pattern, (table, columns, keys) in checks.items():
                ours = rows(CORPUS / "etl" / FACTS[name], table, columns)
                listed = [
                    event for event in baseline(name) if re.match("Windows Kernel/" + pattern, event["name"] + " ")
                ]
                self.assertTrue(listed, pattern)
                for event in listed:
                    with self.subTest(name, event=event):
                        near = [row[1:] for row in ours if abs(row[0] - event["time"]) < 1000]
                        self.assertTrue(any(all(map(agrees, row, map(event.get, keys.split()))) for row in near), near)

    def test_fields_against_microsofts_baselines(self):
        for name, provider in (
            ("primitive-types", "solar_system"),
            ("net.4.5.2.x64", "PerfView"),
            ("net.4.5.2.x64", "Microsoft-Windows-Kernel-File"),
        ):
            ours = rows(CORPUS / f"etl/{name}.etl.zip", "events", "time,fields", "--where", f"provider={provider}")
            listed = [
                event
                for event in baseline(name)
                if event["name"].startswith(provider + "/") and "Manifest" not in event["name"]
            ]
            self.assertTrue(listed)
            for event in listed:
                fields = min(ours, key=lambda row: abs(row[0] - event["time"]))[1]
                self.assertTrue(not fields or fields.keys() & event.keys())
                for key, value in fields.items():
                    if key in event and not re.search(
                        "time|char|keywords|stacks|Create|Share", key, re.I
                    ):  # printed in other forms
                        self.assertTrue(agrees(value, event[key]), (key, value, event[key]))

    def test_what_powerpoints_user_did(self):
        facts = facts_of("slow-ppt")
        for table, columns, expected in (
            ("marks", "start,name", [(m["t_s"], m["text"].strip()) for m in facts["marks"]]),
            ("focus", "start,pid", [(f["t_s"], int(re.findall(r"\d+", f["new"])[-1])) for f in facts["focus_changes"]]),
            ("ui_delays", "start,value", [(d["start_s"], d["oldest_input_ms"]) for d in facts["ui_delays"]]),
        ):
            ours = rows(PPT, table, columns, "--where", "start>0")
            self.assertEqual([value for _, value in ours], [value for _, value in expected])
            self.assertLess(max(abs(a / 1e9 - b) for (a, _), (b, _) in zip(ours, expected)), 1e-6)
        for module, count, ns in rows(
            PPT, "interrupts", "count,sum:duration", "--group", "module", "--where", "type=isr"
        ):
            self.assertEqual(count, facts["isr"]["per_module"][module]["count"])
            self.assertAlmostEqual(ns / MS, facts["isr"]["per_module"][module]["total_ms"], delta=0.01)

    def test_self_describing_events_and_a_session_in_four_files(self):
        ours = rows(
            CORPUS / "etl/TraceLoggingTester.7z",
            "events",
            "fields.input,fields.i16",
            "--where",
            "provider=CSharpTraceLoggingEventSource",
        )
        self.assertEqual((len(ours), ours[0][0], ours[2][1]), (70, "Hello, ETW!", -32768))
        names = {name for name, _ in rows(CORPUS / "etl/diaghub.zip", "events", "count", "--group", "name")}
        self.assertLessEqual({"ImageID/Info", "Image/DCStop"}, names)
        self.assertEqual(
            rows(CORPUS / "etl/diaghub.zip", "events", "count", "--where", "name=EventTrace/Header"), [(4,)]
        )

    def test_keys_go_from_the_key_press_to_the_file(self):
        screen = Terminal(self, CORPUS / "etl/made/network-path-hang.etl")
        screen.expect("Marks")
        screen.press("Tab", "Down", "Down", *"]]]]").expect("6.500 s UIforETW.exe tid 3304 key F8")
        screen.press("w").expect("devenv.exe 10364 stalled")
        screen.press("BSpace", "Up", "Enter").expect("6.500..11.969 (5,469.0 ms)")
        screen.press("w").expect("stalled 5,469.0 ms", "woken by System 5880", "BAD_NETWORK_PATH")
        screen.press("r").expect("6.542..11.883 (5,341.0 ms)", "devenv.exe 10364 > System 5880")
        screen.press("t").type("files").press("Enter", "Escape", "d").expect(
            "sharedstuff.lib#127", "status BAD_NETWORK_PATH"
        )

    def test_cpu_times_and_waits(self):
        """The expected values leave out what is open at either end of the trace."""
        scheduling, whole = facts_of("slow-ppt")["scheduling"], collections.defaultdict(lambda: [0, 0, 0])
        last_runs = dict(rows(PPT, "switches", "max:switch_in", "--group", "cpu"))
        for tid, cpu, out, back, run, wait, ready in rows(
            PPT, "switches", "tid,cpu,wait_start,switch_in,run,wait,ready", "--where", "switch_in>=0"
        ):
            for i, ns in enumerate((run * (back != last_runs[cpu]), out and wait, out and ready)):
                whole[tid][i] += (ns or 0) / MS
        for thread in scheduling["threads"]:
            for ours, key in zip(whole[thread["tid"]], ("cpu_ms", "wait_ms", "ready_ms")):
                if thread["tid"]:
                    self.assertAlmostEqual(ours, thread[key], delta=0.002, msg=thread)

    def test_modules_on_the_stacks(self):
        for name in "slow-ppt", "net.4.5.2.x64", "perfview2016-win7":
            process, modules = next(iter(facts_of(name)["samples"]["modules"].items()))
            stacks = rows(
                CORPUS / "etl" / FACTS[name],
                "samples",
                "module,stack",
                "--where",
                "pid=" + re.findall(r"\d+", process)[-1],
            )
            # The reference does not know the methods of .NET.
            managed = {m["module"] for m in ask("symbols", CORPUS / "etl" / FACTS[name]) if m["source"] == "the trace"}
            stacks = [
                (leaf, ["[unknown]!" if f.split("!")[0] in managed and "!0x" not in f else f for f in stack])
                for leaf, stack in stacks
            ]
            stacks = [(None if stack[0] == "[unknown]!" else leaf, stack) for leaf, stack in stacks]
            for module, count in modules["exclusive"].items():
                self.assertEqual(sum((leaf or "?") == module for leaf, _ in stacks), count, (name, module))
            # Where a user half went missing, the reference lends a later sample's; tracedig keeps the kernel's half alone.
            halves = sum(all(re.match(r"(?i)(ntoskrnl.exe|hal.dll|.*\.sys)!", f) for f in stack) for _, stack in stacks)
            for module, count in modules["inclusive"].items():
                ours = sum(
                    any(frame.startswith(module.replace("?", "[unknown]") + "!") for frame in stack)
                    for _, stack in stacks
                )
                self.assertLessEqual(ours, count * 1.005, (name, module))
                self.assertGreaterEqual(ours + halves, count * 0.995, (name, module))

    def test_made_cases(self):
        for case in json.loads((CORPUS / "etl/made/cases.json").read_text()):
            answer = ask(*(word.format(trace=CORPUS / f"etl/made/{case['case']}.etl") for word in case["args"]))
            for path, operator, expected in case["expect"]:
                with self.subTest(case["case"], args=case["args"], path=path):
                    found = values_at(answer, path.split("."))
                    self.assertTrue(any(holds(value, operator, expected) for value in found), found)

    def test_old_32_bit_records(self):
        for version in range(3):
            self.assertIn(
                (0x01160000, 0x19E000),
                rows(
                    CORPUS / f"etl/sawbuck/image_data_32_v{version}.etl",
                    "images",
                    "base,size",
                    "--where",
                    "module=test_program.exe",
                ),
            )
        self.assertEqual(
            rows(CORPUS / "etl/sawbuck/process_data_32_v3.etl", "processes", "parent_pid", "--where", "pid=264"), [(4,)]
        )

    def test_a_network_path_is_named_with_its_status(self):
        self.assertRegex(
            ask("why", CORPUS / "etl/made/network-path-hang.etl")["summary"],
            r"sharedstuff\.lib#127.*\(create, 5,342\.0 ms, BAD_NETWORK_PATH\)",
        )

    def test_keys_reach_powerpoints_wait_and_its_cause(self):
        screen = Terminal(self, PPT)
        screen.expect("4.851 1,304.", "3.502", "POWERPNT.EXE 5984", "GdiPlus.dll")
        screen.press("2", "Right", "Down", "Right").expect("> 4.850764 UserRequest 5.2 ms 1,303.5 ms")
        screen.press("Enter").expect("4.851..6.154 (1,303.5 ms)", "POWERPNT.EXE 3308 (inferred)")
        screen.press("r", "3", "/").type("gdiplus").expect("only POWERPNT.EXE 3308", "GdiPlus.dll!0x")

    def test_r_walks_six_hops(self):
        screen = Terminal(self, CORPUS / "etl/made/six-hops.etl", size=(160, 40))
        screen.press("2", "\\").type("tid=3004 wait>600ms wait<700ms").press("Enter", "*")
        screen.press(*"rrrrrr").expect("6028 600.0 ms running symbols.dll")


@needs_corpus
class Linux(unittest.TestCase):
    def test_the_nine_scenarios(self):
        for recording in corpus():
            with self.subTest(recording.name):
                score = score_hang(recording)
                self.assertEqual((score.rank, score.explained), (1, True), score)

    def test_inferred_readiers(self):
        right, wrong, waits = score_inference(corpus())
        self.assertGreater(right, 9 * wrong)
        self.assertGreater(right, waits / 2)

    def test_expected_values(self):
        for recording in corpus():
            with self.subTest(recording.name):
                expected = json.loads((CORPUS / f"linux/{recording.name}.expected.json").read_text())
                self.assertEqual(ask("info", recording.path)["events"], expected["report_stats"]["SAMPLE"])
                for event, count in rows(recording.path, "samples", "count", "--group", "event"):
                    self.assertEqual(count, expected["script_samples"][event])
                states = rows(
                    recording.path,
                    "switches",
                    "sum:run,sum:ready,sum:wait",
                    "--range",
                    recording.hang,
                    "--where",
                    f"tid={recording.victim}",
                )
                self.assertEqual(
                    states,
                    [tuple(expected["script_victim_in_hang"][key] for key in ("running_ns", "ready_ns", "blocked_ns"))],
                )

    @needs_perf
    def test_switches_against_perf(self):
        for name in "chain", "affinity", "filecopy":
            with self.subTest(name):
                check_switches(self, Recording(CORPUS / "linux", name))

    def test_other_peoples_recordings(self):
        counts = {
            "armv7-3.4": 3893,
            "callgraph-3.8": 1768,
            "group_desc-4.14": 13,
            "hw_and_sw-3.4": 4941,
            "i686-3.4": 703,
            "intel_pt-4.14": 15,
        }
        for name, count in counts.items():
            self.assertEqual(rows(CORPUS / f"perf/quipper-{name}.data", "samples", "count"), [(count,)], name)
        self.assertEqual(
            rows(CORPUS / "perf/linuxtracepoints-sched.data", "switches", "count", "--where", "switch_in>=0"), [(285,)]
        )

    def test_keys_show_that_the_disk_holds_up_the_copy(self):
        copy = Recording(CORPUS / "linux", "filecopy")
        screen = Terminal(self, copy.path, *copy.symbols)
        screen.expect("app/ui")
        screen.press("v", "Tab", "p").type("app").press("Enter", "Down", "p").type("app").press("Enter")
        screen.expect("CPU: app 41%", ">Disk: app 56%")
        screen.press("Enter").expect("[2 Table: disk-use]", "only app", "write")
        screen.press("Tab", "d").expect(">Disk offset: app", "bottom")

    def test_r_walks_the_chain(self):
        chain = Recording(CORPUS / "linux", "chain")
        screen = Terminal(self, chain.path, *chain.symbols)
        screen.press("Enter", *"rrrrrr").expect(
            " > ".join(link["name"] for link in chain.truth["chain"]), "back_off_before_retry", "hrtimer_wakeup"
        )
        screen.press("r").expect("woken by a timer's interrupt.")
