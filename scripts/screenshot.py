#!/usr/bin/env python3
"""Makes docs/screenshot.png: the real kcode, in tmux, fixing a real test with a scripted model.

Needs go, git, tmux 3.4 or later (an older one captures no background after a row's text), rsvg-convert and the DejaVu Sans Mono font.

    scripts/screenshot.py [--theme NAME] [--binary KCODE] [OUTPUT]
"""

import argparse
import html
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
PROMPT = "Retries stop waiting after a long outage. Find out why and fix it."
# Each reply is a text or a tool call.
REPLIES = [
    ("fs_read", {"path": "backoff.go"}),
    ("fs_edit", {"path": "backoff.go", "old_string": "\treturn min(time.Second<<attempt, limit)",
                 "new_string": "\tconst maxShift = 30 // a larger one overflows\n\treturn min(time.Second<<min(attempt, maxShift), limit)"}),
    ("bash", {"command": "go test ./..."}),
    """The shift in `Delay` **overflowed**: at attempt 34 the wait turned negative, and `min` chose it over the limit. It is now capped, and the test passes.

| Attempt | Before | After |
| --: | --- | --- |
| 5 | 32s | 32s |
| 34 | none | 1m0s |
""",
]


class Model(BaseHTTPRequestHandler):
    """Plays REPLIES over the Chat Completions protocol."""

    def do_POST(self):
        size = len(self.rfile.read(int(self.headers["Content-Length"])))
        reply = REPLIES.pop(0)
        delta, finish = {"content": reply}, "stop"
        if isinstance(reply, tuple):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            delta, finish = {"tool_calls": [{"index": 0, "id": f"call_{len(REPLIES)}", "function": function}]}, "tool_calls"
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": {"prompt_tokens": size // 4, "completion_tokens": 60}}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


def cells(capture):
    """Yields (column, row, character, style) for the output of `tmux capture-pane -e`."""
    basic = "000000 cd3131 0dbc79 c9a400 2472c8 bc3fbc 11a8cd e5e5e5 666666 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db ffffff".split()
    style = {}
    for row, line in enumerate(capture.splitlines()):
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
                    style[layer], codes = "#%02x%02x%02x" % tuple(codes[1:4]), codes[4:]
                elif code in (39, 49):
                    style.pop(layer, None)
                elif code >= 30:
                    style[layer] = "#" + basic[code % 10 + 8 * (code >= 90)]


def picture(capture, columns, rows, output):
    """Draws a capture. Box characters are drawn as lines, as terminals do, so that they join."""
    w, h, pad = 9, 19, 14
    boxes = {"─": "M0 9.5H9", "│": "M4.5 0V19", "╭": "M9 9.5Q4.5 9.5 4.5 14V19", "╮": "M0 9.5Q4.5 9.5 4.5 14V19",
             "╰": "M9 9.5Q4.5 9.5 4.5 5V0", "╯": "M0 9.5Q4.5 9.5 4.5 5V0", "├": "M4.5 0V19M4.5 9.5H9", "┤": "M4.5 0V19M4.5 9.5H0",
             "┬": "M0 9.5H9M4.5 9.5V19", "┴": "M0 9.5H9M4.5 9.5V0", "┼": "M0 9.5H9M4.5 0V19"}
    attributes = {1: 'font-weight="bold"', 2: 'opacity="0.6"', 3: 'font-style="italic"', 4: 'text-decoration="underline"', 9: 'text-decoration="line-through"'}
    grid = list(cells(capture))
    paper, backs, marks = grid[0][3].get("bg", "#000000"), [], []
    for column, row, character, style in grid:
        x, y, fg, bg = pad + column * w, pad + row * h, style.get("fg", "#cccccc"), style.get("bg", paper)
        if 7 in style:
            fg, bg = bg, fg
        if bg != paper:
            backs.append(f'<rect x="{x}" y="{y}" width="{w}" height="{h}" fill="{bg}" shape-rendering="crispEdges"/>')
        if character in boxes:
            marks.append(f'<path transform="translate({x} {y})" d="{boxes[character]}" stroke="{fg}" fill="none"/>')
        elif character != " ":
            extra = " ".join(text for code, text in attributes.items() if code in style)
            marks.append(f'<text x="{x}" y="{y + 14}" fill="{fg}" {extra}>{html.escape(character)}</text>')
    svg = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * w + 2 * pad}" height="{rows * h + 2 * pad}" font-family="DejaVu Sans Mono" font-size="15">'
           f'<rect width="100%" height="100%" rx="10" fill="{paper}"/>{"".join(backs + marks)}</svg>')
    subprocess.run(["rsvg-convert", "--zoom", "2", "--output", output], input=svg.encode(), check=True)


def session(home, binary, theme):
    """Runs the session in a scratch home, and returns its last screen."""
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    project = home / "code/retry"
    project.mkdir(parents=True)
    for name, text in FILES.items():
        (project / name).write_text(text)
    (home / ".kcode").mkdir()
    (home / ".kcode/config.toml").write_text(f"""default_model = "local/scripted"
theme = "{theme}"
permissions = {{ mode = "accept-edits", allow = ["bash(go test *)"] }}
providers.local = {{ api = "openai-chat", base_url = "http://127.0.0.1:{server.server_port}/v1" }}
models."local/scripted" = {{ context_window = 200000 }}
""")
    cache = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "GOCACHE": cache}
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=project, env=env, check=True)

    def tmux(*args):
        return subprocess.check_output(["tmux", "-u", "-f", os.devnull, "-S", str(home / "tmux"), *args], env=env, text=True)

    command = shlex.join(["env", "TERM=xterm-256color", "COLORTERM=truecolor", binary, PROMPT])
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), "-c", str(project), command)
    try:
        deadline = time.monotonic() + 120
        while "1m0s" not in (screen := tmux("capture-pane", "-p")) or "interrupts" in screen:
            if time.monotonic() > deadline:
                raise SystemExit(f"the session did not finish:\n{screen}")
            time.sleep(0.2)
        if not re.search(r"ok\s+retry", screen):
            raise SystemExit(f"the project's test did not pass:\n{screen}")
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        tmux("kill-server")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", nargs="?", default=str(ROOT / "docs/screenshot.png"))
    parser.add_argument("--theme", default="wingman-dark")
    parser.add_argument("--binary", help="a kcode that is already built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        binary = os.path.abspath(args.binary or f"{home}/kcode")
        if not args.binary:
            subprocess.run(["go", "build", "-o", binary, "./tools/cmd/kcode"], cwd=ROOT, check=True)
        picture(session(Path(home).resolve(), binary, args.theme), COLUMNS, ROWS, args.output)


if __name__ == "__main__":
    main()
