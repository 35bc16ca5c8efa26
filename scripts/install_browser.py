"""Make sure that the browser tests have a Chromium: the one on PATH, else apt's, else Playwright's.

With --firefox, also a Firefox: the one on PATH, else apt's.
"""

import os
import shutil
import subprocess
import sys


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def succeeds(*command: str) -> bool:
    return subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode == 0


def firefox() -> str | None:
    return shutil.which("firefox-esr") or shutil.which("firefox")


def apt_install(*packages: str) -> None:
    apt = ["apt-get", "-qq", "-y"] if os.geteuid() == 0 else ["sudo", "-n", "apt-get", "-qq", "-y"]
    if shutil.which("apt-get") and shutil.which(apt[0]) and succeeds(*apt, "update"):
        succeeds(*apt, "install", *packages)


if __name__ == "__main__":
    if "--firefox" in sys.argv and not firefox():
        apt_install("firefox-esr")
        if not firefox():
            sys.exit("Firefox could not be installed. Put it on PATH.")
    if not chromium():
        apt_install("chromium", "fonts-noto-cjk", "fonts-noto-color-emoji")
    if not chromium() and not succeeds(sys.executable, "-m", "playwright", "install", "chromium"):
        sys.exit("No browser could be installed. Put Chromium on PATH.")
