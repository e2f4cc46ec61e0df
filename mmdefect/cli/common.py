"""What all commands share: their registration, their output and their exit statuses."""

import argparse
import atexit
import gc
import json
import logging
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from mmdefect.errors import InputError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Handler: TypeAlias = Callable[[argparse.Namespace], int | None]


def add_command(commands: Commands, name: str, handler: Handler, summary: str) -> argparse.ArgumentParser:
    """Add a command that takes ``--json``. Its handler returns the exit status, or None for 0."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(handler=handler)
    return parser


def add_config_options(parser: argparse.ArgumentParser) -> None:
    """Add OpenMMLab's ``--cfg-options``."""

    class Lazy(argparse.Action):  # importing mmengine would make every --help slow
        def __call__(self, *arguments: Any) -> None:  # type: ignore[override]
            from mmengine import DictAction

            try:
                DictAction(self.option_strings, self.dest)(*arguments)
            except (AssertionError, ValueError):
                raise argparse.ArgumentError(self, "write each option as KEY=VALUE") from None

    parser.add_argument(
        "--cfg-options", nargs="+", action=Lazy, metavar="KEY=VALUE", help="override config values"
    )


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments that go to the Python function of the same name."""
    return {name: value for name, value in vars(arguments).items() if name not in ("handler", "json")}


def emit(arguments: argparse.Namespace, value: Any, text: str) -> None:
    """Print a result: ``value`` as one line of JSON with ``--json``, else ``text``."""
    print(json.dumps(value, allow_nan=False, default=str) if arguments.json else text, flush=True)


def run(handler: Handler, arguments: argparse.Namespace) -> int:
    """Run a command with logs on standard error, and turn bad input into one message and status 2."""
    atexit.register(gc.freeze)  # else Python spends up to two seconds collecting PyTorch's modules as it ends
    logger = logging.getLogger("mmdefect")
    stream = logging.StreamHandler(sys.stderr)
    logger.addHandler(stream)
    logger.setLevel(logging.INFO)
    try:
        return handler(arguments) or 0
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        return 141
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(stream)
