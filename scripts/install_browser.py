"""Make sure that the browser tests have a Chromium: the one on PATH, else apt's, else Playwright's."""

import os
import shutil
import subprocess
import sys


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def succeeds(*command: str) -> bool:
    return subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode == 0


if __name__ == "__main__":
    if not chromium() and shutil.which("apt-get"):
        apt = ["apt-get", "-qq", "-y"] if os.geteuid() == 0 else ["sudo", "-n", "apt-get", "-qq", "-y"]
        if shutil.which(apt[0]) and succeeds(*apt, "update"):
            succeeds(*apt, "install", "chromium", "fonts-noto-cjk", "fonts-noto-color-emoji")
    if not chromium() and not succeeds(sys.executable, "-m", "playwright", "install", "chromium"):
        sys.exit("No browser could be installed. Put Chromium on PATH.")
