"""Taking one window's rows in their order, whichever of them have labels."""

from itertools import groupby

import numpy as np

from paritree.cli.stream.input import Batch
from paritree.cli.stream.waiting import Step, WaitingRow
from paritree.errors import Message
from paritree.stream.columns import BadRow
from paritree.stream.learner import Admitted, Stream
from paritree.stream.targets import Bits, Classes


def take_rows(
    stream: Stream, batch: Batch, steps: list[Step], decided: list[WaitingRow | None]
) -> Bits:
    """Returns each row's decision, and notes it in the rows that begin to wait.

    If a row is refused, the stream is as it was.
    """
    admitted, kernel = _admit(stream, batch), stream.kernel
    decisions = np.empty(admitted.count, np.uint8)
    start = 0
    for step, alike in groupby(steps):
        rows = slice(start, start := start + len(list(alike)))
        part = admitted.part(rows, decisions=decisions)
        if step is Step.LEARN:
            kernel.learn(part)
        elif step is Step.DECIDE:
            kernel.decide(part)
            for row, decision in zip(decided[rows], decisions[rows].tolist(), strict=True):
                if row is not None:
                    row.decision = decision
        else:
            decisions[rows] = [bool(row and row.decision) for row in decided[rows]]
            kernel.observe(part)
    return decisions


def _admit(stream: Stream, batch: Batch) -> Admitted:
    def read_labels(count: int) -> tuple[Classes, Bits]:
        labelled, bits = batch.labels.codes >= 0, np.zeros(count, np.uint8)
        if not labelled.any():
            return stream.classes, bits
        try:
            classes, bits[labelled] = stream.classes.read(batch.labels[labelled], labelled.sum())
        except BadRow as error:
            raise BadRow(int(np.flatnonzero(labelled)[error.row]), error.problem) from None
        return classes, bits

    try:
        return stream.admit(batch.frame, batch.groups, read_labels, sparse=True)
    except BadRow as error:
        place = batch.sheet.place(error.row)
        raise ValueError(Message("On {}, {}", place, error.problem)) from None
