"""Many users browse the wide source while another source loads. They send what a browser tab would."""

import json
import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import browser
from common import COMMAND, WIDE, draw, expanded

import syntaxlens
from syntaxlens.dash_app.framework.access import home_token
from syntaxlens.dash_app.framework.address import feature_path
from syntaxlens.store.server import Server

USERS, MINUTES = 20, 5
_PAUSE = 1, 7  # seconds between a user's clicks
_OTHER = "beside"


def measure(work: Path) -> dict[str, Any]:
    features, other = draw(WIDE, 5000), expanded(work, "large.narrow")
    if _OTHER in syntaxlens.sources()["source"]:
        syntaxlens.remove(_OTHER)
    times, errors, memory = list[float](), list[str](), list[str]()
    headers = {"Content-Type": "application/json", "Authorization": f"token {home_token()}"}

    def browse(url: str, end: float) -> None:
        shown: list[str] = []
        time.sleep(random.uniform(0, 30))  # they do not all arrive at once
        while (start := time.perf_counter()) < end:
            address = f"{feature_path(random.choice(features))}?view={random.choice(browser.VIEWS)}"
            asked = json.dumps({"url": address, "screen": [1440, 860], "shown": shown}).encode()
            try:
                with urlopen(Request(f"{url}/_show", asked, headers)) as response:
                    answer = json.load(response)
            except OSError as error:
                errors.append(f"{address}: {error}")
            else:
                times.append(time.perf_counter() - start)
                if not (shown := answer["shown"]):  # a message stands in the page's place
                    errors.append(f"{address}: {answer['title']}")
            time.sleep(random.uniform(*_PAUSE))

    with browser.served() as (url, app), ThreadPoolExecutor(USERS) as pool:
        load = subprocess.Popen([*COMMAND, "load", other, "--source", _OTHER], stderr=subprocess.DEVNULL)
        users = [pool.submit(browse, url, time.perf_counter() + 60 * MINUTES) for _ in range(USERS)]
        for _ in range(MINUTES):
            time.sleep(60)
            sizes = (process.memory_info().rss / 1e6 for process in (app, Server.of_home().process()))
            state = ", loading" if load.poll() is None else ""
            memory.append("app {:.0f} MB, Neo4j {:.0f} MB".format(*sizes) + state)
        for user in users:
            user.result()
    return {
        "requests": len(times),
        "errors": errors,
        "median, ms": round(1000 * statistics.median(times)),
        "95th percentile, ms": round(1000 * statistics.quantiles(times, n=20)[-1]),
        "after each minute": memory,
        "the load's exit status": load.wait(),
    }
