"""Install Biome, which lints the app's JavaScript, from conda-forge into the folder that is given."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str) -> None:
    packages = await solve(["conda-forge"], ["biome 2.4.*"], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
