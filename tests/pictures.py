#!/usr/bin/env python3
"""Draws the README's pictures of the demo: tests/pictures.py [FOLDER]

With a folder, it puts there a picture of every pane in every theme instead."""
import contextlib
import html
import pathlib
import re
import sys
import types

sys.dont_write_bytecode = True
from support.harness import TOP, fixture  # noqa: E402
from support.terminal import Terminal  # noqa: E402

WIDTH, HEIGHT = 8.43, 17
BASIC = "000000 d0494a 3fb950 d2a93c 3465c4 b87fd0 39b5c4 d0d0d0".split()
SCENES = {
    "hangs": (),
    "chain": ("Enter",),
    "table": ("2", "Right", "Right"),
    "stacks": ("3", "t", "w", "Enter", "*"),
    "flame": ("5", "t", "w", "Enter", "\\", "process~editor|indexer", "Enter", "Down", "Down"),
    "functions": ("6", "/", "try_to|do_syscall_64", "Enter", "Enter"),
    "histogram": ("7", "Down"),
    "compare": ("v", "C", "Enter", "Escape", "Tab", "Tab", "l"),
    "setup": ("F2",),
}


def indexed(number):
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return f"{8 + (number - 232) * 10:02x}" * 3
    return "".join(f"{level and 55 + level * 40:02x}" for level in ((number - 16) // unit % 6 for unit in (36, 6, 1)))


def restyle(style, codes):
    while codes:
        code = codes.pop(0)
        if code in (38, 48):
            style[code] = indexed(codes[1])
            del codes[:2]
        elif 30 <= code <= 49:
            style[code // 10 * 10 + 8] = BASIC[code % 10] if code % 10 < 8 else None
        elif code:
            style |= dict.fromkeys((1, 2) if code == 22 else (code % 20,), code < 20)
        else:
            style.clear()


def draw_run(text, column, row, style, ink, paper):
    front, back = style.get(38) or ink, style.get(48)
    front, back = (back or paper, front) if style.get(7) else (front, back)

    def rect(x, width, colour, height=HEIGHT, more=""):
        place = f'x="{x * WIDTH:.1f}" y="{(row + 1) * HEIGHT - height:.1f}" width="{width * WIDTH + 0.3:.1f}"'
        return f'<rect {place} height="{height:.1f}" fill="#{colour}"{more}/>'

    yield rect(column, len(text), back) if back else ""
    yield rect(column, len(text), front, 1) if style.get(4) else ""
    effects = ' font-weight="bold"' * style.get(1, 0) + ' opacity=".6"' * style.get(2, 0)
    for word in re.finditer(r"([▁-█])\1*|[^ ▁-█]+", text):
        x, length = column + word.start(), len(word[0])
        if word[1]:
            yield rect(x, length, front, (ord(word[1]) - ord("▁") + 1) * (HEIGHT - 1) / 8)
        else:
            place = f'x="{x * WIDTH:.1f}" y="{row * HEIGHT + 13}" textLength="{length * WIDTH:.1f}"'
            yield f'<text {place} fill="#{front}"{effects}>{html.escape(word[0])}</text>'


def svg(screen, size, ink="d0d0d0", paper="14171c"):
    parts, style = [], {}
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            restyle(style, [] if text else [int(code or 0) for code in codes.split(";")])
            parts += draw_run(text, column, row, style, ink, paper) if text else []
            column += len(text)
        parts.append("\n")
    box = f"{size[0] * WIDTH + 16:.0f}", size[1] * HEIGHT + 16
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{box[0]}" height="{box[1]}" font-size="14" '
        f'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace"><rect width="100%" height="100%" fill="#{paper}"/>'
        f'<g transform="translate(8 8)">\n{"".join(parts)}</g></svg>\n'
    )


def take(scene, theme, size):
    editor = fixture("editor")
    with contextlib.ExitStack() as cleanups:
        options = *editor.symbols, "--no-inline", "--theme", theme
        test = types.SimpleNamespace(addCleanup=cleanups.callback)
        screen = Terminal(test, editor.path, *options, size=size, env={"TERM": "tmux-256color"})
        screen.expect("rebuild_symbols", without="Reading names")
        for key in SCENES[scene]:
            screen.press(key).expect("Cancel" if key in "t/\\C" else "")
        return svg(screen.screen("-e", "-N"), size, *(("202020", "ffffff") if theme == "light" else ()))


if __name__ == "__main__":
    folder = pathlib.Path(sys.argv[1] if sys.argv[1:] else TOP / "docs/pictures")
    folder.mkdir(exist_ok=True)
    for theme in ("dark", "light", "mono", "colour-blind") if sys.argv[1:] else ("dark",):
        for scene in SCENES if sys.argv[1:] else ("chain", "flame"):
            name = f"{theme}-{scene}" if sys.argv[1:] else scene
            (folder / f"{name}.svg").write_text(take(scene, theme, (80, 24) if sys.argv[1:] else (100, 28)))
