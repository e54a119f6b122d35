"""A service needs numpy, and nothing else that paritree depends on."""

import subprocess
import sys

SERVICE = """
import json, sys

class OnlyNumpy:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] not in {"numpy", "paritree", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, OnlyNumpy())
import paritree

golden, copy = sys.argv[1:]
model = paritree.Model.load(f"{golden}/tree-v3.json")
rows = [{"job": "cook", "late": 99, "ratio": 0.2}, {"job": "judge", "late": 5, "ratio": 0.2}]
rows = [row | {"town": "a"} for row in rows]
print(*model.predict(rows), model.predict_proba(rows).shape, len(model.explain(rows)))
print(model.reasons(rows)[1][0].column, model.principal_reasons(rows)[1][0].column)
print(*(bool(model.tree.export(format)) for format in ("text", "svg", "sql", "c", "pmml")))
print(paritree.Model.load(f"{golden}/tree-v1-read.json").tree.n_leaves)

model.save(copy)
document = json.load(open(copy))
document["nodes"][-1]["decision"] ^= 1
json.dump(document, open(copy, "w"))
try:
    paritree.Model.load(copy)
except ValueError as error:
    print("checksum" in str(error))
"""


def test_a_model_loads_decides_scores_and_gives_reasons_with_numpy_alone(golden, tmp_path):
    command = [sys.executable, "-c", SERVICE, golden, tmp_path / "copy.json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == [
        "yes no (2, 2) 2",
        "job job",
        "True True True True True",
        "3",
        "True",
    ], done.stderr
