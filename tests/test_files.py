"""Containers, bad files and the cache."""
import gzip
import lzma
import os
import random
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from support.harness import FIXTURES, SCRATCH, ask, fixture, rows, run, save, unpacked
from support.stories import stall

ETL = stall().bytes()


def folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


class Containers(unittest.TestCase):
    def test_the_content_tells_the_format_in_any_container(self):
        place = folder()
        (place / "trace.txt").write_bytes(ETL)
        with zipfile.ZipFile(place / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("notes.etl", "no trace")
            archive.writestr("deep/trace.bin", ETL)
        subprocess.run(["bsdtar", "--format", "7zip", "-cf", "7z", "trace.txt"], cwd=place, check=True)
        for path in (
            place / "trace.txt",
            place / "zip",
            place / "7z",
            save(gzip.compress(ETL)),
            save(lzma.compress(ETL), ".data"),
        ):
            with self.subTest(path.name):
                self.assertEqual(rows(path, "samples", "count"), [(50,)])


class BadFiles(unittest.TestCase):
    def test_each_gets_one_message(self):
        cases = [
            (SCRATCH / "missing", "No such file"), (save(b""), "empty"), (save(b"hello\n" * 99), "not a trace"), (SCRATCH, "a folder"),
            (save(gzip.compress(b"hello")), "holds no trace"), (save(ETL[:150]), "cut off"), (save(b"PERFILE2" + bytes(20)), "cut off"),
            (save(b"PERFILE2\x10" + bytes(99)), "cut off"), (save(b"Nettrace" + bytes(99)), "nettrace"),
        ]  # fmt: skip
        for path, message in cases:
            with self.subTest(message):
                self.assertRegex(run("info", path, status=1).stderr, f"^tracedig: {path}: [^\n]*{message}[^\n]*\n$")

    def test_a_cut_off_file_gives_its_first_part_and_a_notice(self):
        for data in ETL, unpacked(fixture("editor").path).read_bytes():
            whole, part = save(data), save(data[: len(data) * 4 // 5])
            found = rows(part, "samples", "time,tid")
            self.assertTrue(found and set(found) < set(rows(whole, "samples", "time,tid")))
            self.assertIn("cut off", ask("info", part)["notices"][0] + ask("info", part)["notices"][-1])

    def test_seeded_damage_never_crashes(self):
        generator = random.Random(2)
        excuse = save(b"leak:libtraceevent.so\n")  # it leaks a token when it gives up on a damaged format
        for data in (
            ETL,
            stall(compressed=True).bytes(),
            unpacked(fixture("editor-workload-switch-events").path).read_bytes(),
        ):
            for _ in range(25):
                damaged = bytearray(data)
                for _ in range(generator.choice((2, 40))):
                    damaged[generator.randrange(len(data))] = generator.choice((0, 0xFF, generator.randrange(256)))
                done = run(save(damaged), status=(0, 1), env={"LSAN_OPTIONS": f"suppressions={excuse}"})
                self.assertTrue(done.stdout or done.stderr)


class Cache(unittest.TestCase):
    def setUp(self):
        self.trace, self.cache = save(ETL), folder()

    def count(self):
        return rows(self.trace, "switches", "count", "--where", "tid=11", "--cache-dir", self.cache)[0][0]

    def test_the_index_is_private_and_is_made_once(self):
        self.count()
        (index,) = self.cache.iterdir()
        before = index.stat()
        self.addCleanup(index.open().close)  # so that a new file cannot have the same inode
        self.assertEqual(self.count(), 4)
        self.assertEqual((index.stat().st_ino, before.st_mode & 0o077), (before.st_ino, 0))
        self.assertEqual(self.trace.read_bytes(), ETL)

    def test_a_trace_replaced_by_one_of_the_same_size_and_date_is_read_again(self):
        before = self.trace.stat()
        self.count()
        self.trace.write_bytes(ETL.replace("ui".encode("utf-16-le"), "UI".encode("utf-16-le")))
        os.utime(self.trace, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(
            rows(self.trace, "threads", "thread", "--where", "tid=11", "--cache-dir", self.cache), [("UI",)]
        )

    def test_a_damaged_index_is_rebuilt(self):
        self.count()
        (index,) = self.cache.iterdir()
        for content in index.read_bytes()[:5000], b"":
            index.write_bytes(content)
            self.assertEqual(self.count(), 4)

    def test_with_no_home_the_index_is_not_kept(self):
        self.assertIn("not kept", ask("info", self.trace, env={"HOME": "/proc/none"})["notices"][0])
        self.assertIn("cannot write in", run("info", self.trace, "--cache-dir", "/proc/none", status=1).stderr)

    def listed(self):
        return [row["trace"] for row in ask("cache", "--cache-dir", self.cache)]

    def test_past_the_limit_the_least_recently_used_goes(self):
        first, second, third = (str(save(ETL)) for _ in range(3))
        for age, trace in enumerate((first, second)):
            before = set(self.cache.iterdir())
            run("info", trace, "--cache-dir", self.cache)
            os.utime(*set(self.cache.iterdir()) - before, (age, age))
        run("info", first, "--cache-dir", self.cache)
        size = ask("cache", "--cache-dir", self.cache)[0]["size"]
        run("info", third, "--cache-dir", self.cache, env={"TRACEDIG_CACHE_LIMIT": f"{size * 2.5 / 1000} kB"})
        self.assertCountEqual(self.listed(), [first, third])
        run("info", second, "--cache-dir", self.cache, "--cache-limit", "0")
        self.assertEqual(self.listed(), [second])
        for unclear in "lots", "10":
            self.assertIn("such as 500M", run("info", first, "--cache-limit", unclear, status=2).stderr)
        self.assertIn("of at most 1.1 GB", run("cache", "--cache-dir", self.cache, "--cache-limit", "1GiB").stdout)

    def test_clearing_removes_indexes_and_nothing_else(self):
        gone, own = save(ETL), self.cache / "notes.index"
        own.write_text("mine")
        for trace in self.trace, gone:
            run("hangs", trace, "--cache-dir", self.cache)
        gone.unlink()
        self.assertIn("Removed 1 index,", run("cache", "clear", gone, "--cache-dir", self.cache).stdout)
        self.assertIn("has no index", run("cache", "clear", gone, "--cache-dir", self.cache).stderr)
        self.assertEqual(self.listed(), [str(self.trace)])
        run("cache", "clear", "--cache-dir", self.cache)
        self.assertEqual(list(self.cache.iterdir()), [own])

    def summary(self, *options):
        return ask("hangs", fixture("editor").path, "--cache-dir", self.cache, *options)[0]["summary"]

    def test_kept_names_and_hangs_follow_the_symbol_files(self):
        symfs = folder()
        self.assertNotIn("rebuild_symbols", self.summary("--symfs", symfs))
        shutil.copytree(FIXTURES / "hangs/symfs", symfs, dirs_exist_ok=True)
        self.assertIn("rebuild_symbols", self.summary("--symfs", symfs))
        self.assertNotIn("rebuild_symbols", self.summary())

    def test_damaged_names_and_hangs_are_made_again(self):
        right = self.summary(*fixture("editor").symbols)
        memos = list(self.cache.glob("*.index.*"))
        self.assertEqual(len(memos), 2)
        for memo in memos:
            memo.write_bytes(memo.read_bytes().replace(b"rebuild_", b"REBUILD_"))
        self.assertEqual(self.summary(*fixture("editor").symbols), right)
