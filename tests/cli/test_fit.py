import hashlib
from pathlib import Path

import pandas as pd
import pytest

import loans
from paritree import FairTreeClassifier, Model, load
from paritree.fitting.settings import PARAMETERS


def test_the_command_gives_the_estimators_tree(fit):
    done = fit("--max-disparity 0.05 --json --output tree.json")
    X = pd.DataFrame(loans.ROWS, columns=loans.NAMES)
    y, sex = X.pop("approved"), X.pop("sex")
    model = FairTreeClassifier(max_depth=2, max_disparity=0.05).fit(X, y, sensitive_features=sex)
    assert done.status == 0
    assert load("tree.json").tree_ == model.tree_
    assert done.json["status"] == "optimal"
    for key in (
        "rows",
        "errors",
        "objective",
        "lower_bound",
        "accuracy",
        "disparity",
        "ratio",
        "leaves",
    ):
        assert done.json[key] == getattr(model.result_, key)
    assert [group["name"] for group in done.json["groups"]] == ["Female", "Male"]
    assert done.json["seconds"] > 0


def test_results_go_to_standard_output_and_notices_to_standard_error(fit):
    done = fit("--max-disparity 5% --output tree.json")
    assert done.out.startswith(str(Model.load("tree.json").tree))
    assert "status       optimal" in done.out
    assert "(at most 0.05, demographic_parity)" in done.out
    assert "Read 120 rows" in done.err
    assert "\r" not in done.err


@pytest.mark.slow
@pytest.mark.parametrize("form", loans.FORMS)
def test_every_form_of_the_file_gives_the_same_tree(fit, tmp_path, form):
    loans.write(tmp_path, loans.FORMS[form]())
    assert fit("--json", data="table").json["tree"] == fit("--json").json["tree"]


def test_names_and_labels_in_flags_may_differ_in_case(run, fit):
    loose = run("fit loans.csv --target APPROVED --sensitive Sex --positive NO --depth 2 --json")
    assert loose.json["positive"] == ["no"]
    assert loose.json["groups"] == fit("--positive no --json").json["groups"]


POLICY = ("max_leaf_nodes", "monotonic_cst", "thresholds", "constraints")  # see test_policy.py


def test_every_parameter_has_a_flag(fit):
    done = fit(
        "--fairness equal-opportunity --max-disparity 1/2 --min-ratio 0.1 --positive no "
        "--selection-rate 0 1 --confidence 0.6 --seed 7 --class-weight yes=2 --min-samples-leaf 3 "
        "--leaf-penalty 0.001 --solver search --no-warm-start-mip --time-limit none "
        "--memory-limit 500 --verbose --categorical age --output tree.json "
        "--score-depth 2 --weight-kind count --split-on-sensitive --category-sets "
        "--work-limit 9000000000"
    )
    assert done.status == 0
    model = Model.load("tree.json")
    saved = dict(model.settings)
    assert tuple(saved.pop("selection_rate")) == (0, 1)
    assert saved == {
        "fairness": "equal_opportunity",
        "max_disparity": 0.5,
        "min_ratio": 0.1,
        "pos_label": "no",
        "class_weight": {"yes": 2},
        "min_samples_leaf": 3,
        "leaf_penalty": 0.001,
        "max_depth": 2,
        "confidence": 0.6,
        "random_state": 7,
        "categorical_features": None,
        "solver": "search",
        "warm_start_mip": False,
        "time_limit": None,
        "memory_limit": 500,
        "n_jobs": 1,
        "verbose": True,
        "score_depth": 2,
        "weight_kind": "count",
        "split_on_sensitive": True,
        "category_sets": True,
        "work_limit": 9_000_000_000,
        **dict.fromkeys(POLICY),
    }
    assert set(PARAMETERS) - set(saved) == {"selection_rate", "executor"}
    assert model.tree.schema.columns[0].kind == "category"
    assert "lower bound" in done.err


def test_the_sensitive_column_is_a_feature_only_on_request(fit):
    def columns(flags):
        fit(f"--output tree.json {flags}")
        return Model.load("tree.json").tree.schema.names

    assert columns("--drop AGE --drop city") == ("salary", "rate", "opened", "owner")
    assert "sex" in columns("--split-on-sensitive")


def test_a_second_column_named_like_the_target_is_left_out(fit, tmp_path):
    loans.write(
        tmp_path, "".join(f"{line},{line.split(',')[-1]}\n" for line in loans.as_csv().splitlines())
    )
    done = fit("--json", data="table")
    assert done.json["tree"] == fit("--json").json["tree"]
    assert "Left out 'approved_2'" in done.err


def test_several_sensitive_columns_give_their_intersections(fit):
    names = [group["name"] for group in fit("--sensitive owner --json").json["groups"]]
    assert names == ["Female & False", "Female & True", "Male & False", "Male & True"]


def test_a_weight_column_acts_as_repeated_rows(fit, tmp_path):
    lines = loans.as_csv().splitlines()
    weighted = [f"{lines[0]},w", *(f"{line},{at % 3}" for at, line in enumerate(lines[1:]))]
    loans.write(tmp_path, "\n".join(weighted), "weighted.csv")
    loans.write(
        tmp_path, loans.as_csv([row for at, row in enumerate(loans.ROWS) for _ in range(at % 3)])
    )
    assert (
        fit("--json --weight w", data="weighted.csv").json["tree"]
        == fit("--json", data="table").json["tree"]
    )


def test_a_holdout_is_seeded_even_and_kept_from_the_fit(fit):
    first, again, other = (fit(f"--holdout 0.25 --json --seed {seed}").json for seed in (1, 1, 2))
    assert (first["rows"], first["holdout"]["rows"]) == (90, 30)
    for trained, aside in zip(first["groups"], first["holdout"]["groups"], strict=True):
        assert abs(aside["count"] - (trained["rows"] + aside["count"]) / 4) <= 1
    assert first["tree"] == again["tree"] != other["tree"]


def test_a_holdout_without_groups_gives_the_accuracy(run):
    done = run("fit loans.csv --target approved --depth 1 --holdout 0.5")
    assert "Held out: 60 rows, accuracy 0." in done.out


def test_the_report_has_what_is_needed_to_repeat_the_fit(fit):
    done = fit("--max-disparity 0.02 --holdout 0.3 --report report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert hashlib.sha256(Path("loans.csv").read_bytes()).hexdigest() in page
    assert "--max-disparity 0.02 --holdout 0.3" in page
    assert "36 held out" in page
    assert "The cost of fairness: " in done.out
    assert "Verdict: not enough data" in done.out


def test_infeasible_bounds_give_status_1_and_leave_the_old_model(fit):
    Path("tree.json").write_text("old")
    done = fit("--depth 0 --selection-rate 0.4 0.6 --positive yes --output tree.json")
    assert (done.status, done.out) == (1, "")
    assert "No tree of depth 0 meets --selection-rate" in done.err
    assert Path("tree.json").read_text() == "old"


@pytest.mark.slow
def test_highs_proves_the_same_optimum(fit):
    flags = "--depth 1 --max-disparity 0.05 --json"
    highs = fit(f"{flags} --solver highs --no-warm-start-mip").json
    assert (highs["proved_by"], highs["status"]) == ("highs", "optimal")
    assert highs["errors"] == fit(flags).json["errors"]


def test_a_scheduler_gives_the_same_tree(fit, only_workers):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        flags = "--depth 3 --max-disparity 0.05 --json"
        remote = fit(flags, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert remote.json["tree"] == fit(flags).json["tree"]


def test_raw_titanic(run, shared_data):
    done = run(
        "fit --target Survived --sensitive Sex --max-disparity 0.05 --json",
        shared_data / "titanic.csv",
    )
    assert (done.json["status"], done.json["rows"]) == ("optimal", 891)
    assert done.json["disparity"] <= 0.05
    for name in ("PassengerId", "Name", "Ticket", "Cabin"):
        assert f"'{name}' (" in done.err


@pytest.mark.slow
def test_census_at_depth_two(run, shared_data):
    done = run(
        "fit --target income --sensitive sex --depth 2 --max-disparity 0.01 --json",
        "--time-limit=none",
        shared_data / "census.csv.gz",
        "--drop",
        "instance weight",
    )
    assert (done.json["status"], done.json["errors"]) == ("optimal", 16_609)


@pytest.mark.parametrize("size", ["--leaf-penalty 0.03", "--max-leaf-nodes 5"])
def test_a_fair_tree_of_any_depth_is_proved_and_saved(fit, size):
    for depth in ("none", "12"):
        done = fit(f"{size} --max-disparity 0.1 --depth {depth} --json --output {depth}.json")
        assert (done.status, done.json["status"]) == (0, "optimal")
    assert load("none.json").max_depth is None
    assert load("none.json").tree_ == load("12.json").tree_


def test_a_rule_that_depends_on_the_favourable_label_asks_for_its_flag(fit):
    done = fit("--min-ratio 0.8")
    assert done.status == 2
    assert "--positive" in done.err
    assert "'no', 'yes'" in done.err


def test_near_optimal_trees_are_listed_and_the_best_is_saved(fit):
    flags = "--max-disparity 0.1 --near-optimal 3 --max-accuracy-loss 0.2"
    found = fit(flags, "--json", "--output", "tree.json", "--report", "report.html").json
    trees = found["near_optimal"]["trees"]
    assert (len(trees), found["near_optimal"]["complete"]) == (3, True)
    assert trees[0]["tree"] == found["tree"] == str(Model.load("tree.json").tree)
    columns = ", ".join(trees[2]["columns"])
    assert f"columns: {columns}" in fit(flags).out
    assert columns in Path("report.html").read_text(encoding="utf-8")
    assert "--near-optimal" in fit("--near-optimal 0").err


def test_sets_of_categories_can_be_listed(fit):
    done = fit("--depth 1 --json --drop salary --drop opened --thresholds", "city=Zürich|NA")
    assert "city in {NA, Zürich}" in done.json["tree"]
