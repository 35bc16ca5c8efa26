"""Make this process kill itself at a given step. `helpers.run_until_killed` runs it in a process of its own."""

import itertools
import os
import pkgutil
import signal
import sys

DISK_EVENTS = "os.rename", "os.remove", "os.rmdir", "os.mkdir", "shutil.copyfile"


def arm(step, count, after):
    taken = itertools.count(1)

    def take_step():
        if next(taken) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    if step == "disk":
        sys.dont_write_bytecode = True  # or an import could count as a step
        sys.addaudithook(lambda event, _: take_step() if event in DISK_EVENTS else None)
        return
    module, name, *text = step.split(":", 2)
    path, _, name = name.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{path}")
    function = getattr(owner, name)

    def doomed(*given, **named):
        counts = not text or any(text[0] in str(each) for each in given if isinstance(each, str | os.PathLike))
        if counts and not after:
            take_step()
        result = function(*given, **named)
        if counts and after:
            take_step()
        return result

    setattr(owner, name, doomed)
