"""The table of all events: how their fields are decoded, and those fields as columns."""
import collections
import re
import struct
import subprocess
import unittest
import uuid

from support.etl import wide
from support.harness import FIXTURES, MS, ask, rows, run, save, unpacked
from support.stories import APP, busy_app, machine, stall
from test_perf import needs_perf

PROVIDER = "0badf00d-1234-5678-9abc-def012345678"
MANIFEST = f"""<?xml version="1.0" encoding="utf-8"?>
<instrumentationManifest><instrumentation><events>
<provider name="Shop" guid="{{{PROVIDER.upper()}}}">
  <events>
    <event value="1" task="Order" opcode="win:Start" template="T"/>
    <event value="2" task="Order" opcode="win:Stop"/>
  </events>
  <maps><valueMap name="Sizes"><map value="0x2" message="$(string.large)"/></valueMap></maps>
  <templates><template tid="T">
    <data name="Item" inType="win:UnicodeString"/>
    <data name="Size" inType="win:UInt32" map="Sizes"/>
    <data name="Count" inType="win:UInt16"/>
    <data name="Prices" inType="win:Int32" count="Count"/>
  </template></templates>
</provider></events></instrumentation>
<localization><resources><stringTable><string id="large" value="gro\u00df"/></stringTable></resources></localization>
</instrumentationManifest>
"""
ORDER = {"Item": "tea", "Size": "gro\u00df", "Count": 2, "Prices": "[5, -7]"}


def shop():
    etl = machine()
    etl.modern(2 * MS, PROVIDER, 1, wide("tea") + struct.pack("<IH2i", 2, 2, 5, -7), opcode=1, task=9)
    etl.modern(5 * MS, PROVIDER, 2, b"", opcode=2, task=9)
    return etl


def self_describing(etl, time, name, fields, payload, items=()):
    """`fields` has the bytes that give each one's type, by its name."""
    schema = (
        b"\0" + name.encode() + b"\0" + b"".join(key.encode() + b"\0" + bytes(kind) for key, kind in fields.items())
    )
    described = [(kind, struct.pack("<H", 2 + len(data)) + data) for kind, data in ((12, b"Logger\0"), (11, schema))]
    etl.modern(time, PROVIDER, 0, payload, items=[*described, *items])


def own_events(trace, columns, *options):
    return rows(trace, "events", columns, "--where", "provider!~Kernel", *options)


class Decoding(unittest.TestCase):
    def test_tracelogging(self):
        etl = machine()
        fields = {
            "text": [1],
            "small": [3],
            "real": [12],
            "yes": [13],
            "list": [0x46],
            "at": [0x98, 2],
            "x": [7],
            "y": [21],
        }
        payload = wide("\u00e9\x1b") + struct.pack("<bdI3HiQ", -3, 1.5, 1, 2, 8, 9, -1, 2**64 - 1)
        self_describing(etl, MS, "Sale", fields, payload, [(6, struct.pack("<2Q", 0, APP + 0x10))])
        trace = save(etl.bytes())
        expected = {
            "text": "\u00e9\x1b",
            "small": -3,
            "real": 1.5,
            "yes": True,
            "list": "[8, 9]",
            "at.x": -1,
            "at.y": 2**64 - 1,
        }
        self.assertEqual(
            own_events(trace, "provider,name,fields,stack"), [("Logger", "Sale", expected, ["app.exe!0x10"])]
        )
        self.assertIn("text=\u00e9\\x1b small=-3", run("query", trace, "events").stdout)

    def test_an_unknown_event_is_shown_as_bytes(self):
        etl = machine()
        etl.modern(MS, PROVIDER, 7, bytes(range(43)))
        self.assertEqual(
            own_events(save(etl.bytes()), "provider,name,fields"),
            [(PROVIDER, "EventID(7)", {"bytes": bytes(range(43)).hex()})],
        )

    def test_a_manifest_that_the_user_names_however_it_is_saved(self):
        trace = save(shop().bytes())
        self.assertEqual(own_events(trace, "name"), [("EventID(1)",), ("EventID(2)",)])
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            option = "--manifest", save(MANIFEST.replace("\n", "\r\n").encode(encoding))
            self.assertEqual(own_events(trace, "name,fields", *option), [("Order/Start", ORDER), ("Order/Stop", {})])
            self.assertEqual(rows(trace, "regions", "type,name,duration", *option), [("Shop", "Order", 3 * MS)])
        self.assertIn("line 2", run("info", trace, "--manifest", save(b"<a>\n</b>"), status=1).stderr)

    def test_a_manifest_that_is_logged_in_chunks_after_its_events(self):
        etl, xml = shop(), MANIFEST.encode()
        for index, chunk in enumerate((xml[:99], xml[99:])):
            etl.modern(9 * MS, PROVIDER, 65534, struct.pack("<4B2H", 1, 1, 0, 0x5B, 2, index) + chunk)
        self.assertEqual(own_events(save(etl.bytes()), "provider,fields")[0], ("Shop", ORDER))

    def test_a_description_that_a_merge_added(self):
        etl, texts = shop(), ["Shop", "Order", "Item", "Size"]
        at = {text: 112 + 2 * 24 + sum(len(wide(t)) for t in texts[:i]) for i, text in enumerate(texts)}
        info = struct.pack("<16s16xH18xI12xI28xII4x", uuid.UUID(PROVIDER).bytes_le, 1, at["Shop"], at["Order"], 2, 2)
        info += b"".join(
            struct.pack("<IIH6xHH4x", 0, at[name], kind, 1, 0) for name, kind in (("Item", 1), ("Size", 8))
        )
        etl.classic(MS, "bbccf6c1-6cd1-48c4-80ff-839482e37671", 32, info + b"".join(map(wide, texts)))
        self.assertEqual(
            own_events(save(etl.bytes()), "provider,name,fields.item,fields.size")[0], ("Shop", "Order", "tea", 2)
        )

    def test_listing_the_events_changes_no_other_table(self):
        for trace in (
            save(busy_app().bytes()),
            save(stall().bytes()),
            save(unpacked(FIXTURES / "calls/calls.perf.data.zst").read_bytes()),
        ):
            tables = [entry["name"] for entry in ask("tables", trace) if entry["rows"] and entry["name"] != "events"]
            before = [ask("query", trace, table) for table in tables]
            self.assertEqual(rows(trace, "events", "count"), [(ask("info", trace)["events"],)])
            self.assertEqual([ask("query", trace, table) for table in tables], before)

    @needs_perf
    def test_tracepoints_against_perf(self):
        trace = unpacked(FIXTURES / "calls/calls.perf.data.zst")
        script = subprocess.run(
            ["perf", "script", "-f", "-i", trace, "-F", "event,trace", "-G"], capture_output=True, text=True
        ).stdout
        counts = collections.Counter(re.findall(r"^ *(\w+):(\w+):", script, re.M))
        ours = rows(trace, "events", "count", "--group", "provider,name", "--where", "provider!=perf")
        self.assertEqual({(provider, name): count for provider, name, count in ours}, counts)
        switches = re.findall(r"prev_comm=(.*) prev_pid=(\d+) .* next_prio=(\d+)", script)
        self.assertGreater(len(switches), 50)
        self.assertEqual(
            rows(trace, "events", "fields.prev_comm,fields.prev_pid,fields.next_prio", "--where", "name=sched_switch"),
            [(name, int(pid), int(priority)) for name, pid, priority in switches],
        )
        self.assertEqual(rows(trace, "syscalls", "count"), [(counts["raw_syscalls", "sys_enter"],)])


class Columns(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        etl = machine()
        for i, (kind, size, ms) in enumerate((("a", 9, 0.5), ("b", 10, 2.25), ("a", 200, 10.0))):
            self_describing(
                etl,
                i * MS,
                "Read",
                {"kind": [2], "length": [8], "took ms": [12]},
                kind.encode() + struct.pack("<xId", size, ms),
            )
        self_describing(etl, 5 * MS, "Fail", {"length": [2]}, b"unknown\0")
        cls.trace = save(etl.bytes())

    def test_grouping_and_totals(self):
        self.assertEqual(
            own_events(self.trace, "count,sum:fields.length,max:fields.took_ms", "--group", "fields.kind"),
            [("a", 2, 209, 10.0), ("b", 1, 10, 2.25), (None, 1, None, None)],
        )
        self.assertEqual(own_events(self.trace, "distinct:fields.length,min:fields.length"), [(4, 9)])

    def test_numbers_sort_as_numbers_among_text(self):
        self.assertEqual(
            own_events(self.trace, "fields.length", "--sort", "-fields.length"), [("unknown",), (200,), (10,), (9,)]
        )

    def test_filters(self):
        cases = {
            "fields.length>9": [1, 2], "fields.length<=9.5": [0], "fields.length=0xa": [1], "fields.length=unknown": [5],
            "fields.took_ms>=2.25": [1, 2], "fields.kind!=a": [1, 5], "fields.kind=null": [5], "fields~length=200": [2], "unkn": [5],
        }  # fmt: skip
        for clause, times in cases.items():
            with self.subTest(clause):
                self.assertEqual(own_events(self.trace, "time", "--where", clause), [(ms * MS,) for ms in times])

    def test_mistakes(self):
        for option, words in (
            ("--columns=fields.nope", "has a field nope"),
            ("--group=fields", "one field"),
            ("--where=fields=1", "with ~"),
        ):
            self.assertIn(words, run("query", self.trace, "events", option, status=2).stderr)
