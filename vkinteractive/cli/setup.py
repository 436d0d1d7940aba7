"""`vkinteractive setup`."""

import subprocess
import sys

from ..gpu.native import runtime_folder


def setup(validation: bool) -> None:
    from ..gpu.install import PACKAGES, VALIDATION_LAYER, install, installed_packages, was_started

    folder = runtime_folder()
    if not validation and not was_started(folder) and _already_works():
        print("Vulkan and shaderc already work here: there is nothing to install.")
        return
    validation |= VALIDATION_LAYER in installed_packages(folder)
    install(folder, [*PACKAGES, VALIDATION_LAYER] if validation else PACKAGES)
    print(f"The runtime is ready in {folder}. `vkinteractive doctor` checks it.")


def _already_works() -> bool:
    # In a child, because a broken driver can end the process that loads it.
    return subprocess.run([sys.executable, "-m", "vkinteractive", "doctor"], capture_output=True).returncode == 0
