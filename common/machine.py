"""Which machine this is, and what it can know of others that share a disk with it."""

import socket
from contextlib import suppress
from pathlib import Path

# File systems and mount options under which a lock binds only the machine that took it.
_LOCAL_LOCKS = {
    *("beegfs", "fuse.sshfs"),
    *("nolock", "nolocks", "locallocks", "local_lock=all", "local_lock=flock", "local_lock=posix"),  # NFS
    *("localflock", "noflock"),  # Lustre
    "nobrl",  # SMB
}


def identity() -> str:
    """Return the host's name and the id of its running kernel. Containers on one machine share the second."""
    with suppress(OSError):
        return f"{socket.gethostname()} {Path('/proc/sys/kernel/random/boot_id').read_text().strip()}"
    return socket.gethostname()


def sees_locks_of(other: str, folder: Path) -> bool:
    """Tell whether a lock that the machine `other` holds in `folder` would be visible from here."""
    return bool(set(other.split()) & set(identity().split())) or not _mount(folder) & _LOCAL_LOCKS


def is_on_nfs(folder: Path) -> bool:
    return bool(_mount(folder) & {"nfs", "nfs4"})


def _mount(folder: Path) -> set[str]:
    """The type and the options of the file system that holds the folder."""
    import psutil

    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    folder = folder.resolve()
    mount = next((mounts[path] for path in (folder, *folder.parents) if path in mounts), None)
    return {mount.fstype, *mount.opts.split(",")} if mount else set()
