"""Writing the program for another solver."""

import itertools
import os
import shutil
import tempfile

from paritree.budget import usable_cores
from paritree.model.atomic import PathLike, open_atomically
from paritree.problem.task import Task
from paritree.solvers.milp.highs.model import check, new_highs, pass_model
from paritree.solvers.milp.program.assembly import assemble
from paritree.solvers.milp.program.formulation import Formulation


def write_program(task: Task, formulation: Formulation, path: PathLike, suffix: str) -> None:
    """Write an MPS or LP file whose objective is in the user's units."""
    highs = new_highs(output_flag=False)
    units, constant = formulation.objective()
    costs, offset = units.astype(float) * task.problem.cost_unit, task.objective_value(constant)
    pass_model(highs, assemble(formulation, usable_cores()), costs, offset)

    names = [
        "_".join(map(str, (name, *place)))
        for name, block in formulation.blocks.items()
        for place in itertools.product(*map(range, block.shape))
    ]
    names += [f"carry_{number}" for number in range(highs.getNumCol() - len(names))]
    model = highs.getLp()
    model.col_names_ = names
    check(highs.passModel(model), "name the columns")

    # HiGHS picks the format by the file's name, and cannot write to an open file.
    with open_atomically(path) as target, tempfile.TemporaryDirectory() as folder:
        draft = os.path.join(folder, f"program{suffix}")
        check(highs.writeModel(draft), "write the model")
        with open(draft, "rb") as source:
            source.seek(-16, os.SEEK_END)
            if source.read().split()[-1:] not in ([b"ENDATA"], [b"end"]):
                raise OSError(f"HiGHS could not write the whole model. Is {folder} on a full disk?")
            source.seek(0)
            shutil.copyfileobj(source, target)
