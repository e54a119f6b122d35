"""Seeded streams of loan applications for the stream learner's tests."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Applications:
    X: dict
    y: np.ndarray
    group: np.ndarray

    def __len__(self):
        return len(self.y)

    def part(self, start, stop=None):
        rows = slice(start, stop)
        return Applications({k: v[rows] for k, v in self.X.items()}, self.y[rows], self.group[rows])

    def rows(self):
        """(dict, label, group), with None for gaps."""
        columns = [[None if v != v else v for v in column.tolist()] for column in self.X.values()]
        dicts = [dict(zip(self.X, values, strict=True)) for values in zip(*columns, strict=True)]
        return list(zip(dicts, self.y.tolist(), self.group.tolist(), strict=True))


def applications(n, seed=0, *, messy=False, flip=False):
    """Men have higher incomes and other jobs, so an accurate tree selects more of them.

    `messy` adds gaps, a late category, late columns and an empty one. With `flip`, income and job
    count the other way in the second half, which turns the bias round too.
    """
    rng = np.random.default_rng(seed)
    male = rng.random(n) < 0.6
    male[0] = False
    income = rng.normal(50 + 8 * male, 10)
    debt = rng.exponential(10, n)
    job = np.where(rng.random(n) < 0.3 + 0.4 * male, rng.integers(0, 2, n), rng.integers(2, 4, n))
    merit = (income - 55) / 5 + np.array([1.5, 0.5, -0.5, -1.5])[job]
    if flip:
        merit[n // 2 :] *= -1
    approved = merit - debt / 10 + 0.7 * rng.logistic(size=n) > 0
    jobs = np.array(["pilot", "mason", "nurse", "clerk"], object)[job]
    X = {"income": income, "debt": debt, "job": jobs}
    if messy:
        late = np.arange(n) > n // 3
        income[rng.random(n) < 0.1] = np.nan
        debt[rng.random(n) < 0.5 * approved] = np.nan
        jobs[rng.random(n) < 0.05] = None
        jobs[late & approved & (rng.random(n) < 0.3)] = "coder"
        X["empty"] = np.full(n, np.nan)
        X["score"] = np.where(late, rng.normal(approved, 2), np.nan)
        X["town"] = np.where(
            late, np.array(["north", "south"], object)[rng.integers(0, 2, n)], None
        )
    return Applications(X, approved.astype(int), np.where(male, "male", "female"))
