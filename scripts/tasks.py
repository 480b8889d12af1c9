#!/usr/bin/env python3
"""Gives an agent the tasks of tasks.toml, one at a time, and counts those that it does.

    scripts/tasks.py --model anthropic/claude-sonnet-5-5
    scripts/tasks.py --agent 'pi --no-session -p {prompt}'

The agent runs as you, with your settings and keys, and may run any command without asking.
This needs Python 3.11 and a POSIX shell.
"""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

KCODE = "kcode -p {prompt} --permission-mode bypass --max-rounds 20"
CHECK_SECONDS = 60


@dataclass
class Task:
    name: str
    prompt: str
    check: str
    solution: str
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Run:
    stdout: str
    stderr: str
    status: int


def run(argv: list[str], folder: Path, seconds: float, env: dict[str, str] | None = None) -> Run:
    """Runs a command, and ends it and its children when its time is up."""
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        process = subprocess.Popen(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True)
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            print(f"stopped after {seconds:g} s", file=err, flush=True)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        return Run(out.read(), err.read(), process.wait())


def attempt(task: Task, argv: list[str], folder: Path, seconds: float) -> tuple[bool, Run]:
    """Runs argv among the task's files in a new folder, and says whether the task is then done."""
    folder.mkdir()
    for name, text in task.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    agent = run(argv, folder, seconds)
    answer = agent.stdout.replace("\0", "")[-10_000:]
    checked = run(["sh", "-c", task.check], folder, CHECK_SECONDS, os.environ | {"ANSWER": answer})
    return checked.status == 0, agent


def verify(tasks: list[Task]) -> int:
    """Returns an exit status that says whether each check tells its solution from an echo of its prompt."""
    wrong = []
    for task in tasks:
        with tempfile.TemporaryDirectory() as scratch:
            before, _ = attempt(task, ["echo", task.prompt], Path(scratch, "before"), CHECK_SECONDS)
            after, _ = attempt(task, ["sh", "-c", task.solution], Path(scratch, "after"), CHECK_SECONDS)
        if before or not after:
            wrong.append(task.name)
    print(f"wrong checks: {', '.join(wrong)}" if wrong else f"{len(tasks)} checks are right")
    return 1 if wrong else 0


def measure(tasks: list[Task], command: list[str], seconds: float) -> None:
    out = Path(tempfile.mkdtemp(prefix="kcode-tasks-"))
    # Every task runs at one path. Agents put it in their system prompt, which a local server then reads only once.
    folder = out / "project"
    passed = 0
    for task in tasks:
        began = time.monotonic()
        done, agent = attempt(task, [word.replace("{prompt}", task.prompt) for word in command], folder, seconds)
        passed += done
        folder.rename(out / task.name)
        (out / f"{task.name}.log").write_text(f"{agent.stdout}\n--- stderr, exit status {agent.status}\n{agent.stderr}")
        print(f"{'pass' if done else 'FAIL'}  {task.name:16} {time.monotonic() - began:5.0f} s  exit {agent.status}", flush=True)
    print(f"{passed} of {len(tasks)} done. What each left behind is in {out}")


def main() -> int:
    tasks = [Task(**fields) for fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["task"]]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="passed on to the agent as --model")
    parser.add_argument("--agent", default=KCODE, help="the command that prints the answer to {prompt} (default: %(default)s)")
    parser.add_argument("--only", action="append", choices=[task.name for task in tasks], metavar="TASK", help="run this task; repeatable")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each task (default: %(default)s)")
    parser.add_argument("--verify", action="store_true", help="test the checks themselves, with no model")
    options = parser.parse_args()

    tasks = [task for task in tasks if not options.only or task.name in options.only]
    if options.verify:
        return verify(tasks)
    command = shlex.split(options.agent) + (["--model", options.model] if options.model else [])
    if "{prompt}" not in options.agent:
        parser.error("--agent needs {prompt} where the task's text goes")
    program = shutil.which(command[0])
    if not program:
        parser.error(f"{command[0]} is not on PATH")
    measure(tasks, [os.path.abspath(program), *command[1:]], options.timeout)
    return 0


if __name__ == "__main__":
    sys.exit(main())
