import numpy as np
import pandas as pd
import pytest

import loans


def save(tmp_path, **columns):
    loans.write(tmp_path, pd.DataFrame(columns).to_csv(index=False))


def decisions(tmp_path, men, women, rows=400):
    """A file in which these shares of the men and of the women are approved."""
    lines = [
        f"{sex},{'Yes' if at < share * rows else 'No'},{'yes' if at % 2 else 'no'}"
        for sex, share in (("M", men), ("F", women))
        for at in range(rows)
    ]
    loans.write(tmp_path, "sex,decided,truth\n" + "\n".join(lines))


@pytest.mark.parametrize(
    ("women", "bound", "verdict", "status"),
    [
        (0.5, "--max-disparity 0.2", "pass", 0),
        (0.45, "--max-disparity 0.05", "not_enough_data", 0),
        (0.2, "--min-ratio 0.8", "fail", 1),
        (0.2, "", None, 0),
    ],
)
def test_any_models_decisions_get_a_verdict(run, tmp_path, women, bound, verdict, status):
    decisions(tmp_path, 0.5, women)
    roles = "--sensitive sex --target truth --positive yes"
    done = run(f"audit --predictions decided table {roles} --json {bound}")
    assert (done.json["verdict"], done.status) == (verdict, status)
    assert done.json["disparity"]["value"] == pytest.approx(0.5 - women)


def test_decisions_need_no_true_labels_even_if_all_are_alike(run, tmp_path):
    decisions(tmp_path, 0, 0)
    done = run("audit table --predictions decided --sensitive sex --positive Yes --min-ratio 0.8")
    assert done.status == 1
    assert "No row is selected" in done.out


def test_a_saved_tree_is_audited_by_its_own_columns_and_bounds(fit, run):
    fitted = fit(
        "--positive no --fairness equalized_odds --max-disparity 0.1 --output m --json"
    ).json
    done = run("audit m loans.csv --json")
    assert done.json["accuracy"] == pytest.approx(fitted["accuracy"])
    assert done.json["disparity"]["value"] == pytest.approx(fitted["disparity"])
    assert done.json["selection_rate"]["value"] == pytest.approx(fitted["selection_rate"])
    assert done.json["checks"][0]["bound"] == 0.1
    assert "the file that the tree was fitted on" in done.err
    other = run("audit m loans.csv --sensitive city --max-disparity 0.3 --json").json
    assert (len(other["groups"]), other["checks"][0]["bound"]) == (4, 0.3)


def test_new_rows_without_labels_are_audited_for_selection(fit, run, tmp_path):
    fit("--max-disparity 0.1 --output m")
    loans.write(tmp_path, loans.as_csv(loans.make_rows(seed=1)).replace("approved", "other"))
    done = run("audit m table --json")
    assert (done.json["rows"], done.json["accuracy"]) == (120, None)
    assert "only selection is audited" in done.err


@pytest.mark.parametrize(("good", "bad"), [("Hired", "Not hired"), (0, 1)])
def test_a_ratio_is_not_audited_on_a_guessed_label(run, tmp_path, good, bad):
    result = [good] * 60 + [bad] * 940 + [good] * 180 + [bad] * 820
    save(tmp_path, sex=["F"] * 1000 + ["M"] * 1000, result=result)
    line = "audit --predictions result table --sensitive sex --min-ratio 0.8"
    unnamed = run(line)
    assert (unnamed.status, "--positive" in unnamed.err) == (2, True)
    assert run(line, "--positive", good).status == 1


def test_a_tree_whose_label_was_never_named_needs_it_for_a_ratio(fit, run):
    fit("--output m")
    assert run("audit m loans.csv --max-disparity 0.9").status == 0
    assert "--positive" in run("audit m loans.csv --min-ratio 0.8").err


@pytest.mark.parametrize("flag", ["", "--drop-incomplete"])
def test_rows_with_no_outcome_count_in_selection_rates(run, tmp_path, flag):
    approved = np.r_[np.arange(1000) < 500, np.arange(1000) < 800]
    repaid = np.where(approved, np.where(np.arange(2000) % 10, "yes", "no"), "")
    decided = np.where(approved, "yes", "no")
    save(tmp_path, sex=["F"] * 1000 + ["M"] * 1000, decided=decided, repaid=repaid)
    roles = "--predictions decided --target repaid --positive yes --sensitive sex"
    found = run(f"audit table {roles} --max-disparity 0.05 --json {flag}").json
    assert (found["verdict"], found["disparity"]["value"]) == ("fail", pytest.approx(0.3))
    assert (found["rows"], found["labelled_rows"]) == (2000, 1300)


def test_meeting_the_cut_of_a_score_is_the_favourable_decision(run, tmp_path):
    risk = np.r_[np.arange(100), np.arange(100) / 2] / 100
    save(tmp_path, sex=["F"] * 100 + ["M"] * 100, risk=risk, default=(risk > 0.4) * 1)
    line = "audit table --predictions risk<0.25 --sensitive sex --min-ratio 0.8 --json"
    for found in (run(line).json, labelled := run(f"{line} --target default --positive 0").json):
        assert [group["selection_rate"]["value"] for group in found["groups"]] == [0.25, 0.5]
        assert found["groups"][0]["standardised_mean_difference"] > 1
    assert [group["precision"]["value"] for group in labelled["groups"]] == [1, 1]
    assert "--positive" in run(f"{line} --target default").err
    for target in ("", "--target default"):
        assert "'risk>=0.5'" in run(f"audit table --predictions risk --sensitive sex {target}").err


def test_probabilities_of_groups_are_fitted_audited_and_called_estimated(run, tmp_path):
    rng = np.random.default_rng(0)
    chance, income = rng.beta(0.5, 0.5, 2000).round(3), rng.integers(10, size=2000)
    income += 3 * (rng.random(2000) < chance)
    save(tmp_path, a=chance, b=(1 - chance).round(3), income=income, good=(income > 5) * 1)
    rule = '[[Parity]]\ncolumn = ["a", "b"]\nprobabilities = true\nmax_disparity = 0.1\n'
    (tmp_path / "policy.toml").write_text(rule)
    run("fit table --target good --depth 1 --drop a --drop b --output free")
    done = run("audit free table --policy policy.toml --report report.html")
    assert (done.status, "estimated disparity" in done.out) == (1, True)
    assert "Estimated selection rate" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run("fit table --target good --depth 1 --policy policy.toml --output fair")
    (found,) = run("audit fair table --json").json["constraints"]
    assert found["estimate"]["value"] < 0.101
    assert all(group["estimated"] for group in found["groups"])
