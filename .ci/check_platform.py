"""Stop `make` where a dependency has no wheel, before pip fails obscurely. Any Python 3 can run this."""

import platform
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        "Likewise needs Python 3.11 to 3.14, and this is "
        + ".".join(map(str, sys.version_info[:2]))
        + ". Name another, as in `make PYTHON=python3.13`."
    )
if platform.system() == "Darwin" and (
    platform.machine() != "arm64" or int(platform.mac_ver()[0].split(".")[0]) < 14
):
    sys.exit(
        "On a Mac, Likewise needs macOS 14 or later and a Python for Apple silicon, since its dependencies "
        "have no other wheels. Use Docker Compose instead: see docs/reference/deployment.md."
    )
