"""`paritree export`."""

import argparse
import os
import sys

from paritree.cli.checkpoints import open_checkpoint
from paritree.cli.console import DONE
from paritree.cli.outputs import check_outputs
from paritree.export import FORMATS, export_tree
from paritree.model import Model
from paritree.model.atomic import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file written by 'fit --output', or a stream's checkpoint")
    add("--format", choices=FORMATS, help="(default: by the ending of --output, or else text)")
    add("--proba", action="store_true", help="SQL for the probability of a favourable label")
    add("--dialect", metavar="NAME", help="SQL for a database such as spark, bigquery or mysql")
    add("--output", metavar="FILE", help="(default: standard output)")


def run(args: argparse.Namespace) -> int:
    check_outputs({"--output": args.output}, args.model)
    ending = os.path.splitext(args.output or "")[1][1:].lower()
    format = args.format or (ending if ending in FORMATS else "sql" if args.dialect else "text")
    if format == "onnx" and args.output is None and sys.stdout.isatty():
        raise ValueError("ONNX is not text, and cannot be shown.\nGive --output FILE.")
    content: str | bytes
    if saved := open_checkpoint(args.model):
        saved.refuse(args, "proba", "dialect")
        content = saved.export(format)
    else:
        tree = Model.load(args.model).tree
        content = export_tree(tree, format, proba=args.proba, dialect=args.dialect)
    if isinstance(content, str):
        content = content.removesuffix("\n") + "\n"
    if args.output is not None:
        write_atomically(args.output, content)
    elif isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content)
    return DONE
