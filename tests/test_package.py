import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

JUDGE_A_POST = """
import pathlib, earlyrisk.model
from earlyrisk.model.detector import load_detectors
from earlyrisk.service.client import Client
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http.app import create_app
from earlyrisk.service.http.server import in_background
from earlyrisk.service.stores.sqlite import SqliteStore

detectors = load_detectors(["depression", "gambling"])
with Engine(detectors, SqliteStore(pathlib.Path("data"))) as engine:
    with in_background(create_app(engine)) as url, Client(url) as client:
        decisions = client.post("sam", "I gambled away my wages again and I cannot stop.")
print(earlyrisk.model.__file__, *(each.decision for each in decisions))
"""


def test_the_wheel_holds_every_file_and_serves_from_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("model", "service"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        f"earlyrisk/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)
    printed = subprocess.check_output(
        [sys.executable, "-c", JUDGE_A_POST],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"},
        text=True,
    )
    assert printed.split() == [str(site / "earlyrisk/model/__init__.py"), "0", "1"]


def test_the_gpu_check_needs_only_torch_and_sentence_transformers():
    absent = "pydantic captum msgspec platformdirs fastapi redis matplotlib dateutil"
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent.split()}));"
        "runpy.run_path('benchmarks/gpu_check.py', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "--device", "auto", "--posts", "60"]
    env = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert "lowest cosine" in subprocess.check_output(command, cwd=ROOT, env=env, text=True)
