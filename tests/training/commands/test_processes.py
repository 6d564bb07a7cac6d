import os
import re
import subprocess
import sys

import pytest

from smackdown_agents.specs import load
from smackdown_training.matches import play_match
from support import python


def test_too_many_deals_are_refused_at_once():
    command = [sys.executable, "-m", "smackdown_training", "evaluate", "eager", "--deals", "1e18"]
    assert (
        "over the limit"
        in subprocess.run(command, capture_output=True, text=True, timeout=20).stderr
    )


@pytest.mark.parametrize("words", ["tournament eager never --deals 99", "play <&-"])
@pytest.mark.slow
def test_a_poor_terminal(words, tmp_path):
    command, ascii_only = (
        f"'{sys.executable}' -m smackdown_training {words}",
        {"PYTHONIOENCODING": "ascii"},
    )
    done = subprocess.run(
        command, shell=True, cwd=tmp_path, env=os.environ | ascii_only, capture_output=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False)


@pytest.mark.slow
def test_a_large_tournament_stays_small(tmp_path):
    (tmp_path / "many.py").write_text(
        "from smackdown_env.policies.policy import FixedChance\n"
        + "".join(f"p{it} = FixedChance({it / 60})\n" for it in range(60))
    )
    words = ["tournament", *(f"many:p{it}" for it in range(60)), "--deals", "20"]
    code = f"import smackdown_training.cli as c; assert c.main({words}) == 0"
    code += "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    play_match("classic", load("eager"), load("never"), deals=4)  # so that the engine is compiled
    printed = python("-c", code, cwd=tmp_path)
    assert re.search(r"^60 +many:p", printed, re.M)
    assert int(printed.split()[-1]) < 400_000  # kilobytes


@pytest.mark.slow
def test_a_closed_pipe_loses_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["tournament", "eager", "never", "--deals", "99", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, "-m", "smackdown_training", *words], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert len(list(tmp_path.glob("tournament.*"))) == 4
    assert b"Error" not in done.stderr
