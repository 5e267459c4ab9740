"""`learn` in a process of its own: pipes, signals, kills and a terminal."""

import os
import pty
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands import assert_holds, examples, line, write
from support import COMMAND, run

from streamtext import load

pytestmark = pytest.mark.compiled_only

ROWS = examples(2000)
TIMES = 20


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write(tmp_path_factory.mktemp("large") / "a.jsonl", ROWS * TIMES)


@contextmanager
def learning(*arguments, **options):
    options = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options
    # A shell starts a background job with SIGINT ignored, and `learn` would respect that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    command = [*COMMAND, "learn", *map(str, arguments)]
    with subprocess.Popen(command, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def saved(path):
    return load(path).examples if path.exists() else 0


def feed(process, rows):
    process.stdin.writelines(map(line, rows))
    process.stdin.flush()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_idle_pipe_is_saved_by_time(tmp_path, jobs):
    path = tmp_path / "m"
    with learning("-", "--model", path, "--snapshot-every", 0.05, "--jobs", jobs) as process:
        feed(process, ROWS[:300])
        wait_for(lambda: saved(path) == 300)
        feed(process, ROWS[300:500])
        assert "Learned 500 examples" in process.communicate()[0]
    assert_holds(path, ROWS[:500])


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 2), (signal.SIGTERM, 1)])
def test_a_signal_saves_what_a_waiting_pipe_has_given(tmp_path, number, jobs):
    path, rejects = tmp_path / "m", tmp_path / "rejects"
    with learning("-", "--model", path, "--jobs", jobs, "--rejects", rejects) as process:
        if jobs == 1:
            feed(process, [*ROWS[:300], "{the last line"])
            wait_for(lambda: rejects.exists() and rejects.read_text())
        else:  # a pipe holds far less than this, so most of it is read when the write returns
            feed(process, [*ROWS[:300], *[" " * 1000] * 3000])
        os.killpg(process.pid, number)  # as a terminal does, to the workers too
        assert process.wait() == 128 + number
        assert f"Stopped by {number.name}" in process.stderr.read()
    assert_holds(path, ROWS[:300])


@pytest.mark.parametrize("options", [[], ["--jobs", 2]])
def test_kills_neither_lose_nor_repeat_an_example(tmp_path, large, options):
    path = tmp_path / "m"
    arguments = [large, "--model", path, *options]
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        before = saved(path)
        with learning(*arguments, "--snapshot-every", 0.001) as process:
            wait_for(lambda: saved(path) > before or process.poll() is not None)  # noqa: B023
            process.send_signal(number)
            process.communicate()  # it ends only once the workers have gone too
        assert before or 0 < saved(path) < len(ROWS) * TIMES
    run("learn", *arguments)
    assert_holds(path, ROWS * TIMES)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the worker through /proc")
def test_a_worker_that_dies_fails_the_run_and_spoils_no_snapshot(tmp_path):
    path = tmp_path / "m"
    with learning("-", "--model", path, "--jobs", 2, "--snapshot-every", 0.05) as process:
        feed(process, ROWS[:300])
        wait_for(lambda: saved(path) == 300)
        (worker,) = [
            int(stat.parent.name)
            for stat in Path("/proc").glob("[0-9]*/stat")
            if parent_of(stat) == process.pid
            and b"spawn_main" in stat.with_name("cmdline").read_bytes()
        ]
        os.kill(worker, signal.SIGKILL)
        assert process.wait() == 1
        assert "process died" in process.stderr.read()
    assert_holds(path, ROWS[:300])


def parent_of(stat):
    try:
        return int(stat.read_text().rpartition(")")[2].split()[1])
    except OSError:
        return None


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.set_blocking(screen, False)

    def shown():
        feed(process, ROWS[:1])
        try:
            return b"learning" in os.read(screen, 4096)
        except BlockingIOError:
            return False

    with learning("-", "--model", tmp_path / "m", stderr=terminal) as process:
        wait_for(shown)
    os.close(screen)
    os.close(terminal)
