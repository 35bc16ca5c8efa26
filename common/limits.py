"""The memory and the cores that this process may use. Under Slurm or Docker they are less than the host has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_PROCESS = Path("/proc/self")


def memory() -> int:
    """Return how many bytes of memory this process may use."""
    allowed = [psutil.virtual_memory().total]
    for group in _control_groups("memory"):
        for name in "memory.max", "memory.high", "memory.limit_in_bytes":
            allowed += _numbers(group / name)
    job_cores = _slurm("CPUS_ON_NODE") or _slurm("CPUS_PER_TASK") or 1
    if megabytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * job_cores:
        allowed.append(megabytes << 20)
    return min(allowed)


def cores() -> int:
    allowed = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            match [number for name in names for number in _numbers(group / name)]:
                case [quota, period]:
                    allowed.append(math.ceil(quota / period))
    if granted := _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"):
        allowed.append(granted)
    return min(allowed)


def _slurm(name: str) -> int:
    """Read one of a Slurm job's limits. Zero means that there is none, as in Slurm's own `--mem=0`."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _numbers(file: Path) -> list[int]:
    """Read the limits in a cgroup's file. `max` and `-1` mean no limit, and are left out."""
    with suppress(OSError):
        return [int(word) for word in file.read_text().split() if word.isdecimal()]
    return []


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup (version 1 or 2) and of all above it, since their limits apply too."""
    try:
        memberships = [line.split(":", 2) for line in (_PROCESS / "cgroup").read_text().splitlines()]
        mounts = [line.split() for line in (_PROCESS / "mountinfo").read_text(errors="replace").splitlines()]
    except OSError:  # only Linux has them
        return
    paths = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    for _, _, _, root, mount_point, *_, file_system, _, options in mounts:
        if file_system == "cgroup2":
            path = paths.get("")
        elif file_system == "cgroup" and controller in options.split(","):
            path = paths.get(controller)
        else:
            continue
        if path:
            # A container can have its own group mounted as the root.
            inside = path.relative_to(root) if path.is_relative_to(root) else Path()
            yield from (mount_point / group for group in (inside, *inside.parents))
