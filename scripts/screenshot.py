#!/usr/bin/env python3
"""Makes docs/screenshot.png and docs/recording.svg: the real kcode, in tmux, fixing a real test with a scripted model.

Needs go, git, tmux 3.4 or later (an older one captures no background after a row's text), rsvg-convert and the DejaVu Sans Mono font.

    scripts/screenshot.py [--theme NAME] [--binary KCODE] [FOLDER]
"""

import argparse
import html
import itertools
import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
import time
import unicodedata
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 100, 32

FILES = {
    "go.mod": "module retry\n\ngo 1.26\n",
    "backoff.go": """package retry

import "time"

// Delay returns the wait before an attempt, at most limit.
func Delay(attempt int, limit time.Duration) time.Duration {
	return min(time.Second<<attempt, limit)
}
""",
    "backoff_test.go": """package retry

import (
	"testing"
	"time"
)

func TestLateAttempt(t *testing.T) {
	if got := Delay(34, time.Minute); got != time.Minute {
		t.Errorf("Delay(34) = %v, want 1m0s", got)
	}
}
""",
}
PROMPT = "/plan Retries stop waiting after a long outage."
# Each reply is a text or a tool call.
REPLIES = [
    ("fs_read", {"path": "backoff.go"}),
    ("grep", {"pattern": r"Delay\("}),
    ("fs_read", {"path": "backoff_test.go"}),
    """`Delay` shifts a second left by the attempt. From attempt 34 on that **overflows**, so the wait turns negative.

1. Cap the shift in `backoff.go`.
2. Run the tests.
""",
    ("fs_edit", {"path": "backoff.go", "old_string": "\treturn min(time.Second<<attempt, limit)",
                 "new_string": "\tconst maxShift = 30 // a larger one overflows\n\treturn min(time.Second<<min(attempt, maxShift), limit)"}),
    ("bash", {"command": "go test ./..."}),
    """The shift is now capped, and the test passes.

| Attempt | Before | After |
| --: | --- | --- |
| 5 | 32s | 32s |
| 34 | none | 1m0s |
""",
]


class Model(BaseHTTPRequestHandler):
    """Plays REPLIES over the Chat Completions protocol."""

    def do_POST(self) -> None:
        size = len(self.rfile.read(int(self.headers["Content-Length"])))
        reply = REPLIES.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        time.sleep(0.4)
        if isinstance(reply, tuple):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            self.send({"tool_calls": [{"index": 0, "id": f"call_{len(REPLIES)}", "function": function}]})
        else:
            for word in re.findall(r"\S+\s*", reply):
                self.send({"content": word})
                time.sleep(0.03)
        self.send({}, "tool_calls" if isinstance(reply, tuple) else "stop", {"prompt_tokens": size // 4, "completion_tokens": 60})
        self.wfile.write(b"data: [DONE]\n\n")

    def send(self, delta: dict, finish: str | None = None, usage: dict | None = None) -> None:
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def cells(capture):
    """Yields (column, row, character, style) for the output of `tmux capture-pane -e`."""
    basic = ["000000", "cd3131", "0dbc79", "c9a400", "2472c8", "bc3fbc", "11a8cd", "e5e5e5"]
    basic += ["666666", "f14c4c", "23d18b", "f5f543", "3b8eea", "d670d6", "29b8db", "ffffff"]
    style = {}
    for row, line in enumerate(re.sub(r"\x1b]8;.*?\x1b\\", "", capture).splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                yield column, row, character, dict(style)
                column += 2 if unicodedata.east_asian_width(character) == "W" else 1
                continue
            codes = [int(code or 0) for code in codes.split(";")]
            while codes:
                code = codes.pop(0)
                layer = "fg" if code // 10 in (3, 9) else "bg"
                if code == 0:
                    style = {}
                elif code < 10:
                    style[code] = True
                elif code in (38, 48):
                    style[layer], codes = "#{:02x}{:02x}{:02x}".format(*codes[1:4]), codes[4:]
                elif code in (39, 49):
                    style.pop(layer, None)
                elif code >= 30:
                    style[layer] = "#" + basic[code % 10 + 8 * (code >= 90)]


CELL_WIDTH, CELL_HEIGHT, PADDING = 9, 19, 14
# Box characters are drawn as lines, as terminals do, so that they join.
BOXES = {"│": "m4.5 0v19", "╭": "m9 9.5q-4.5 0-4.5 4.5v5", "╮": "m0 9.5q4.5 0 4.5 4.5v5", "╰": "m9 9.5q-4.5 0-4.5-4.5v-5",
         "╯": "m0 9.5q4.5 0 4.5-4.5v-5", "├": "m4.5 0v19m0-9.5h4.5", "┤": "m4.5 0v19m0-9.5h-4.5", "┬": "m0 9.5h9m-4.5 0v9.5",
         "┴": "m0 9.5h9m-4.5 0v-9.5", "┼": "m0 9.5h9m-4.5-9.5v19"}
ATTRIBUTES = {1: ' font-weight="bold"', 2: ' opacity="0.6"', 3: ' font-style="italic"', 4: ' text-decoration="underline"',
              9: ' text-decoration="line-through"'}


def draw_row(row: list[tuple[int, int, str, dict]], paper: str) -> str:
    """Returns the SVG of one row of cells. Each word has its own place, so that another font keeps the columns."""
    backs, marks = [], []
    for style, run in itertools.groupby(row, key=lambda cell: cell[3]):
        columns, _, characters, _ = zip(*run)
        fg, bg = style.get("fg", "#cccccc"), style.get("bg", paper)
        if 7 in style:
            fg, bg = bg, fg
        if bg != paper:
            size = f'width="{len(columns) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
            backs.append(f'<rect x="{columns[0] * CELL_WIDTH}" {size} fill="{bg}" shape-rendering="crispEdges"/>')
        extra = "".join(text for code, text in ATTRIBUTES.items() if code in style)
        for word in re.finditer(r"─+|[!-~]+|\S", "".join(characters)):
            x, width = columns[word.start()] * CELL_WIDTH, len(word[0]) * CELL_WIDTH
            if word[0][0] == "─" or word[0] in BOXES:
                marks.append(f'<path d="M{x} 0{BOXES.get(word[0], f"m0 9.5h{width}")}" stroke="{fg}" fill="none"/>')
            else:
                marks.append(f'<text x="{x}" y="14" textLength="{width}" fill="{fg}"{extra}>{html.escape(word[0])}</text>')
    return "".join(backs + marks)


def draw(frames: list[tuple[str, float]]) -> str:
    """Returns an SVG that shows each capture for its seconds, in a loop. Without animation it shows the last."""
    rows: dict[str, int] = {}
    paper = next(cells(frames[-1][0]))[3].get("bg", "#000000")
    groups, start, total = [], 0.0, sum(seconds for _, seconds in frames)
    for number, (capture, seconds) in enumerate(frames):
        uses = ""
        for y, row in itertools.groupby(cells(capture), key=lambda cell: cell[1]):
            if drawn := draw_row(list(row), paper):
                uses += f'<use href="#r{rows.setdefault(drawn, len(rows))}" y="{y * CELL_HEIGHT}"/>'
        times = f"0;{start / total:.4f};{(start + seconds) / total:.4f}"
        animation = f'<animate attributeName="display" values="none;inline;none" keyTimes="{times}" dur="{total:.1f}s" repeatCount="indefinite"/>'
        groups.append(f'<g display="{"inline" if number == len(frames) - 1 else "none"}">{animation * (len(frames) > 1)}{uses}</g>\n')
        start += seconds
    definitions = "".join(f'<g id="r{number}">{drawn}</g>\n' for drawn, number in rows.items())
    size = f'width="{COLUMNS * CELL_WIDTH + 2 * PADDING}" height="{ROWS * CELL_HEIGHT + 2 * PADDING}"'
    return (f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15">\n'
            f'<defs>\n{definitions}</defs><rect width="100%" height="100%" rx="10" fill="{paper}"/>\n'
            f'<g transform="translate({PADDING} {PADDING})">\n{"".join(groups)}</g></svg>\n')


def picture(capture: str, output: Path) -> None:
    subprocess.run(["rsvg-convert", "--zoom", "2", "--output", output], input=draw([(capture, 1)]).encode(), check=True)


def session(home: Path, binary: str, theme: str) -> list[tuple[str, float]]:
    """Runs the session in a scratch home, and returns its screens, each with the seconds to show it for."""
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    project = home / "code/retry"
    project.mkdir(parents=True)
    for name, text in FILES.items():
        (project / name).write_text(text)
    (home / ".kcode").mkdir()
    (home / ".kcode/config.toml").write_text(f"""default_model = "local/scripted"
theme = "{theme}"
permissions = {{ allow = ["bash(go test *)"] }}
providers.local = {{ api = "openai-chat", base_url = "http://127.0.0.1:{server.server_port}/v1" }}
models."local/scripted" = {{ context_window = 200000 }}
""")
    cache = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "GOCACHE": cache}
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=project, env=env, check=True)

    def tmux(*args):
        return subprocess.check_output(["tmux", "-u", "-f", os.devnull, "-S", str(home / "tmux"), *args], env=env, text=True)

    frames: list[tuple[str, float]] = []

    def record(seconds: float) -> None:
        time.sleep(min(seconds, 1))
        frames.append((tmux("capture-pane", "-p", "-e", "-N"), seconds))

    def record_until(pattern: str) -> None:
        """Records what happens, without the frames in which only the spinner and its clock move."""
        deadline, last = time.monotonic() + 120, ""
        while not re.search(pattern, screen := tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise SystemExit(f"the session did not come to {pattern}:\n{screen}")
            still = re.sub(r".*interrupts.*", "", screen)
            if still != last:
                record(0.25)
            last = still
            time.sleep(0.05)

    command = shlex.join(["env", "TERM=xterm-256color", "COLORTERM=truecolor", binary])
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), "-c", str(project), command)
    try:
        record_until("local/scripted")
        frames.clear()
        for word in re.findall(r"\S+\s*", PROMPT):
            tmux("send-keys", "-l", word)
            record(0.2)
        tmux("send-keys", "Enter")
        record_until("Go ahead with this plan")
        record(3)
        tmux("send-keys", "Enter")
        record_until(r"(?s)ok\s+retry.*1m0s.*Ask for anything")
        record(5)
        return frames
    finally:
        tmux("kill-server")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs")
    parser.add_argument("--theme", default="wingman-dark")
    parser.add_argument("--binary", help="a kcode that is already built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        binary = os.path.abspath(args.binary or f"{home}/kcode")
        if not args.binary:
            subprocess.run(["go", "build", "-o", binary, "./tools/cmd/kcode"], cwd=ROOT, check=True)
        frames = session(Path(home).resolve(), binary, args.theme)
    picture(frames[-1][0], args.folder / "screenshot.png")
    (args.folder / "recording.svg").write_text(draw(frames), encoding="utf-8")


if __name__ == "__main__":
    main()
