"""The timeline's graphs, as a command and in the interface."""
import unittest

from support.harness import MS, ask, run, save
from support.stories import busy_app, stall
from support.terminal import Terminal

BUSY, STALL = save(busy_app().bytes()), save(stall().bytes())


def lanes(trace, graph, *options, bins=10):
    found = {}
    for row in ask("timeline", trace, graph, "--bins", bins, *options):
        found.setdefault(row["lane"], []).append(row["value"])
    return found


def drawn(trace, graph, *options):
    lines = run("timeline", trace, graph, "--ascii", *options).stdout.splitlines()
    return [(line[:24].strip(), line[32:]) for line in lines[:-1]]


class Values(unittest.TestCase):
    def test_disk_utilisation_is_service_time(self):
        busy = [0] * 6 + [10 * MS, 4 * MS, 2 * MS, 0]
        self.assertEqual(lanes(BUSY, "disk"), {None: busy})
        self.assertEqual(lanes(BUSY, "disk-processes"), {None: busy, "app.exe 10": busy})
        self.assertEqual(lanes(BUSY, "disk-counts", bins=2), {None: [0, 3], "read": [0, 3]})

    def test_cpu_three_ways(self):
        self.assertEqual(lanes(STALL, "cpu-precise", "--range", "0.2..0.4", bins=2), {None: [100 * MS] * 2})
        self.assertEqual(lanes(STALL, "cpu-sampled", "--range", "0.2..0.4", bins=2), {None: [100 * MS] * 2})
        self.assertEqual(
            lanes(STALL, "cpu-available", "--range", "0.2..0.4", "--split", "cpu", bins=1),
            {None: [200 * MS], "CPU 0": [200 * MS], "CPU 1": [0]},
        )

    def test_any_column_splits_and_any_clause_filters(self):
        self.assertEqual(lanes(BUSY, "faults", bins=1), {None: [3], "demand zero": [2], "copy on write": [1]})
        self.assertEqual(
            lanes(BUSY, "registry", "--split", "status", "--where", "duration<2ms", bins=1),
            {None: [1], "OBJECT_NAME_NOT_FOUND": [1]},
        )
        self.assertEqual(
            lanes(BUSY, "events", "--split", "fields.Size", "--where", "name=Heap/Alloc", bins=1),
            {None: [2], "Size 50": [1], "Size 100": [1]},
        )
        self.assertEqual(lanes(BUSY, "hard-faults", bins=1), {None: [0]})
        self.assertIn("cannot be split", run("timeline", BUSY, "disk", "--split", "duration", status=2).stderr)

    def test_levels_and_peaks(self):
        self.assertEqual(lanes(BUSY, "memory", "--range", "35ms..65ms", bins=3), {None: [0x4000, 0x3000, 0x3000]})
        self.assertEqual(lanes(BUSY, "counters", bins=2)["PageFaults"], [0, 123])

    def test_bars_instants_and_offsets(self):
        self.assertEqual(drawn(BUSY, "focus", "--bins", 20, "--range", "..20ms"), [("Focus", "|===||app.exe=======")])
        self.assertEqual(
            drawn(BUSY, "marks", "--bins", 20, "--range", "80ms..100ms"), [("Marks", "     *F8   *phase t~")]
        )
        self.assertEqual(
            drawn(STALL, "scheduling", "--bins", 20, "--range", "0.2..0.4")[1], ("CPU 1", "=app.exe 12=========")
        )
        dots = [
            (row, line.index(line.strip()))
            for row, (_, line) in enumerate(drawn(BUSY, "disk-detail", "--bins", 100, "--range", "..0.1"))
            if line.strip()
        ]
        self.assertEqual(dots, [(0, 73), (5, 81), (9, 69)])

    def test_every_graph_of_a_table_with_rows_draws_something(self):
        entries = ask("tables", BUSY)
        filled = {entry["name"] for entry in entries if entry["rows"]}
        for entry in entries:
            if entry["kind"] == "graph" and entry["table"] in filled and entry["name"] != "hard-faults":
                with self.subTest(entry["name"]):
                    self.assertTrue(any(cells.strip() for _, cells in drawn(BUSY, entry["name"])))


class Screens(unittest.TestCase):
    def names(self, screen):
        lines = screen.splitlines()
        return [
            line[1:21].strip()
            for line in lines[1 : next(i for i, line in enumerate(lines) if "0 s" in line[26:] and i)]
        ]

    def test_graphs_are_added_split_moved_enlarged_and_removed(self):
        screen = Terminal(self, BUSY, size=(80, 40))
        self.assertEqual(self.names(screen.expect("Hangs"))[:4], ["CPU", "Disk", "Marks", "app.exe/ui 11"])
        screen.press("Tab", "a").expect("registry", "disk-detail", without="hard-faults")
        screen.type("regis").press("Enter", "s").type("type").press("Enter", "J")
        self.assertEqual(
            self.names(screen.expect("Disk 16%", "query value"))[:5], ["CPU", "Disk", "Registry", "open", "query value"]
        )
        screen.press("K", "K").expect("events >Registry")
        screen.press("x", "e").expect("top 100%", without="Registry")
        screen.press("BSpace").expect(">Registry")
        screen.quit()

    def test_enter_opens_the_table_of_a_lanes_selection(self):
        screen = Terminal(self, BUSY, "--range", "59ms..75ms")
        screen.expect("Hangs")
        screen.press("Tab", "Down", "p").type("app").press("Enter").expect(">Disk: app.exe 88%")
        screen.press("Enter").expect("[2 Table: disk-use]", "only app.exe 10", "read 2 14.0 ms")
        screen.press("Tab", "Home", "d").expect(">Disk offset: app.exe 2", "top 1.1 GB")
        screen.quit()

    def test_enter_on_a_bar_selects_it_and_then_opens_its_table(self):
        screen = Terminal(self, STALL)
        screen.expect("Hangs")
        screen.press("Tab", "Down", "]").expect("0.100 s 510.0 ms app.exe tid 11 MessageCheckDelay")
        screen.press("Enter").expect("0.100..0.610 (510.0 ms)")
        screen.press("w").expect("app.exe/ui stalled 510.0 ms")
        screen.press("BSpace", "Enter").expect("[2 Table: ui_delays]")
        screen.quit()

    def test_events_are_indexed_when_they_are_first_asked_for(self):
        screen = Terminal(self, save(busy_app().bytes()), size=(120, 30))
        screen.expect("Hangs")
        screen.press("3", "t").type("heap").press("Enter").expect("app.exe!0x100")
        screen.press("2", "t").type("events").press("Enter", "\\").type("name=Heap/Alloc").press("Enter").expect(
            "Size=100 Address=0x9100"
        )
        screen.press("c", "a").type("fields.size").press("Enter", "Space", "Enter").expect("+ fields.Size 50")
        screen.press("Right", "d").expect("fields Heap 0x9000 Size")
        screen.press("Escape", "Escape", "3").expect("app.exe!0x100")
        screen.quit()
