"""`paritree export`."""

import os
import sys
from dataclasses import dataclass

from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.console import DONE
from paritree.cli.declaring import Flags, flag, positional, switch
from paritree.cli.outputs import check_outputs
from paritree.export import FORMATS, export_tree
from paritree.model import Model
from paritree.model.atomic import write_atomically


@dataclass(frozen=True, kw_only=True)
class Command(Flags):
    model: str = positional("MODEL", "a file written by 'fit --output', or a stream's checkpoint")
    format: str | None = flag(
        None, "(default: by the ending of --output, or text)", choices=FORMATS
    )
    proba: bool = switch("SQL for the probability of a favourable label")
    dialect: str | None = flag("NAME", "SQL for a database such as postgres, spark or mariadb")
    output: str | None = flag("FILE", "(default: standard output)")


def run(flags: Command) -> int:
    check_outputs({"--output": flags.output}, flags.model)
    ending = os.path.splitext(flags.output or "")[1][1:].lower()
    format = flags.format or (ending if ending in FORMATS else "sql" if flags.dialect else "text")
    if format == "onnx" and flags.output is None and sys.stdout.isatty():
        raise ValueError("ONNX is not text, and cannot be shown.\nGive --output FILE.")
    content: str | bytes
    if saved := open_checkpoint(flags.model):
        saved.refuse(flags, "proba", "dialect")
        content = saved.export(format)
    else:
        tree = Model.load(flags.model).tree
        content = export_tree(tree, format, proba=flags.proba, dialect=flags.dialect)
    if isinstance(content, str):
        content = content.removesuffix("\n") + "\n"
    if flags.output is not None:
        write_atomically(flags.output, content)
    elif isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content)
    return DONE
