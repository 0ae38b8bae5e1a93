"""The commands: their answers, their formats and their messages."""
import csv
import io
import random
import unittest

from support.harness import MS, ask, rows, run, save
from support.stories import machine, stall

TRACE = save(stall().bytes())


class Query(unittest.TestCase):
    def tids(self, *clauses):
        return sorted(
            row[0]
            for row in rows(TRACE, "switches", "count", "--group", "tid", *(w for c in clauses for w in ("--where", c)))
        )

    def test_filters(self):
        cases = {
            ("process~^app",): [11, 12], ("process!~exe",): [0], ("thread=ui",): [11], ("thread=null", "pid!=0"): [21],
            ("wait>=500ms", "run>0", "pid=10"): [11], ("wait > 0.5", "pid=10"): [], ("TID<12",): [0, 11], ("tid~^1",): [11, 12],
            ("readier_stack~!0x400",): [11], ("^worker$",): [11, 12], ("process~APP",): [],
        }  # fmt: skip
        for clauses, expected in cases.items():
            with self.subTest(clauses):
                self.assertEqual(self.tids(*clauses), expected)

    def test_every_form_of_a_range_clips_alike(self):
        for text in "0.2..0.3", "200ms..300000us", "@1700000000.2..@1700000000.3", "22:13:20.2..22:13:20.3":
            with self.subTest(text):
                self.assertEqual(
                    rows(TRACE, "switches", "wait_start,wait,full_wait", "--where", "tid=11", "--range", text),
                    [(100 * MS, 100 * MS, 500 * MS)],
                )
        self.assertIn("*100.0 ms", run("query", TRACE, "switches", "--range", "0.2..0.3").stdout)
        self.assertEqual(rows(TRACE, "samples", "count", "--range", "..0.2"), [(10,)])

    def test_totals_match_a_plain_computation_at_any_thread_count(self):
        generator, etl, runs, time = random.Random(1), machine(), {11: [], 12: [], 21: []}, 0
        for i in range(12_000):
            tid, length = (11, 12, 21)[i % 3], generator.randrange(1, 500) * 100
            etl.switch(time, 0, tid)
            runs[tid].append(length)
            time += length
        etl.switch(time, 0, 0)
        trace, totals = (
            save(etl.bytes()),
            "count,sum:run,min:run,max:run,avg:run,distinct:run,p50:run,p99:run,share:run",
        )
        for threads in "1", "5":
            for row in ask(
                "query",
                trace,
                "switches",
                "--group",
                "tid",
                "--columns",
                totals,
                "--where",
                "run>0",
                env={"TRACEDIG_THREADS": threads},
            ):
                values = sorted(runs[row["tid"]])
                expected = [
                    4000,
                    sum(values),
                    values[0],
                    values[-1],
                    int(sum(values) / 4000 + 0.5),
                    len(set(values)),
                    values[1999],
                    values[3959],
                ]
                self.assertEqual(list(row.values())[1:-1], expected)
                self.assertAlmostEqual(row["share:run"], 100 * sum(values) / time, places=4)
        self.assertEqual(
            [r[0] for r in rows(trace, "switches", "run", "--where", "tid=12", "--sort", "-run")],
            [*sorted(runs[12], reverse=True), None],
        )

    def test_groups_come_largest_first_and_totals_of_nothing_are_one_row(self):
        self.assertEqual(
            rows(TRACE, "switches", "sum:run", "--group", "tid", "--where", "pid!=0", "--limit", "2"),
            [(12, 500_010_000), (21, 300_990_000)],
        )
        self.assertEqual(rows(TRACE, "switches", "count,sum:run", "--where", "tid=5"), [(0, None)])

    def test_every_listed_table_column_and_preset_can_be_queried(self):
        listed = ask("tables", TRACE)
        self.assertTrue(all(entry["meaning"] for entry in listed))
        for entry in listed:
            if entry["kind"] in ("table", "preset"):
                found = ask("query", TRACE, entry["name"])
                if entry["kind"] == "table" and found:
                    self.assertEqual(
                        list(found[0]),
                        [e["name"] for e in listed if e["kind"] == "column" and e["table"] == entry["name"]],
                    )
                self.assertIn(entry["rows"], (None, len(found)))


class Stacks(unittest.TestCase):
    def tree(self, *options):
        return [
            (r["depth"], r["frame"], r["total"] // MS, r["self"] // MS)
            for r in ask("stacks", TRACE, "samples", *options)
        ]

    def test_callees_callers_and_focus(self):
        self.assertEqual(
            self.tree(),
            [
                (0, "app.exe!0x100", 500, 0),
                (1, "app.exe!0x200", 400, 0),
                (2, "parse.dll!0x10", 400, 400),
                (1, "app.exe!0x300", 100, 0),
                (2, "parse.dll!0x10", 100, 100),
            ],
        )
        self.assertEqual(self.tree("--invert")[:2], [(0, "parse.dll!0x10", 500, 500), (1, "app.exe!0x200", 400, 0)])
        self.assertEqual(self.tree("--focus", "0x300"), [(0, "app.exe!0x300", 100, 0), (1, "parse.dll!0x10", 100, 100)])

    def test_folded_readier_stacks(self):
        done = run(
            "stacks", TRACE, "switches", "--stack", "readier_stack", "--where", "readier_tid=12", "--format", "folded"
        )
        self.assertEqual(done.stdout, "app.exe!0x100;app.exe!0x400;ntoskrnl.exe!0x20 500000000\n")


class Timeline(unittest.TestCase):
    def test_bins_agree_with_range_queries_with_and_without_a_filter(self):
        for options in (), ("--where", "pid=10"):
            for cell in ask("timeline", TRACE, "cpu", "cpus", "processes", "threads", "--bins", "3", *options):
                which = next((f"{key}={cell[key]}" for key in ("tid", "pid", "cpu") if cell[key] is not None), "pid!=0")
                span = f"{cell['start']}ns..{cell['end']}ns"
                run_ns, wait_ns = rows(
                    TRACE,
                    "switches",
                    "sum:run,sum:wait",
                    "--range",
                    span,
                    "--where",
                    which,
                    "--where",
                    "pid!=0",
                    *options,
                )[0]
                self.assertEqual(cell["run"], run_ns or 0)
                self.assertIn(cell["wait"], (None, wait_ns or 0))

    def test_text(self):
        self.assertIn(
            "app.exe/worker 12         50.0% .#####_...\n",
            run("timeline", TRACE, "threads", "--bins", "10", "--ascii").stdout,
        )


class Text(unittest.TestCase):
    def test_names_stay_text(self):
        name, etl = '=cmd|"a, b" [c]\x1b[31m\u202e\n界', machine()
        etl.thread(0, 10, 13, name)
        etl.process(0, 30, "bad\xff.exe")
        trace = save(etl.bytes(MS))
        self.assertEqual(rows(trace, "threads", "thread", "--where", "tid=13"), [(name,)])
        self.assertEqual(rows(trace, "processes", "process", "--where", "process~^bad"), [("bad\ufffd.exe",)])
        spelled = '=cmd|"a, b" [c]\\x1b[31m\\u202e\\x0a界'
        self.assertIn(spelled, run("query", trace, "threads").stdout)
        table = run("query", trace, "threads", "--columns", "thread,tid", "--format", "csv").stdout
        self.assertIn(["'" + spelled, "13"], list(csv.reader(io.StringIO(table))))


class Usage(unittest.TestCase):
    def test_mistakes_are_named(self):
        cases = {
            "query T nothing": "no table nothing", "query T samples --where wait>1": "samples has no column wait",
            "query T switches --where thread~(": "missing closing parenthesis", "query T switches --where wiat>1": "no table has a column wiat",
            "query T switches --where wait>soon": "needs a time", "query T switches --group tid --columns run": "take a total",
            "query T switches --columns sum:thread": "no such total", "query T switches --range 2..1": "must end after",
            "query T switches --limit x": "whole number", "query T": "usage", "info T --format svg": "choose text",
            "info T --invert": "not an option of info", "info T --nope": "unknown option", "stacks T threads": "no stacks",
            "timeline T tape": "no graph", "why T --thread nobody": "no thread fits", "info T --symfs /no/such": "no such folder",
        }  # fmt: skip
        for line, message in cases.items():
            with self.subTest(line):
                done = run(*(TRACE if word == "T" else word for word in line.split()), status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")
