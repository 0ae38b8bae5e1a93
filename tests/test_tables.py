"""The tables outside the scheduler, on both systems, and recordings of several files."""
import io
import struct
import unittest
import zipfile

from support.etl import Etl
from support.harness import FIXTURES, MS, Recording, ask, rows, run, save
from support.perfdata import PerfData
from support.stories import MULTI_INPUT, MULTI_MAIN, busy_app, machine, stall

BUSY = save(busy_app().bytes())
CALLS = Recording(FIXTURES / "calls", "calls")


class Windows(unittest.TestCase):
    def test_registry_keys_get_names_that_come_later(self):
        self.assertEqual(
            rows(BUSY, "registry", "start,duration,type,path,name,status"),
            [
                (10 * MS, 2 * MS, "open", r"\REGISTRY\USER\Editor", None, "SUCCESS"),
                (13 * MS, MS, "query value", r"\REGISTRY\USER\Editor", "Font", "OBJECT_NAME_NOT_FOUND"),
            ],
        )

    def test_calls_are_joined_to_their_returns(self):
        self.assertEqual(
            rows(BUSY, "syscalls", "tid,duration,module,status"), [(11, 3 * MS, "ntoskrnl.exe", "ACCESS_DENIED")]
        )
        self.assertEqual(rows(BUSY, "drivers", "tid,duration,module,type"), [(11, 6 * MS, "netcard.sys", "read")])

    def test_soft_faults(self):
        self.assertEqual(rows(BUSY, "faults", "count", "--group", "type"), [("demand zero", 2), ("copy on write", 1)])

    def test_what_is_outstanding_follows_the_range(self):
        self.assertEqual(
            rows(BUSY, "memory", "address,size,end", "--sort", "address"),
            [(0x50000, 0x1000, None), (0x51000, 0x1000, 50 * MS), (0x52000, 0x2000, None)],
        )
        self.assertEqual(rows(BUSY, "memory", "sum:size,sum:outstanding"), [(0x4000, 0x3000)])
        self.assertEqual(rows(BUSY, "memory", "sum:outstanding", "--range", "..45ms"), [(0x4000,)])
        self.assertEqual(
            rows(BUSY, "heap", "type,size,end,outstanding"),
            [("alloc", 100, 42 * MS, 0), ("realloc", 300, None, 300), ("alloc", 50, 44 * MS, 0)],
        )

    def test_a_udp_receive_has_its_ends_reversed(self):
        self.assertEqual(
            rows(BUSY, "net", "pid,tid,protocol,type,local,remote,size"),
            [
                (10, 11, "tcp", "send", "198.51.100.5:50000", "192.0.2.7:443", 700),
                (20, None, "udp", "receive", "192.0.2.7:443", "198.51.100.5:50000", 30),
            ],
        )

    def test_disk_requests_queue(self):
        self.assertEqual(
            rows(BUSY, "disk", "duration,service,queue_depth"),
            [(10 * MS, 10 * MS, 0), (12 * MS, 4 * MS, 1), (2 * MS, 2 * MS, 0)],
        )

    def test_each_row_has_the_stack_of_its_own_event(self):
        times = {"registry": [12, 14], "syscalls": [15], "drivers": [20], "faults": [30, 31, 32], "memory": [40] * 3}
        for table, logged in (times | {"heap": [41, 42, 43], "net": [55, 56], "disk": [60, 62, 80]}).items():
            with self.subTest(table):
                stacks = [[f"parse.dll!{ms:#x}", "app.exe!0x100"] for ms in logged]
                self.assertEqual([stack for stack, in rows(BUSY, table, "stack")], stacks)
                self.assertIn("app.exe!0x100;parse.dll!", run("stacks", BUSY, table, "--format", "folded").stdout)

    def test_what_the_user_and_the_programs_did(self):
        self.assertEqual(
            rows(BUSY, "focus", "start,end,process"), [(None, 5 * MS, "scan.exe"), (5 * MS, None, "app.exe")]
        )
        self.assertEqual(
            rows(BUSY, "marks", "start,type,name"), [(85 * MS, "key", "F8"), (91 * MS, "mark", "phase two")]
        )
        self.assertEqual(rows(BUSY, "regions", "start,duration,name,tid"), [(86 * MS, 4 * MS, "Load", 11)])

    def test_the_system(self):
        self.assertEqual(
            rows(BUSY, "services", "name,type,process,description"), [("Scan", "running", "scan.exe", "Scanner")]
        )
        self.assertEqual(rows(BUSY, "pnp", "name,description,path"), [("Network card", "Left port", r"PCI\1")])
        self.assertEqual(rows(BUSY, "counters", "pid,value", "--where", "name=Handles"), [(10, 45)])
        self.assertEqual(ask("info", BUSY)["machine"], "Maker Model 3")

    def test_every_preset_counts_all_the_rows_of_its_table(self):
        for entry in ask("tables"):
            if entry["kind"] == "preset" and entry["table"] not in ("path", "switches"):
                with self.subTest(entry["name"]):
                    groups = ask("query", BUSY, entry["name"], "--columns", "count")
                    self.assertEqual([(sum(group["count"] for group in groups),)], rows(BUSY, entry["table"], "count"))

    def test_an_empty_table_says_what_to_record(self):
        self.assertIn(
            "no file events. Record with: xperf -on PROC_THREAD+LOADER+FILE_IO", run("query", BUSY, "files").stderr
        )

    def test_why_names_the_key_the_region_and_the_registry_call(self):
        etl = stall()
        etl.modern(98 * MS, MULTI_INPUT, 404, bytes(4) + b"F8\0" + bytes(8), 20, 21)
        etl.modern(99 * MS, MULTI_MAIN, 100, b"Load\0" + bytes(4))
        etl.modern(620 * MS, MULTI_MAIN, 101, b"Load\0" + bytes(8))
        etl.event(
            590 * MS, 0x90B, etl.pack("QIIP", etl.ticks(110 * MS), 0, 0, 0) + "\\KEY\0".encode("utf-16-le"), tid=12
        )
        self.assertIn(
            r'The key: \KEY (open, 480.0 ms, SUCCESS). It began 2.0 ms after the key "F8". It lay in the region "Load".',
            ask("why", save(etl.bytes()))["summary"],
        )


class Containers(unittest.TestCase):
    def test_compact_switches_in_each_form_of_packet(self):
        for first_state in 39, 43:
            etl, ticks = machine(), 10**4
            head = struct.pack("<16I16b", 11, 12, *[0] * 14, *[8] * 16)
            idle_short, idle_long = struct.pack("<H", ticks << 2), struct.pack("<I", 10 * ticks << 2 | 1)
            ui_waits = struct.pack("<I", 2 | 0 << 2 | 2 << 6 | 6 << 9 | 4 * ticks << 15)
            worker_ends = struct.pack("<Q", 3 | 20 * ticks << 2 | 1 << 32 | first_state + 4 << 36 | 9 << 42)
            ui_is_preempted = struct.pack("<I", 2 | first_state + 1 << 9 | 2 * ticks << 15)
            etl.event(50 * MS, 0x525, struct.pack("<Q", etl.ticks(0)) + head + idle_short + ui_waits + worker_ends)
            etl.event(
                60 * MS, 0x525, struct.pack("<Q", etl.ticks(25 * MS)) + head + idle_long + ui_is_preempted + idle_short
            )
            etl.thread(24 * MS, 10, 12, opcode=2)
            self.assertEqual(
                rows(save(etl.bytes()), "switches", "tid,switch_in,run,wait,wait_reason,priority", "--where", "tid>0", "--where", "switch_in>0"),
                [(11, MS, 4 * MS, 0, None, 10), (12, 5 * MS, 20 * MS, 4 * MS, None, 9), (11, 35 * MS, 2 * MS, 30 * MS, "UserRequest", 8)],
            )  # fmt: skip

    def test_a_circular_log_is_read_in_order_and_its_lost_start_is_unknown(self):
        etl = machine(cpus=1)
        for i in range(1, 1001):
            etl.switch(i * MS, 0, 11 + i % 2)
        trace = save(etl.bytes(ring=3))
        times = [time for time, in rows(trace, "switches", "switch_in", "--where", "switch_in>0")]
        self.assertTrue(200 < len(times) < 310)
        self.assertEqual(times, list(range(times[0], 1001 * MS, MS)))
        self.assertEqual(rows(trace, "switches", "sum:wait", "--range", "..0.5")[0][0] or 0, 0)

    def test_the_files_of_one_recording_share_a_timeline(self):
        user = Etl()
        user.modern(300 * MS, MULTI_MAIN, 102, b"half way\0")
        kernel_file, user_file = save(stall().bytes()), save(user.bytes(start=200 * MS))
        merged = stall()
        merged.records += user.records
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.write(user_file, "user.etl")
            members.write(kernel_file, "kernel.etl")
            members.writestr("merged.etl", merged.bytes())

        for files in (kernel_file, user_file), (user_file, kernel_file), (save(archive.getvalue()),):
            self.assertEqual(
                ask("query", *files, "marks", "--columns", "start,thread"), [{"start": 300 * MS, "thread": "ui"}]
            )
            self.assertEqual(ask("query", *files, "samples", "--columns", "count"), [{"count": 50}])
        self.assertEqual(rows(kernel_file, "marks", "count"), [(0,)])
        self.assertIn("not of one recording", run("info", kernel_file, save(user.bytes(boot=10**9)), status=2).stderr)
        self.assertIn("only the ETL files", run("info", kernel_file, CALLS.path, status=2).stderr)


class Linux(unittest.TestCase):
    """The expected values are those of tests/workload/calls.c."""

    def query(self, table, columns, *clauses):
        return rows(CALLS.path, table, columns, *CALLS.symbols, *(f"--where={clause}" for clause in clauses))

    def test_file_calls_keep_the_path_that_their_descriptor_was_opened_with(self):
        written = [("write", 4096, None)] * 3
        self.assertEqual(
            self.query("files", "type,size,offset", "path=/scratch/notes.txt", "status=SUCCESS"),
            [("openat", None, None), *written, ("fsync", None, None), ("pread64", 100, 4096), ("close", None, None)],
        )
        self.assertEqual(self.query("files", "type,status", "path~missing"), [("openat", "ENOENT")])
        self.assertEqual(self.query("files", "path", "size=1000"), [(None,), (None,)])

    def test_a_call_lasts_as_long_as_the_program_measured(self):
        ((ns,),) = self.query("syscalls", "duration", "type=read", "value=200")
        self.assertTrue(300 * MS < ns < CALLS.truth["hang"]["end_ns"] - CALLS.truth["hang"]["start_ns"])
        self.assertEqual(self.query("syscalls", "status", "type=connect"), [("ECONNREFUSED",), ("SUCCESS",)])

    def test_memory_and_its_faults(self):
        halves = sorted(self.query("memory", "address,outstanding", "size=524288"))
        self.assertEqual([outstanding for _, outstanding in halves], [0, 524288])
        start = halves[0][0]
        touched = self.query("faults", "address,type", f"address>={start}", f"address<{start + 524288}")
        self.assertEqual(touched, [(start + 4096 * i, "soft") for i in range(16)])

    def test_packets_belong_to_the_process_of_their_socket(self):
        self.assertEqual(self.query("net", "process,size", "type=receive"), [("server", 1000), ("client", 200)])
        self.assertEqual(
            self.query("net", "process,type,remote", "type~^connect( failed)?$"),
            [("client", "connect failed", "127.0.0.1:4322"), ("client", "connect", "127.0.0.1:4321")],
        )

    def test_why_names_the_call(self):
        summary = CALLS.ask("why", "--thread", CALLS.victim, "--range", CALLS.hang)["summary"]
        self.assertRegex(summary, r"server was asleep in serve. The call: clock_nanosleep \(30\d\.\d ms, SUCCESS\)")

    def test_the_header(self):
        info = ask("info", CALLS.path)
        self.assertRegex(f"{info['processor']}; {info['recorder']}", r"QEMU.*; perf 6\.")
        self.assertTrue(1900e6 < info["memory"] <= 2 << 30)

    def test_markers(self):
        data = PerfData()
        for ms, text in enumerate(["ready\n", "B|7|outer", "B|7|inner", "E", "C|7|queue|12", "E|7", "B|7|open", "end"]):
            data.tracepoint(
                ms * MS, 7, "print", [("unsigned long ip", 8), ("char buf[]", 0)], bytes(8) + text.encode() + b"\0"
            )
        trace = save(data.bytes())
        self.assertEqual(rows(trace, "marks", "start,name"), [(0, "ready"), (7 * MS, "end")])
        self.assertEqual(rows(trace, "regions", "name,end"), [("outer", 5 * MS), ("inner", 3 * MS), ("open", None)])
        self.assertEqual(rows(trace, "counters", "name,value"), [("queue", 12)])

    def test_tracepoints_of_single_calls_and_of_newer_kernels(self):
        data, number = PerfData(), [("int __syscall_nr", 4)]
        data.tracepoint(0, 7, "sys_enter_fsync", number + [("unsigned int fd", 8)], struct.pack("<iQ", 74, 5))
        data.tracepoint(MS, 7, "sys_exit_fsync", number + [("long ret", 8)], struct.pack("<iq", 74, -5))
        sent = [("void * sk", 8), ("__u16 family", 2), ("__u16 protocol", 2), ("int ret", 4)]
        for family, result in (2, 64), (1, 8), (2, -11):
            data.tracepoint(2 * MS, 7, "sock_send_length", sent, struct.pack("<QHHi", 1, family, 17, result))
        trace = save(data.bytes())
        self.assertEqual(rows(trace, "files", "type,fd,duration,status"), [("fsync", 5, MS, "EIO")])
        self.assertEqual(rows(trace, "net", "tid,protocol,type,size"), [(7, "udp", "send", 64)])
