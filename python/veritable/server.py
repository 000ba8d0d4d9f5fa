"""Serves requests, and turns whatever they raise into a reply that names the user's own line."""

from __future__ import annotations

import faulthandler
import importlib
import os
import signal
import sys
import traceback
from typing import Any

from veritable.channel import Channel, Message
from veritable.errors import Refusal

# The operations by module. An operation is a function of the same name, whose module is imported on first use.
OPERATIONS = {
    "translation": ("outline", "translate", "types"),
    "templates": ("render_yaml", "render_starlake"),
    "arrow": ("read_arrow", "write_arrow"),
    "digests": ("sha512",),
    "guessing": ("guess_columns",),
    "fixtures": ("fixture_sql",),
    "workbooks": ("list_sheets", "read_sheet", "write_workbook", "holds_results"),
    "parquet": ("exact_parquet",),
    "buckets": ("list_bucket",),
    "spark": ("spark_connect", "spark_open", "spark_next", "spark_close"),
    "dbt.operations": ("render_dbt", "parse_dbt", "evaluate_dbt", "locate_dbt", "find_dbt_macros"),
    "scanning": ("scan_models",),
    "peers.config": ("read_config",),
    "peers.macros": ("call_macro",),
    "peers.jinja": ("render_jinja",),
    "peers.models": ("list_models", "model_columns", "model_settings", "render_model", "run_model"),
    "peers.rivet": ("rivet_joint", "call_check", "rivet_tests"),
}
# SQLGlot takes some 25 calls for each bracket, so Python's own limit would stop it at 40.
DEEPEST_CALLS = 10_000
MOST_RECURSIVE_FRAMES = 10
BRIDGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main(own_packages: str | None) -> None:
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)
    if own_packages is not None:
        from veritable.interpreter import prepare_interpreter

        prepare_interpreter(own_packages)
    else:
        sys.setrecursionlimit(DEEPEST_CALLS)
    Channel(serve).serve_until_answered()


def serve(request: Message, channel: Channel) -> Message:
    operation = request.body["op"]
    project = os.getcwd()
    try:
        module = next(module for module, operations in OPERATIONS.items() if operation in operations)
        reply = getattr(importlib.import_module(f"veritable.{module}"), operation)(request, channel)
        return reply if isinstance(reply, Message) else Message(reply)
    except BaseException as error:  # Even sys.exit() costs only this request.
        return Message({"error": describe(error, project)})
    finally:
        os.chdir(project)
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and not stream.closed:
                stream.flush()


def describe(error: BaseException, project: str) -> dict[str, Any]:
    report = traceback.TracebackException.from_exception(error)
    frames = [
        frame for frame in report.stack if not frame.filename.startswith((BRIDGE + os.sep + "veritable", "<frozen"))
    ]
    frames = [frame for frame in frames if not frame.filename.endswith(os.path.join("importlib", "__init__.py"))]
    places = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    places = [(os.path.relpath(path, project), line) for path, line in places if _is_in_project(path, project)]
    file, line = places[-1] if places else ("", 0)

    if isinstance(error, Refusal):
        where = {"file": error.file or file, "line": error.line or line, "offset": error.offset, "detail": error.detail}
        return {"message": str(error), "hint": error.hint, **where} | ({"cause": error.cause} if error.cause else {})
    described = {"message": "".join(report.format_exception_only()).strip().split("\n")[-1], "file": file, "line": line}
    if not isinstance(error, SyntaxError):
        described["message"] = f"{type(error).__name__}: {error}".split("\n")[0].removesuffix(": ")
    if isinstance(error, ModuleNotFoundError) and error.name:
        described["message"] = f"Python cannot import `{error.name}`: {sys.executable} does not have it"
        described["hint"] = "install it there, activate the project's virtual environment, or set VERITABLE_PYTHON"
        if error.name in ("pyarrow", "time_machine"):
            described["hint"] = f"Veritable needs it there: {sys.executable} -m pip install pyarrow time-machine"
    if isinstance(error, RecursionError):
        if not places:
            return {"message": "the SQL or its macros are nested too deeply", "hint": "does a macro call itself?"}
        frames = frames[:MOST_RECURSIVE_FRAMES]
    if places:
        report.stack = traceback.StackSummary.from_list(frames)
    return {**described, "detail": "".join(report.format()).replace(project + os.sep, "")}


def _is_in_project(path: str, project: str) -> bool:
    return os.path.abspath(path).startswith(project + os.sep) and "site-packages" not in path and os.path.isfile(path)
