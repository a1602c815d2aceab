import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.proscript.metrics import script_text
from tests.support.tasks import sample_examples

pytestmark = pytest.mark.slow


def test_agrees_with_bleurt_pytorch_under_transformers_4(tmp_path):
    if not (packages := os.environ.get("COCOGEN_BLEURT_PACKAGES")):
        pytest.skip("scripts/test installs bleurt-pytorch with transformers 4, and sets COCOGEN_BLEURT_PACKAGES")
    examples = sample_examples("cocogen_proscript_script")
    answers = [(example, other.gold) for example in examples[:2] for other in examples]
    pairs = [(script_text(example.gold), script_text(script)) for example, script in answers]
    command = [sys.executable, Path(__file__).with_name("bleurt_oracle.py"), tmp_path, json.dumps(pairs)]
    expected = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": packages}))
    assert max(expected) - min(expected) > 0.01
    assert BENCHMARKS["proscript_script"].specifics.learned.load("bleurt", str(tmp_path))(answers) == pytest.approx(
        expected, abs=1e-4
    )
