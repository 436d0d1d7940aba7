"""Installs the native runtime from conda-forge, without root or conda."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from ..errors import Error
from .native import cache_folder

PACKAGES = (
    "shaderc ==2026.3",
    "libvulkan-loader ==1.4.357.0",
    "moltenvk" if sys.platform == "darwin" else "mesa-lavapipe ==26.2.3",
)
VALIDATION_LAYER = "vulkan-validation-layers ==1.4.341.0"
# Claims the folder, and lists its packages once they are all in place.
_RECEIPT = "vkinteractive-packages.txt"
_LOCK = "vkinteractive-setup.lock"


def installed_packages(folder: Path) -> list[str]:
    receipt = folder / _RECEIPT
    return receipt.read_text().splitlines() if receipt.exists() else []


def was_started(folder: Path) -> bool:
    return (folder / _RECEIPT).exists()


def install(folder: Path, packages: Sequence[str]) -> None:
    """Does nothing if `folder` has the packages. Safe to run twice at once, and again after being cut off."""
    if set(packages) <= set(installed_packages(folder)):
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(entry.name != _LOCK for entry in folder.iterdir()) and not was_started(folder):
            raise Error(
                f"{folder} holds files that setup did not put there. Name an empty folder in VKINTERACTIVE_RUNTIME."
            )
        with FileLock(folder / _LOCK):
            if not set(packages) <= set(installed_packages(folder)):
                (folder / _RECEIPT).write_text("")
                asyncio.run(_solve_and_install(folder, packages))
                (folder / _RECEIPT).write_text("\n".join(packages))
    except Error:
        raise
    except Exception as error:  # rattler's errors share no base class
        raise Error(
            f"setup could not fill {folder}: {error}\nCheck the network and the folder, then run it again."
        ) from error


async def _solve_and_install(folder: Path, packages: Sequence[str]) -> None:
    import rattler

    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # An earlier attempt may have been cut off inside any package.
    everything = {record.name.normalized for record in records}
    await rattler.install(records, folder, cache_dir=downloads / "packages", reinstall_packages=everything)
