"""The command line's grammar. Flags come from the options that Python and configs share."""

import argparse
import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any, NoReturn

from automl import __version__
from automl.cli.wording import flag
from automl.errors import suggestion
from automl.experiment import Experiment
from automl.settings import Auto, Compare, Options, Setup
from automl.settings.config import SHORT_NAMES
from automl.settings.options import FLAG, LIST, literal

_PLACEHOLDERS = {
    "budget_time": "MINUTES",
    "fit_timeout": "SECONDS",
    "parallel": "ADDRESS",
    "target": "COLUMN",
}
_CALLS: dict[type[Options], Callable[..., Any]] = {
    Setup: Experiment.setup,
    Compare: Experiment.compare_models,
    Auto: Experiment.auto_model,
}
_SAME_FLAGS = {"--optimize": "--sort", "--sort": "--optimize", "--models": "--include"}
_PYTHON_ONLY = ("data", "verbose", "html", "n_select")
_RUNNING = ("n_jobs", "parallel")
_READING = ("encoding", "sep", "sheet", "header", "decimal", "day_first")


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        found, rest = super().parse_known_args(args, namespace)
        if stray := next((word for word in rest if word.startswith("--")), None):
            flags = re.findall(r"--[\w-]+", self.format_help())
            also = {word: meant for word, meant in _SAME_FLAGS.items() if meant in flags}
            self.error(f"Unknown option {stray!r}.{suggestion(stray, flags, also)}")
        if rest:
            self.error(
                f"{rest[0]!r} belongs to no option. Write a list with commas, as in lr,rf, and put "
                "quotes around a name with spaces, as in 'Macro F1'."
            )
        return found, rest

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee '{self.prog} --help'.\n")


def _words(text: str) -> list[str]:
    return text.split(",")


def _helps(call: Callable[..., Any]) -> dict[str, str]:
    """The first paragraph on each parameter in a docstring. Later ones are for Python alone."""
    entries = re.findall(r"(?m)^(\w+) : .*\n((?:    .+\n)+)", inspect.getdoc(call) or "")
    return {name: " ".join(text.split()).replace("%", "%%") for name, text in entries}


def _add_options(
    parser: argparse.ArgumentParser,
    title: str,
    options: type[Options],
    *,
    skip: Collection[str] = (),
    only: Collection[str] = (),
) -> None:
    group, helps = parser.add_argument_group(title), _helps(_CALLS[options])
    declared = {field.name: field for field in fields(options)}
    for name in list(inspect.signature(_CALLS[options]).parameters)[1:]:
        field, accepts = declared[name], declared[name].metadata["accepts"]
        if name in (*_PYTHON_ONLY, *skip) or (only and name not in only):
            continue
        flags = [flag(word) for word in (SHORT_NAMES.get(name), name) if word]
        default = "" if field.default in (None, False) else f" (default: {field.default})"
        common: dict[str, Any] = {"dest": name, "help": helps.get(name, "") + default}
        if accepts is FLAG:
            switch: Any = "store_true" if field.default is False else argparse.BooleanOptionalAction
            group.add_argument(*flags, action=switch, **common)
        elif accepts.parse is not None:
            placeholder = _PLACEHOLDERS.get(name, "A,B" if accepts.parse is LIST.parse else "VALUE")
            group.add_argument(
                *flags, type=accepts.parse, metavar=placeholder, required=name == "target", **common
            )


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="automl",
        description="Which model should I use on this table, and how sure can I be?",
    )
    parser.add_argument("--version", action="version", version=f"automl {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, meaning: str, *words: str, formats: bool = True
    ) -> argparse.ArgumentParser:
        usage = " ".join(["%(prog)s", *words, "[options]"])
        made = commands.add_parser(
            name,
            help=meaning,
            description=meaning,
            usage=usage,
            prog=f"automl {name}",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if formats:
            choices = ("table", "markdown", "latex", "csv", "json")
            made.add_argument(
                "--format", choices=choices, default="table", help="how to print the result"
            )
        return made

    data_help = "a file, or the name of a get_data table such as iris or loans"
    out_help = "write a report here, and resume from the folds that it already holds"
    for name, meaning, search in (
        ("compare", "cross-validate the models and rank them", Compare),
        ("auto", "race, tune and blend within a time budget", Auto),
        ("check", "look for leaks and other trouble in a table", None),
    ):
        made = command(name, meaning, "DATA --target COLUMN")
        made.add_argument("data", metavar="DATA", help=data_help)
        if search is not None:
            made.add_argument("--out", metavar="FOLDER", help=out_help)
            _add_options(made, "search", search, skip=["fold"])
        _add_options(made, "setup", Setup, skip=() if search else _RUNNING)

    made = command("run", "run the experiment in a TOML file", "CONFIG")
    made.add_argument("config", metavar="CONFIG", help="see the files in configs/")
    made.add_argument("--out", metavar="FOLDER", help=out_help)
    made.add_argument("--data", metavar="DATA", help="use this table in place of the config's")
    made.add_argument("--test-data", metavar="DATA", help="likewise for its test_data")
    _add_options(made, "running", Setup, only=_RUNNING)

    trusted_help = "your own classes that the model may load"

    def model_command(
        name: str, meaning: str, usage: str, formats: bool = False
    ) -> argparse.ArgumentParser:
        made = command(name, meaning, usage, formats=formats)
        made.add_argument("model", metavar="MODEL", help="a .automl file, or a run folder")
        made.add_argument("--trusted", type=_words, metavar="A,B", help=trusted_help)
        return made

    made = model_command("predict", "predict a table with a saved model", "MODEL DATA")
    made.add_argument("data", metavar="DATA", help=data_help)
    made.add_argument("--output", metavar="FILE", help="write the CSV here, not to standard output")
    made.add_argument(
        "--columns",
        type=_words,
        metavar="A,B",
        help="write only these columns, and the label unless a score is among them",
    )
    made.add_argument("--label-column", metavar="NAME", help="a name in place of prediction_label")
    helps = _helps(Experiment.predict_model)
    for name in ("encoded_labels", "raw_score"):
        made.add_argument(flag(name), action="store_true", help=helps.get(name))
    for name in ("probability_threshold", "coverage", "round"):
        made.add_argument(flag(name), type=literal, metavar="VALUE", help=helps.get(name))
    _add_options(made, "reading", Setup, only=_READING)

    made = model_command(
        "drift", "compare new rows with a model's training rows", "MODEL DATA", True
    )
    made.add_argument("data", metavar="DATA", help=data_help)
    _add_options(made, "reading", Setup, only=_READING)

    made = command("score", "rank saved models on labelled rows", "MODEL... --data FILE")
    made.add_argument("models", metavar="MODEL", nargs="+", help=".automl files, or run folders")
    made.add_argument("--data", metavar="FILE", required=True, help="the rows, with their target")
    made.add_argument("--trusted", type=_words, metavar="A,B", help=trusted_help)
    _add_options(made, "scoring", Compare, only=["sort", "round"])
    _add_options(made, "setup", Setup, only=["costs", *_READING])

    made = model_command("export", "write a saved model as an ONNX graph", "MODEL --output FILE")
    made.add_argument("--output", metavar="FILE", required=True, help="the .onnx file to write")

    made = model_command("serve", "answer HTTP requests with a saved model", "MODEL")
    helps = _helps(Experiment.create_api)
    made.add_argument("--host", default="127.0.0.1", help=f"{helps['host']} (default: %(default)s)")
    made.add_argument("--port", type=int, default=8000, help=f"{helps['port']} (default: 8000)")
    made.add_argument("--coverage", type=literal, metavar="VALUE", help=helps["coverage"])

    made = command(
        "reproduce", "refit a run from scratch and compare its scores", "FOLDER", formats=False
    )
    made.add_argument("folder", metavar="FOLDER", help="a run folder")
    made.add_argument("--data", metavar="DATA", help="the table, if it moved or came from Python")
    made.add_argument("--test-data", metavar="DATA", help="likewise for the run's test_data")
    _add_options(made, "running", Setup, only=_RUNNING)

    _add_options(command("models", "list the models"), "task", Setup, only=["task"])
    made = command("metrics", "list the metrics, or explain one", "[NAME]")
    made.add_argument("words", metavar="NAME", nargs="*", default=[], help="a metric to explain")
    _add_options(made, "task", Setup, only=["task"])

    made = command("tutorials", "write the lessons as Jupyter notebooks", "FOLDER", formats=False)
    made.add_argument("folder", metavar="FOLDER", help="notebooks already there are left alone")
    return parser
