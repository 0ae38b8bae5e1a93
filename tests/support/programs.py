"""Builds small programs with their symbols, and traces that sample them."""
import http.server
import pathlib
import re
import struct
import subprocess
import tempfile
import threading
import uuid

from .etl import Etl
from .harness import MS, SCRATCH, ask
from .perfdata import PerfData

BASE = 0x7F0000000000
IMAGE_IDS = "b3e675d7-2554-4f18-830b-2762732560de"


def new_folder():
    return pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))


def tool(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def functions(trace, *options, **more):
    """That of each sample, in order; None where it has no name."""
    found = ask("query", trace, "samples", "--columns", "function", *options, **more)
    return [None if row["function"].startswith("0x") else row["function"] for row in found]


def module_report(trace, *options, **more):
    return ask("symbols", trace, *options, **more)[0]


def build_id_of(path):
    found = re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))
    return found and found[1]


class Library:
    """An ELF library. It lies in a folder of its own, which is not where traces say that it is."""

    PATH = "/opt/sample/libsample.so"

    def __init__(self, source, *flags, language="c", compiler="cc"):
        self.file = new_folder() / "libsample.so"
        command = [compiler, "-x", language, "-", "-shared", "-fPIC", "-O1", "-g", "-Wl,--build-id", *flags]
        tool(*command, "-o", self.file, input=source)
        self.id = build_id_of(self.file)
        listed = (line.split() for line in tool("llvm-nm", "-S", "--defined-only", self.file).splitlines())
        self.symbols = {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, _, name in listed}
        segment = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", tool("readelf", "-lW", self.file))
        self.offset, self.address, self.size = (int(number, 16) for number in segment.groups())

    def copy(self, *options):
        """The bytes that objcopy makes of it."""
        tool("objcopy", *options, self.file, copy := new_folder() / "copy")
        return copy.read_bytes()

    def map_into(self, data, path=PATH, pid=10):
        start, end = self.address & ~0xFFF, (self.address + self.size + 0xFFF) & ~0xFFF
        data.mmap(0, pid, BASE + start, str(path), end - start, self.offset & ~0xFFF)
        if self.id:
            data.build_id(str(path), self.id)

    def trace(self, *places, **mapping):
        """A sample at each place: an address, or the start of a function."""
        data = PerfData()
        self.map_into(data, **mapping)
        for i, place in enumerate(places):
            address = self.symbols[place].start if isinstance(place, str) else place
            data.sample((i + 1) * MS, 0, mapping.get("pid", 10), [BASE + address])
        return put(new_folder() / "perf.data", data.bytes())


class Dll:
    """A Windows library and its PDB, from clang and lld-link."""

    def __init__(self, source, *flags, target="x86_64", language="c++"):
        folder = new_folder()
        self.pdb = folder / "sample.pdb"
        compiler = ["clang", f"--target={target}-pc-windows-msvc", "-x", language, "-", "-c", "-fno-exceptions", *flags]
        tool(*compiler, "-o", folder / "sample.obj", input=source)
        tool("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug", "/opt:noref", "sample.obj", cwd=folder)
        self.describe()

    @classmethod
    def of(cls, pdb):
        self = cls.__new__(cls)
        self.pdb = pdb
        self.describe()
        return self

    def dump(self, *options):
        return tool("llvm-pdbutil", "dump", *options, self.pdb)

    def describe(self):
        summary = self.dump("-summary", "-section-headers")
        self.guid, self.age = uuid.UUID(re.search("GUID: {(.*)}", summary)[1]), int(
            re.search(r"Age: (\d+)", summary)[1]
        )
        self.key = f"{self.guid.hex.upper()}{self.age:X}"
        self.sections = [int(start, 16) for start in re.findall(r"(\w+) virtual address", summary)]

    def address(self, section, offset):
        return self.sections[int(section) - 1] + int(offset)

    def procedures(self):
        """As llvm-pdbutil lists them: each name and its addresses."""
        pattern = r"S_[GL]PROC32\w* \[size = \d+\] `(.*)`\n.*addr = (\d+):(\d+), code size = (\d+)"
        listed = re.findall(pattern, self.dump("-symbols"))
        return [(name, range(start := self.address(*at), start + int(size))) for name, *at, size in listed]

    def publics(self):
        listed = re.findall(r"`(.*)`\n.*flags = .*function.*, addr = (\d+):(\d+)", self.dump("-publics"))
        return [(name, self.address(*at)) for name, *at in listed]

    def trace(self, *addresses, age=None, pdb_name=None):
        etl = Etl()
        etl.process(0, 10, "app.exe")
        etl.thread(0, 10, 11)
        name = (pdb_name or f"D:\\build\\{self.pdb.name}").encode()
        identity = struct.pack("<QI16sI", BASE, 10, self.guid.bytes_le, age or self.age)
        etl.classic(0, IMAGE_IDS, 0x24, identity + name + b"\0")
        etl.image(0, 10, BASE, "\\Device\\Disk\\sample.dll", size=1 << 28)
        for i, address in enumerate(addresses):
            etl.sample((i + 1) * 1000, 0, 11, BASE + address)
        return put(new_folder() / "app.etl", etl.bytes())


class Server:
    """Serves `files` on loopback. A value is the bytes, or a function that answers the request itself."""

    def __init__(self, test, files):
        self.files, self.asked, server = files, [], self
        self.closing = threading.Event()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                server.asked.append(self.path)
                found = server.files.get(self.path)
                if callable(found):
                    return found(self)
                self.answer(200 if found else 404, {"Content-Length": len(found or b"")}, found or b"")

            def answer(self, status, headers, body=b""):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        listener = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        self.url = f"http://127.0.0.1:{listener.server_port}"
        for step in listener.server_close, listener.shutdown, self.closing.set:
            test.addCleanup(step)

    def stall(self, _request):
        self.closing.wait()


def fresh_cache():
    return "--cache-dir", new_folder()
