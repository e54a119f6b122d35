"""A seeded table of made-up loan applications, with gaps, categories and a gap between groups."""

import numpy as np


def loans(n_rows=400, seed=0):
    """X as a dict of columns, the labels (1 is approved), and each row's sex."""
    random = np.random.default_rng(seed)
    sex = random.choice(["female", "male"], n_rows)
    income = np.round(random.normal(40 + 12 * (sex == "male"), 12), 1)
    age = random.integers(18, 70, n_rows)
    job = random.choice(np.array(["clerk", "cook", "nurse", None]), n_rows)
    score = (income - 46) / 8 + (age - 44) / 20 + (job == "nurse") + random.normal(size=n_rows)
    income[random.random(n_rows) < 0.1] = np.nan
    return {"income": income, "age": age, "job": job}, (score > 0.5).astype(int), sex
