import csv

import pandas as pd

from thermdata.support.tables import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"=name": ["=1+1", "Žalia, 2"], "change": [-0.5, 1]}), tmp_path / "table.csv")
    rows = list(csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["'=name", "change"], ["'=1+1", "-0.5"], ["Žalia, 2", "1.0"]]
