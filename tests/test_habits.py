"""The mouse, copying, the user's own files, poor terminals, and the manual and completions."""
import base64
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
import unittest

from support.harness import ENVIRONMENT, PROGRAM, TOP, ask, run, save
from support.programs import new_folder, put, tool
from support.stories import stall
from support.terminal import Terminal


class Case(unittest.TestCase):
    def setUp(self):
        self.home = new_folder()
        self.trace = put(new_folder() / "it's.etl", stall().bytes())
        self.config = self.home / ".config/tracedig"

    def open(self, *options, trace=None, env=None, **settings):
        env = {"HOME": self.home, "XDG_STATE_HOME": ""} | (env or {})
        screen = Terminal(self, trace or self.trace, *options, env=env, **settings)
        screen.expect("F1Help")
        return screen


class Habits(Case):
    def test_the_mouse(self):
        screen = self.open()
        screen.click("2 Table").expect("[2 Table", "SUM:RUN▼")
        screen.click("COUNT").expect("COUNT▼")
        screen.click("COUNT").expect("COUNT▲")
        screen.click("+ app.exe").click("+ app.exe").expect("- app.exe")
        screen.mouse(0, 40, 1).mouse(32, 50, 1).mouse(32, 60, 2).mouse(0, 60, 2, release=True)
        start, end = map(float, re.search(r"([\d.]+)\.\.([\d.]+) \(", screen.expect("ms)")).groups())
        self.assertAlmostEqual((end - start) / start, 20 / 13, delta=0.1)  # the lanes start at column 27
        screen.mouse(2, 5, 12).expect(without="ms)")
        before = screen.screen().splitlines()[1:7]
        self.assertNotEqual(screen.mouse(64, 50, 1).mouse(64, 50, 1).expect().splitlines()[1:7], before)
        screen.click("F1Help").expect("Finding the cause")
        self.assertEqual(screen.tmux("display", "-p", "#{mouse_button_flag}"), "1\n")
        screen.click("F10Quit").expect("exit status 0")
        self.assertEqual(screen.tmux("display", "-p", "#{mouse_any_flag}"), "0\n")
        self.assertEqual(self.open("--no-mouse").tmux("display", "-p", "#{mouse_any_flag}"), "0\n")

    def test_filters_from_the_row_and_the_command_that_prints_the_view(self):
        screen = self.open(size=(120, 30))
        screen.press("2").type("/app.exe").press("Enter", "K").expect("Keep", "process=app.exe", "pid=")
        screen.press("Enter", "Right", "x").type("tid").press("Enter")
        tid = re.search(r"process=app.exe tid!=(\d+)", screen.expect("tid!="))[1]
        found = ask(*shlex.split(screen.copied("command"))[1:])
        self.assertEqual({(row["process"], row["tid"] == int(tid)) for row in found}, {("app.exe", False)})
        screen.press("u").type("process").press("Enter").expect("filter: tid!=")
        screen.press("u").expect(without="filter:")
        screen.quit()

    def test_copying_and_saving(self):
        screen = self.open()
        screen.press("Enter").expect("[4 Chain]")
        chain, command = screen.copied("chain"), screen.copied("command")
        self.assertIn(
            " ".join(ask(*shlex.split(command)[1:])["summary"].split(": ")[1].split()), " ".join(chain.split())
        )
        screen.press("Y", "Enter").type(str(self.trace)).press("Enter").expect("File exists")
        screen.press("C-u").type("~/chain.txt").press("Enter").expect("Wrote")
        self.assertEqual((self.home / "chain.txt").read_text(), chain)
        screen.quit()

    def test_actions_by_name_with_completion_and_history(self):
        screen = self.open()
        screen.type(":histo").press("Tab").expect("narrow): histogram")
        screen.press("Enter", "1", ":").expect("> histogram")
        screen.type("flame graph").press("Enter").expect("[5 Flame")
        screen.quit()

    def test_the_wall_clock(self):
        screen = self.open(env={"TZ": "UTC-2"})
        start = ask("info", self.trace)["clock_start"] + ask("hangs", self.trace)[0]["start"]
        screen.press("T").expect(
            time.strftime("%H:%M:%S", time.gmtime(start // 10**9 + 7200)) + f".{start // 10**6 % 1000:03}"
        )
        screen.quit()

    def test_the_keymaps_and_a_users_single_keys(self):
        put(self.config / "keymap.ini", b"\xef\xbb\xbfFlame += z\r\n")
        screen = self.open("--keymap", "emacs")
        screen.press("M-x").type("table").press("Enter", "C-f").expect("[2 Table", "- ")
        screen.press("C-s").expect("Search:")
        screen.press("C-g", "z").expect("[5 Flame")
        screen.quit()
        self.open("--keymap", "vim", "--view", "").press("Enter", "C-o").expect("[1 Hangs]")

    def test_colours_suit_the_terminal(self):
        theme = save(b"heading = red/#123456 on 200")
        for term, codes in (
            ("screen", "31m.*45m"),
            ("tmux-256color", "38;5;23m.*48;5;200m"),
            ("xterm-direct", "38;2;18;52;86m"),
        ):
            self.assertRegex(self.open("--theme", theme, env={"TERM": term}).screen("-e"), codes)


class Kept(Case):
    def test_two_copies_keep_each_others_settings_views_and_notes(self):
        put(self.config / "settings.json", b'\xef\xbb\xbf{"version": 1,\r\n"later": [1], "signs": "ASCII"}')
        first, second = self.open(), self.open()
        first.press("F2", "Enter").expect("(x) light", "(x) ascii")
        second.press("F2", "Down", "Enter").expect("(x) vim")
        for screen, name in (first, "one"), (second, "two"):
            screen.press("Escape", "W").type(name).press("Enter", "A").type(name).press("Enter").expect("Added to")
        settings = json.loads((self.config / "settings.json").read_text())
        self.assertEqual(settings, {"version": 1, "later": [1], "signs": "ASCII", "theme": "light", "keymap": "vim"})
        self.assertEqual([*json.loads((self.config / "views.json").read_text())["views"]], ["one", "two"])
        self.assertEqual(self.trace.with_suffix(".txt").read_text(), "one\ntwo\n")
        first.press("W").type("two").press("Enter").expect("Enter again replaces it")
        first.press("Enter").expect("Saved")

    def test_a_mistake_is_named_by_its_line_and_the_file_is_left(self):
        for text, line in (b'{\n"theme": "dark"\n"mouse": "on"}', 3), (b'{\n"version": 2}', 2):
            path = put(self.config / "settings.json", text)
            screen = self.open(size=(200, 24))
            screen.expect(f"settings.json:{line}:")
            screen.press("F2", "Enter").expect(f"settings.json:{line}:", "(x) light")
            self.assertEqual(path.read_bytes(), text)
        put(self.config / "views.json", b'{"views": {"a": {"table": "files"},\n"b": {\n"table": "tabel"}}}')
        screen.press("Escape", "V", "b", "Enter").expect("views.json:3: table cannot be 'tabel'")
        screen.quit()

    def test_a_view_carries_over_and_can_be_the_first(self):
        screen = self.open()
        screen.press("t").type("latency").press("Enter", "\\").type("process~app").press("Enter", "W").type("mine")
        screen.press("Enter", "F2").type("start").press("Enter").type("mine").press("Enter").expect(
            "start-up view mine"
        )
        other = stall()
        other.sample(10**9, 0, 11, 0x1000)
        self.open(trace=save(other.bytes())).expect("Table: latency", "process~app")
        self.open("--view", "").expect("[1 Hangs]")
        Terminal(self, self.trace, "--view", "absent").expect("no saved view 'absent'", "exit status 2")

    def test_files_of_the_first_version(self):
        view = {"pane": "table", "table": "switches", "group": "tid", "columns": "max:wait", "sort": "max:wait"}
        view |= {"filter": "wait>1ms", "graphs": [{"graph": "cpu", "split": "cpu", "size": 0}]}
        put(self.config / "views.json", json.dumps({"version": 1, "views": {"v": view}, "start": "v"}).encode())
        self.open().expect("TID MAX:WAIT▲", "wait>1ms", "CPU 1")

    def test_reopening_and_bookmarks_follow_a_trace_that_moves(self):
        screen = self.open()
        chain = screen.press("Enter").expect("[4 Chain]").splitlines()[0].split()[-3:]
        screen.press("M").type("here").press("Enter", "Escape", "2", "Right").expect("[2 Table", "- ")
        screen.quit()
        screen = self.open(trace=shutil.move(self.trace, new_folder() / "moved.etl"))
        screen.expect("where you left", "[2 Table", "- ")
        screen.press("'", "Enter").expect("[4 Chain]", *chain)
        screen.press("~").expect("[1 Hangs]")
        screen.type(":delete-book").press("Enter", "Enter", "'").expect("no bookmarks")
        screen.quit()

    def test_notes_keep_their_encoding_travel_in_packs_and_go_elsewhere_if_they_must(self):
        notes = put(self.trace.with_suffix(".txt"), "\ufeffSlow é\x1b[2J".encode("utf-16-le"))
        screen = self.open(env={"EDITOR": "cp --backup " + str(save(b"edited"))})
        screen.press("O").expect("Slow é\\x1b[2J")
        screen.press("A").type("again").press("Enter").expect("2J again")
        self.assertEqual(notes.read_bytes().decode("utf-16"), "Slow é\x1b[2J\r\nagain\r\n")
        run("pack", self.trace, "-o", pack := new_folder() / "pack.tar.zst")
        screen.press("E").expect("edited")

        pack.with_name("pack.txt").symlink_to(notes)
        screen = self.open(trace=pack)
        screen.press("A").type("private").press("Enter", "O").expect("2J again", "private")
        self.assertEqual([path.read_text() for path in self.home.glob(".local/state/**/*.txt")], ["private\n"])


class Terminals(Case):
    def test_poor_ones_and_odd_sizes(self):
        for env, size in (
            ({"LANG": "C"}, (40, 10)),
            ({"LANG": "xx_YY.UTF-8"}, (300, 100)),
            ({"TERM": "vt100"}, (80, 24)),
            ({"TERM": "linux"}, (80, 24)),
            ({"TERM": "putty", "LANG": "C"}, (80, 24)),
            ({"TERM": "screen", "LANG": "C"}, (80, 24)),
        ):
            screen = self.open("--view", "", env=env, size=size)
            for key, tab in zip("2357", ("Table", "Stacks", "Flame", "Histogram")):
                self.assertTrue(screen.press(key).expect(f"[{key} {tab}").isascii())
            screen.press("Q").expect("speed" if size[1] > 10 else "echo")

    def test_suspending_gives_the_terminal_back(self):
        screen = Terminal(self, "--version")
        screen.tmux("respawn-pane", "-k", "PS1=ready: bash --norc")
        screen.type(shlex.join([PROGRAM, str(self.trace), "--view", ""])).press("Enter").expect("F10Quit")
        screen.press("C-z").expect("Stopped", without="F10Quit")
        self.assertEqual(screen.tmux("display", "-p", "#{mouse_any_flag}"), "0\n")
        screen.tmux("resize-window", "-x", 120, "-y", 30)
        self.assertEqual(len(screen.type("fg").press("Enter").expect("F10Quit", "[1 Hangs]").splitlines()), 30)
        screen.click("2 Table").expect("[2 Table")
        screen.press("Q").expect(without="F10Quit")

    def test_the_clipboard_over_a_plain_connection_which_then_drops(self):
        outer, inner = os.openpty()
        env = ENVIRONMENT | {"TERM": "xterm", "HOME": str(self.home), "ASAN_OPTIONS": "detect_leaks=0"}
        process = subprocess.Popen([PROGRAM, self.trace], stdin=inner, stdout=inner, stderr=inner, env=env)
        self.addCleanup(process.send_signal, signal.SIGKILL)
        os.close(inner)
        seen = b""
        for awaited, keys in (b"Quit", b"ycommand\r"), (b"\a", b""):
            while awaited not in seen:
                self.assertTrue(select.select([outer], [], [], 30)[0])
                seen += os.read(outer, 65536)
            os.write(outer, keys)
        copied = base64.b64decode(re.search(rb"\x1b\]52;c;(.*?)\a", seen)[1]).decode()
        self.assertEqual(shlex.split(copied), ["tracedig", "hangs", str(self.trace)])
        os.close(outer)
        self.assertEqual(process.wait(30), 0)


class Manual(unittest.TestCase):
    def test_the_manual_and_the_completions_are_those_of_the_programs_tables(self):
        tool(TOP / "scripts/regenerate", folder := new_folder(), env=ENVIRONMENT | {"TRACEDIG": PROGRAM})
        self.assertEqual(len(made := list(folder.glob("*/*"))), 5)
        for path in made:
            self.assertEqual(path.read_text(), (TOP / path.relative_to(folder)).read_text(), "run scripts/regenerate")
        manual = (TOP / "man/tracedig-config.5").read_text().replace("\\-", "-")
        roles = re.findall(r"^([a-z\d-]+) =", (TOP / "themes/dark.ini").read_text(), re.M)
        self.assertEqual([role for role in roles if role not in manual], [])

    def test_each_shell_completes(self):
        for shell, setup in (
            ("bash --norc", f"source {TOP}/completions/tracedig"),
            ("zsh -f", f"fpath+=({TOP}/completions); autoload compinit; compinit -uD"),
            ("fish -N", f"source {TOP}/completions/tracedig.fish"),
        ):
            screen = Terminal(self, "--version", size=(200, 24))
            screen.tmux("respawn-pane", "-k", shell)
            screen.type(setup + "; echo re''ady").press("Enter").expect("ready")
            line = "tracedig"
            for start, whole in (
                ("stac", "stacks"),
                ("swi", "switches"),
                ("--inv", "--invert"),
                ("--format fol", "--format folded"),
            ):
                line += " " + whole
                screen.type(("tracedig " if start == "stac" else "") + start).press("Tab").expect(line)
