"""Starts a worker for Veritable. With the folder of Veritable's own packages as its argument, one for users' code."""

import os
import site
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036 - this is the user's interpreter
        sys.exit(f"Veritable needs Python 3.10 or later, and {sys.executable} is older")
    folder = os.path.dirname(os.path.abspath(__file__))
    # Isolated mode leaves out the user's own packages, which after `pip install --user` are ours.
    if sys.flags.isolated and folder == os.path.realpath(os.path.join(site.getuserbase(), "lib/veritable/python")):
        sys.path.insert(0, site.getusersitepackages())
    sys.path.insert(0, folder)
    from veritable.server import main

    main(sys.argv[1] if len(sys.argv) > 1 else None)
