"""`python -m veritable`: becomes the program that was installed with this package."""

import os
import signal
import sys
from importlib import metadata


def main() -> None:
    try:
        files = metadata.files("veritable-sql") or []
    except metadata.PackageNotFoundError:
        files = []
    programs = [str(file.locate()) for file in files if file.parts[-2:] == ("bin", "veritable")]
    if not programs or not os.path.isfile(programs[0]):
        print(f"error: veritable-sql is not installed for {sys.executable}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the tests' commands would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(programs[0], ["veritable", *sys.argv[1:]])


if __name__ == "__main__":
    main()
