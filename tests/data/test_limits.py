import subprocess
import sys

import pytest

from pcalg_joint.data import limits
from pcalg_joint.errors import LimitError

GB = 10**9
MACHINES = {
    "SLURM, version 2": (
        "0::/slurm/job_7/step_0",
        {"slurm/job_7/memory.max": GB, "slurm/job_7/step_0/memory.max": "max", "slurm/memory.max": 9 * GB},
    ),
    "SLURM, version 1": (
        "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7\n0::/",
        {"memory/slurm/job_7/memory.limit_in_bytes": GB, "memory/memory.limit_in_bytes": 2**63 - 4096},
    ),
    "Docker, version 2": ("0::/", {"memory.max": GB}),
    "Docker, version 1": ("4:memory:/docker/0a1b", {"memory/memory.limit_in_bytes": GB}),
}


@pytest.mark.parametrize(("memberships", "files"), MACHINES.values(), ids=MACHINES)
def test_a_job_is_refused_past_its_control_groups_memory(tmp_path, monkeypatch, memberships, files):
    files = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in {**files, "proc/self/cgroup": memberships}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    found = limits._cgroup_limits(tmp_path)
    assert min(found) == GB
    monkeypatch.setattr(limits, "_cgroup_limits", lambda: found)
    with pytest.raises(LimitError, match=r"needs about 1\.2 GB"):
        limits.check_shape(50_000, 1_000)


def test_a_system_without_control_groups_has_no_such_limit(tmp_path):
    assert limits._cgroup_limits(tmp_path) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("resource", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_what_the_guard_allows_under_ulimit_can_be_allocated(resource, used):
    program = f"""
import numpy, psutil, pytest
from pcalg_joint.data.limits import LimitError, check_memory, memory_limit, within_memory
held, process = numpy.empty(10**9, "u1"), psutil.Process()
process.rlimit(psutil.{resource}, (process.memory_info().{used} + 3 * 10**8,) * 2)
numpy.empty(int(0.95 * memory_limit()), "u1")
with pytest.raises(LimitError, match="0.3 GB"):
    check_memory(4e8, "The job")
with pytest.raises(LimitError, match="more memory"), within_memory():
    numpy.empty(4 * 10**8, "u1")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
