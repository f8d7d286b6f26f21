"""Real processes, started by real scripts."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from harness.serving import eventually
from thermdata import ThermdataError
from thermdata.jobs import Ending, Worker, WorkerLostError, is_alive, spawn, stop

HERE = "tests.jobs.test_worker"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def noisy(value):
    print("a stray print", flush=True)
    os.write(1, b"\x80\x04 and bytes")
    return value, sys.stdin.read()


def refuse():
    raise ThermdataError("Do it otherwise.")


def later(file):
    answer = Future()
    threading.Thread(target=lambda: answer.set_result(eventually(file.exists))).start()
    return answer


def work(folder):
    """Leaves a file for each stage that it reaches."""
    try:
        Path(folder, "begun").touch()
        eventually(Path(folder, "go on").exists)
        Path(folder, "finished").touch()
    finally:
        Path(folder, "cleaned up").touch()


def stages(folder):
    return [name for name in ("finished", "cleaned up") if (folder / name).exists()]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.fixture
def worker(tmp_path):
    with closing(Worker("The test", log=tmp_path / "log")) as worker:
        yield worker


@contextmanager
def starter(folder, ending, then="call.result()"):
    """A script with no main guard, as users write them, and its worker once that is at work."""
    (folder / "script.py").write_text(
        "import os, signal\n"
        "from thermdata.jobs import Worker\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"worker = Worker('The test', ending='{ending}')\n"
        f"call = worker.submit('{HERE}:work', {str(folder)!r})\n"
        "try:\n"
        "    print(worker.process.pid, flush=True)\n"
        f"    {then}\n"
        "except KeyboardInterrupt:\n"
        "    open('go on', 'w').close()\n"
        "    call.result()\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "script.py"], cwd=folder, start_new_session=True, **pipes) as script:
        try:
            yield script, psutil.Process(int(script.stdout.readline()))
        finally:
            script.kill()


def test_prints_and_reads_of_stdin_never_meet_the_calls(worker, tmp_path):
    large = bytes(range(256)) * 20_000
    calls = [worker.submit(f"{HERE}:noisy", value) for value in (1, large, None)]
    assert [call.result(120) for call in calls] == [(1, ""), (large, ""), (None, "")]
    assert (tmp_path / "log").read_bytes().count(b"a stray print") == 3


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ([f"{HERE}:refuse"], r"^Do it otherwise\.$"),
        ([open, "no such file"], "no such file"),
        ([divmod, 1, 0], r"The test hit an error .*ZeroDivisionError.* Details are in .*log"),
        (["no_such_module:main"], "ModuleNotFoundError"),
        ([threading.Lock], "cannot pickle"),
    ],
)
def test_a_failure_is_a_sentence_and_the_worker_goes_on(worker, call, reason):
    before = worker.submit(os.getpid)
    with pytest.raises(ThermdataError, match=reason):
        worker.submit(*call).result(120)
    assert worker.submit(os.getpid).result(120) == before.result()


def test_a_crash_fails_the_calls_that_wait_and_the_next_gets_a_new_process(worker):
    first, *lost = worker.submit(os.getpid), worker.submit(os._exit, 3), worker.submit(os.getpid)
    assert [type(call.exception(120)) for call in lost] == [WorkerLostError] * 2
    assert worker.submit(os.getpid).result(120) != first.result()


def test_a_future_answers_later_and_frees_the_worker(worker, tmp_path):
    slow = worker.submit(f"{HERE}:later", tmp_path / "now")
    assert (worker.submit(abs, -1).result(120), slow.done()) == (1, False)
    (tmp_path / "now").touch()
    assert slow.result(120) is True


def test_run_once_has_its_own_environment_and_leaves_no_process():
    worker = Worker("The test", environment=os.environ | {"COLOUR": "red"})
    assert worker.run_once(os.getenv, "COLOUR").result(120) == "red"
    eventually(lambda: not worker.process.is_running())


def test_files_in_the_working_folder_are_not_imported(worker, tmp_path, monkeypatch):
    (tmp_path / "queue.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert worker.submit(abs, -1).result(120) == 1


@posix
@pytest.mark.parametrize(("ending", "reached"), [(Ending.AT_ONCE, []), (Ending.UNWIND, ["cleaned up"])])
def test_closing_cancels_a_call(tmp_path, ending, reached):
    worker = Worker("The test", ending=ending)
    call = worker.submit(f"{HERE}:work", tmp_path)
    eventually((tmp_path / "begun").exists)
    worker.close()
    assert (is_alive(worker.process), type(call.exception(120)), stages(tmp_path)) == (False, WorkerLostError, reached)


@posix
@pytest.mark.parametrize(("ending", "reached"), [(Ending.AT_ONCE, []), (Ending.UNWIND, ["cleaned up"])])
def test_a_worker_ends_with_a_killed_starter(tmp_path, ending, reached):
    with starter(tmp_path, ending) as (script, child):
        eventually((tmp_path / "begun").exists)
        script.kill()
        eventually(lambda: not is_alive(child), 60)
        assert (stages(tmp_path), script.stderr.read()) == (reached, b"")


def test_a_worker_can_outlive_a_starter_that_died_before_it_began(tmp_path):
    with starter(tmp_path, Ending.OUTLIVE, then="os._exit(0)") as (script, child):
        script.wait()
        eventually((tmp_path / "begun").exists)
        (tmp_path / "go on").touch()
        eventually(lambda: not is_alive(child))
    assert stages(tmp_path) == ["finished", "cleaned up"]


@posix
@pytest.mark.parametrize("begun", [False, True])
def test_ctrl_c_is_for_the_starter_alone(tmp_path, begun):
    with starter(tmp_path, Ending.AT_ONCE) as (script, child):
        if begun:
            eventually((tmp_path / "begun").exists)
            child.send_signal(signal.SIGINT)  # As where process groups don't keep it away.
        os.killpg(script.pid, signal.SIGINT)
        assert (script.wait(120), script.stderr.read()) == (0, b"")
        eventually(lambda: not is_alive(child))
    assert stages(tmp_path) == ["finished", "cleaned up"]


@posix
def test_a_program_that_will_not_stop_is_killed(tmp_path):
    code = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(1, flush=True); time.sleep(600)"
    process = spawn([sys.executable, "-c", code], tmp_path / "log")
    eventually((tmp_path / "log").read_text)
    stop(process, grace=0.1)
    assert not is_alive(process)
