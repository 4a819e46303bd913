import gc
import os
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack
from pathlib import Path

from tests.conftest import running_app
from tests.endpoints import asked, called
from tests.scripted import ScriptedChecker

HOLD_SCRATCH = """import os, pathlib, tempfile
from factify.ui.scratch import scratch_folder
with scratch_folder():
    for folder in (os.environ["GRADIO_TEMP_DIR"], tempfile.mkdtemp()):
        pathlib.Path(folder, "{name}.csv").touch()
    print(flush=True)
    input()"""


def test_what_visitors_send_is_kept_within_a_limit_in_bytes(monkeypatch):
    monkeypatch.setattr("factify.ui.check_tab.KEPT_BYTES", 3_000_000)
    document = "The bridge fell. " * 60_000
    with running_app(ScriptedChecker()) as (url, _):

        def visit():
            assert called(url, "check", "The bridge", document)[0]["label"] == "Support_Text"
            return asked(
                url, "check_answers", "check", claim="The bridge", picture="", sources=[{"document": document}]
            )

        first = visit()
        tracemalloc.start()
        last = [visit() for _ in range(16)][-1]
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        # Gradio holds up to 5 MB of the last few requests too. With no limit, the documents alone would be 16 MB.
        assert held < 12_000_000
        assert "no longer kept" in asked(url, "check_answers", "open", token=first["token"], source=0)["error"]
        assert "Supported" in asked(url, "check_answers", "open", token=last["token"], source=0)["verdict"]


def test_files_left_by_a_killed_app_go_at_the_next_start_and_a_running_apps_stay(tmp_path):
    def left():
        return sorted(path.stem for path in tmp_path.rglob("*.csv"))

    with ExitStack() as stack:

        def start(name):
            command, environment = [sys.executable, "-c", HOLD_SCRATCH.format(name=name)], {"GRADIO_TEMP_DIR": tmp_path}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
            process = stack.enter_context(subprocess.Popen(command, env=os.environ | environment, **pipes))
            process.stdout.readline()
            return process

        killed, running = start("killed"), start("running")
        killed.kill()
        killed.wait()
        assert left() == ["killed", "killed", "running", "running"]
        start("next").communicate(b"\n")
        assert left() == ["running", "running"]
        running.communicate(b"\n")
    assert not list(tmp_path.glob("factify-*"))
