"""A repository whose launcher measures a made-up engine, on a machine that a test steers."""

import json

from tests.support.act_example import CHANGELOG, SMALL_CONFIG
from tests.support.repository import Repository

CONFIGS, SPEED = "configs/small-master.yaml", "engine/speed.txt"
# The machine's folder holds `log`, a line for each measurement, and `steer.py`, which may change
# `speed` by `count`, the number of earlier measurements.
LAUNCHER = """\
import json, os, pathlib
machine, env = pathlib.Path({machine!r}), os.environ
log, conc = machine / "log", int(env["CONC"])
count, speed = len(log.read_text().splitlines()), float(open("engine/speed.txt").read())
with log.open("a") as file:
    print(speed, conc, file=file)
exec((machine / "steer.py").read_text())
rate = 100 * speed / (1 + conc / 32)
row = dict(
    hw=env["RUNNER_TYPE"], infmax_model_prefix=env["MODEL_PREFIX"], model=env["MODEL"],
    framework=env["FRAMEWORK"], precision=env["PRECISION"], isl=8192, osl=1024, tp=int(env["TP"]),
    conc=conc, tput_per_gpu=9 * rate * conc, output_tput_per_gpu=rate * conc, median_intvty=rate,
    median_e2el=1024 / rate, median_ttft=0.1 / speed, recipe_fingerprint=env["RECIPE_FINGERPRINT"],
)
json.dump(row, open(env["RESULT_FILENAME"] + ".json", "w"))
"""
SETTINGS = """\
profile: plain
dispatch:
  launcher: [python3, launch.py]
  result-wait-seconds: 0
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.steer("")

    @property
    def files(self):
        launcher = LAUNCHER.format(machine=str(self.folder))
        return {"launch.py": launcher, SPEED: "1.0\n", CONFIGS: SMALL_CONFIG}

    def steer(self, code):
        """Also starts a new log."""
        (self.folder / "steer.py").write_text(code)
        (self.folder / "log").write_text("")

    @property
    def log(self):
        """The engine's speed and the concurrency of each measurement."""
        lines = map(str.split, (self.folder / "log").read_text().splitlines())
        return [(float(speed), int(conc)) for speed, conc in lines]


class Bench(Machine):
    """With a checkout, for `infx run`."""

    def __init__(self, folder):
        super().__init__(folder)
        runners = "labels:\n  h200: [box_0]\nhardware: {}\n"
        files = {"infx.yaml": SETTINGS, "configs/runners.yaml": runners, CHANGELOG: ""}
        self.repository = Repository.create(folder / "checkout", self.files | files)
        self.output = folder / "out"

    def run(self, *arguments, steer="", output=None):
        self.steer(steer)
        selection = ("--config-keys", "small", "--no-evals", "--output", output or self.output)
        return self.repository.infx("run", *selection, *arguments)

    def edit(self, path, text):
        (self.repository.root / path).write_text(text)

    @property
    def rows(self):
        return json.loads((self.output / "agg_bmk.json").read_text())
