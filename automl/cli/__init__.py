"""The `automl` command. Results go to standard output; progress and notes to standard error."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from automl.cli.parser import build_parser
from automl.cli.wording import as_flag
from automl.errors import InputError, RunError
from automl.wording import as_keyword, spelling

_RESUMABLE = " The finished fits are kept; repeat the command to go on."


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 the run failed or did not reproduce, 2 bad input, 130 interrupted."""
    options = vars(build_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Data is UTF-8 wherever it goes; text for people follows the terminal.
        is_data = options["command"] == "predict" or options.get("format", "table") != "table"
        sys.stdout.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    command = options.pop("command")
    if "trusted" in options:  # As for a script, the user's modules may be in the working folder.
        sys.path.append(str(Path.cwd()))
    try:
        from automl.cli import commands

        # A config's keys, and a recorded run's, are Python's names.
        with spelling(as_keyword if command in ("run", "reproduce") else as_flag):
            status: int | None = getattr(commands, command)(**options)
    except KeyboardInterrupt:
        kept = "out" in options and Path(options["out"]).expanduser().is_dir()
        print("Interrupted." + _RESUMABLE * kept, file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, RunError, OSError) as error:
        print(f"automl: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return status or 0


def run() -> None:
    """The command as a process of its own, which need not collect its objects before it ends."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)
