"""What every command shares: one-line errors, exit statuses, signals and --version."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from hovw_core import __version__
from hovw_core.errors import HovwError, OptionError

FAILED, USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141

_STATUS = "hovw.status"
_CONTROL_CHARACTERS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def program_name() -> str:
    """Such as "hovw-index", also inside a subcommand."""
    context = click.get_current_context(silent=True)
    return (context.find_root().command.name if context else None) or "hovw"


def say(message: str, program: str | None = None) -> None:
    """Write one line on standard error, above any progress bar.

    File names may hold newlines, terminal escapes and bytes that are not text.
    """
    text = os.fsencode(message).decode("utf-8", "backslashreplace").translate(_CONTROL_CHARACTERS)
    line = f"{program or program_name()}: {text}"
    with suppress(OSError):
        if "tqdm" in sys.modules:
            sys.modules["tqdm"].tqdm.write(line, file=sys.stderr)
        else:
            click.echo(line, err=True)


def set_status(status: int) -> None:
    """Carry on, but end with this exit status."""
    click.get_current_context().meta[_STATUS] = status


class Command(click.Command):
    """Use as `@click.command("hovw-name", cls=Command)`.

    The body may raise HovwError or OSError, and may log to the "hovw" logger.
    """

    def __init__(self, name: str | None, **settings: Any) -> None:
        settings["context_settings"] = {
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
            **(settings.get("context_settings") or {}),
        }
        super().__init__(name, **settings)
        if name and name.startswith("hovw"):
            click.version_option(__version__, prog_name=name, message="%(prog)s %(version)s")(self)

    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        try:
            return super().__call__(*arguments, **settings)
        finally:
            # The process ends here: quietly on Ctrl-C, and without a search for garbage.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            gc.freeze()

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        if parent is not None:
            return super().make_context(info_name, args, parent, **extra)
        with _exit_statuses(self.name or "hovw"):
            return super().make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.parent is not None:
            return super().invoke(ctx)
        program = self.name or "hovw"
        _limit_threads()
        with _exit_statuses(program), _signals(), _library_messages(program):
            result = super().invoke(ctx)
            if sys.stdout is not None:
                sys.stdout.flush()
        if status := ctx.meta.get(_STATUS):
            ctx.exit(status)
        return result


class Group(Command, click.Group):
    """Use as `@click.group("hovw-name", cls=Group)`."""

    command_class = Command


def _limit_threads() -> None:
    # The matrices are small: these libraries' own threads only burn CPU on them.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


@contextmanager
def _exit_statuses(program: str) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort):
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        _abandon_stdout()
        raise click.exceptions.Exit(CLOSED_PIPE) from None
    except Exception as error:
        if os.environ.get("HOVW_DEBUG"):
            raise
        say(_describe(error), program)
        try:
            sys.stdout.flush()
        except (OSError, AttributeError):
            _abandon_stdout()
        raise click.exceptions.Exit(USAGE if isinstance(error, OptionError) else FAILED) from None


def _describe(error: Exception) -> str:
    if isinstance(error, HovwError):
        return str(error)
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        named = isinstance(error.filename, str | bytes | os.PathLike)
        return f"{os.fsdecode(error.filename)}: {cause}" if named else cause
    if isinstance(error, MemoryError):
        return "out of memory"
    from hovw_core.runtime.worker import describe_bug

    return describe_bug(error)


def _abandon_stdout() -> None:
    """Keep Python from failing once more when it flushes at exit."""
    with suppress(OSError, ValueError, AttributeError):
        descriptor = sys.stdout.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


@contextmanager
def _signals() -> Iterator[None]:
    """Unwind on Ctrl-C, SIGTERM and SIGHUP, so that temporary files and workers go too."""
    import threading

    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def raise_again(lost: Any) -> None:
        # Python drops an exception raised in a finaliser or in one of the compiler's callbacks.
        if not received:
            usual_hook(lost)
        elif isinstance(lost.exc_value, KeyboardInterrupt):
            timer = threading.Timer(0.02, os.kill, (os.getpid(), received[0]))
            timer.daemon = True
            timer.start()

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN
    ]
    usual_handlers = {number: signal.signal(number, unwind) for number in numbers}
    usual_hook, sys.unraisablehook = sys.unraisablehook, raise_again
    try:
        yield
    except BaseException:
        # An extension module may turn the interrupt into any other exception.
        if received:
            raise click.exceptions.Exit(128 + received[0]) from None
        raise
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)
        sys.unraisablehook = usual_hook


@contextmanager
def _library_messages(program: str) -> Iterator[None]:
    """Show what the library logs. Its notices, which every worker may send, are shown once."""
    import logging

    shown: set[str] = set()

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            message = self.format(record)
            if message not in shown:
                say(message, program)
            shown.add(message)

    log, handler = logging.getLogger("hovw"), Handler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
