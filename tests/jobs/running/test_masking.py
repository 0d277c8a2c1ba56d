import base64
import bz2
import gzip
import io
import json
import lzma
import random
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from urllib.parse import quote

import pytest

from infx_actions.jobs.running import masking
from infx_actions.jobs.running.masking import SecretMask
from tests.jobs.dispatch.rows import single
from tests.jobs.running.test_job import project
from tests.support.commands import clean_environment

SECRET = "made-up/3f9c'2d7e\"81b3+a6d0"
LINE = f"serving with {SECRET}\n".encode()
MASKED = b"serving with " + b"*" * len(SECRET) + b"\n"


@pytest.fixture
def copied(tmp_path):
    def copied(data, secrets=(SECRET,)):
        (tmp_path / "file").write_bytes(data)
        SecretMask(secrets).copy(tmp_path / "file", tmp_path / "copy")
        assert (tmp_path / "file").read_bytes() == data
        return (tmp_path / "copy").read_bytes()

    return copied


def test_a_secret_is_masked_wherever_the_chunks_end(copied, monkeypatch):
    chance = random.Random(23)
    for _ in range(100):
        monkeypatch.setattr(masking, "_CHUNK_BYTES", chance.randint(1, 90))
        parts = [chance.randbytes(chance.randint(0, 50)) for _ in range(4)]
        assert copied(LINE.join(parts)) == MASKED.join(parts)


def test_a_secret_is_masked_as_programs_print_it():
    traced = subprocess.run(["bash", "-xc", ': "$1"', "", SECRET], capture_output=True, text=True)
    for printed in (json.dumps(SECRET), repr(SECRET), quote(SECRET), traced.stderr):
        assert "81b3" in printed
        assert "81b3" not in SecretMask([SECRET]).text(printed)
    for user in ("a:", "ab:", "abc:"):
        header = base64.b64encode(f"{user}{SECRET}".encode()).decode()
        assert SecretMask([SECRET]).text(header).count("*") >= 32


def test_each_line_of_a_secret_is_masked_and_a_tiny_value_is_not():
    mask = SecretMask(["{\n  first-line\n  second-line\n}\n", "1", ""])
    assert mask.text("{[1] second-line}") == "{[1] ***********}"
    assert not SecretMask(["1", ""])


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_secret_is_masked_in_a_compressed_tar_archive(copied, module):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        entry = tarfile.TarInfo("server.log")
        entry.size = len(LINE)
        archive.addfile(entry, io.BytesIO(LINE))
    with tarfile.open(fileobj=io.BytesIO(copied(module.compress(packed.getvalue())))) as archive:
        assert archive.extractfile("server.log").read() == MASKED


def test_a_secret_is_masked_in_an_archive_inside_a_zip(copied):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.log.gz", gzip.compress(LINE))
    with zipfile.ZipFile(io.BytesIO(copied(packed.getvalue()))) as archive:
        assert gzip.decompress(archive.read("a.log.gz")) == MASKED


def test_of_an_archive_that_was_cut_short_the_readable_part_is_kept(copied):
    kept = gzip.decompress(copied(gzip.compress(LINE * 10_000)[:-20]))
    assert kept.startswith(MASKED * 1000)
    assert SECRET.encode() not in kept


def test_a_cancelled_job_has_its_masked_logs_ready_before_its_launcher_ends(tmp_path):
    # The launcher outlasts the signal, and GitHub kills a cancelled step within seconds.
    project(tmp_path, "trap '' INT; echo \"key $HF_TOKEN\" >server.log; echo ready; sleep 60")
    command = [sys.executable, "-m", "infx_actions.dispatch", "run", "--row", json.dumps(single())]
    env = clean_environment(RUNNER_NAME="fleet_01", RUNNER_TEMP=tmp_path, HF_TOKEN=SECRET)
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True) as job:
        assert "ready\n" in iter(job.stderr.readline, "")
        job.send_signal(signal.SIGINT)
        while not (logs := list(tmp_path.glob("infx-job-*/masked/logs/server.log"))):
            assert job.poll() is None
            time.sleep(0.05)
        job.kill()
    assert (job.returncode, logs[0].read_text()) == (-9, f"key {'*' * len(SECRET)}\n")
