"""The `tieout` command, as the wheel installs it."""

import signal
import sys

from tieout import _native
from tieout._child import python_args


def main() -> int:
    # Python's own handler would wait for the Rust code to return before it acted on Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    again = python_args("from tieout.__main__ import main; sys.exit(main())")
    return _native.run_command(["tieout", *sys.argv[1:]], sys.executable, again)


if __name__ == "__main__":
    sys.exit(main())
