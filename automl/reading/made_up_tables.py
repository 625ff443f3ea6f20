"""Example tables that are generated, and so need no download."""

import numpy as np
import pandas as pd


def loans(rows: int = 4_000) -> pd.DataFrame:
    """Made-up loans, of which about one in ten defaults."""
    # Unlike Generator, RandomState promises the same numbers in every NumPy release.
    random = np.random.RandomState(0)
    income = np.round(random.lognormal(10.9, 0.45, rows), -2)
    amount = np.round(random.lognormal(9.3, 0.6, rows), -2)
    score = np.clip(random.normal(690, 55, rows), 300, 850).round()
    debt = (45 * random.beta(2.5, 4, rows)).round(1)
    employed = np.minimum(random.exponential(6, rows), 40).round()
    late = random.poisson(0.4, rows)
    term = random.choice([36, 60], rows, p=[0.7, 0.3])
    home = random.choice(["rent", "mortgage", "own"], rows, p=[0.45, 0.42, 0.13])
    purposes = ["debt consolidation", "credit card", "car", "home improvement", "business"]
    purpose = random.choice(purposes, rows, p=[0.45, 0.22, 0.12, 0.13, 0.08])
    risk = -3.5 + (690 - score) / 70 + (debt - 17) / 22 + 1.6 * np.minimum(amount / income, 1)
    risk += 0.35 * late + 0.45 * (term == 60) + 0.3 * (home == "rent") - 0.03 * employed
    risk += 0.8 * (purpose == "business") + 0.9 * ((debt > 25) & (score < 660))
    defaulted = random.random_sample(rows) < 1 / (1 + np.exp(-risk))
    frame = pd.DataFrame(
        {
            "amount": amount,
            "term_months": term,
            "purpose": purpose,
            "annual_income": income,
            "years_employed": employed,
            "home": home,
            "credit_score": score,
            "debt_to_income": debt,
            "late_payments": late,
            "status": np.where(defaulted, "default", "repaid"),
        }
    )
    for name, share in (("annual_income", 0.04), ("years_employed", 0.08), ("home", 0.02)):
        frame[name] = frame[name].mask(random.random_sample(rows) < share)
    return frame


def rents(rows: int = 2_000) -> pd.DataFrame:
    """Made-up monthly rents. Dearer flats vary more, as real ones do."""
    random = np.random.RandomState(0)
    area = np.clip(random.lognormal(4.1, 0.4, rows), 18, 260).round()
    rooms = np.clip(area / 26 + random.normal(0, 0.6, rows), 1, 7).round()
    district = random.choice(
        ["centre", "harbour", "north", "suburb"], rows, p=[0.2, 0.15, 0.3, 0.35]
    )
    walk = np.minimum(1 + random.gamma(2, 5, rows), 45).round()
    built, floor = random.randint(1900, 2025, rows), random.poisson(2.5, rows)
    lift = random.random_sample(rows) < 0.25 + 0.5 * (built > 1980)
    level = pd.Series(district).map({"centre": 1.5, "harbour": 1.25, "north": 1, "suburb": 0.8})
    rent = 28 * area**0.85 * level * np.exp(-0.012 * walk + 4e-5 * (built - 1965) ** 2)
    rent *= (1 + floor * np.where(lift, 0.02, -0.03)) * random.lognormal(0, 0.11, rows)
    return pd.DataFrame(
        {
            "area_m2": area,
            "rooms": rooms,
            "district": district,
            "minutes_to_station": walk,
            "year_built": np.where(random.random_sample(rows) < 0.05, np.nan, built),
            "floor": floor,
            "lift": np.where(lift, "yes", "no"),
            "rent": rent.round(),
        }
    )


def churn(rows: int = 5_000, *, later: bool = False) -> pd.DataFrame:
    """Made-up phone customers. Those who skip the survey leave more often, as do callers."""
    random = np.random.RandomState(int(later))
    contract = random.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2])
    region = random.choice(["north", "south", "east", "west"], rows)
    channel = random.choice(["shop", "web", "reseller"], rows, p=[0.4, 0.4, 0.2])
    months, age = np.ceil(random.gamma(1.5, 16, rows)), random.randint(18, 80, rows)
    fee = (random.lognormal(3.6, 0.3, rows) * (1.2 if later else 1)).round(2)
    mood = random.normal(0, 1, rows)
    calls = random.poisson(np.exp(-0.5 * mood))
    survey = np.clip(3.3 + mood + random.normal(0, 0.6, rows), 1, 5).round()
    silent = random.random_sample(rows) < 0.25
    risk = -3.2 + 1.5 * (contract == "monthly") - 0.8 * (contract == "two years") - 0.9 * mood
    risk += 0.3 * calls + 1.3 * silent + (fee - 38) / 25 - (months - 24) / 30
    # Resellers' customers leave for reasons that are not in the table.
    risk = np.where(channel == "reseller", -1.5, risk) + 2.2 * later * (region == "west")
    left = random.random_sample(rows) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame(
        {
            "customer_id": [f"C{number + later * rows:05}" for number in range(rows)],
            "age": age,
            "region": region,
            "channel": channel,
            "contract": contract,
            "months_as_customer": months,
            "monthly_fee": fee,
            "support_calls": calls,
            "survey_score": np.where(silent, np.nan, survey),
            "churned": np.where(left, "yes", "no"),
        }
    )


def churn_later() -> pd.DataFrame:
    """Other customers, a year on: fees are a fifth higher, and a rival has opened in the west."""
    return churn(later=True)
