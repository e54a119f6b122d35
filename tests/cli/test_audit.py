import pytest

import loans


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
    done = run(f"audit --predictions decided table --sensitive sex --target truth --json {bound}")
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
