"""A frame's digest follows its values, and not the version of its library."""

import numpy as np
import pytest

from sklearn_evalkit._fit import fingerprint, has_fingerprint


def columns(pd):
    days = pd.date_range("2024-01-01", periods=2)
    return [
        pd.Series([1.0, np.nan]),
        pd.Series([1.0, None], dtype="Float64"),
        pd.Series([1.0, 0.0], dtype="Float64"),
        pd.Series([True, None], dtype="boolean"),
        pd.Series(["a", "b"]),
        pd.Series(["a", None], dtype="string"),
        pd.Series(pd.Categorical(["a", None], ["a", "b"])),
        pd.Series(pd.Categorical(["a", "b"], ["a", "b"])),
        pd.Series(pd.Categorical(["a", "b"], ["b", "a"])),
        pd.Series(pd.Categorical(["a", "b"], ["b", "a"], ordered=True)),
        pd.Series(days),
        pd.Series(days - days[0]),
        pd.Series(days.as_unit("ns") + pd.Timedelta(1, "ns")),
        pd.Series(days.tz_localize("UTC")),
        pd.Series(days.tz_localize("Europe/London")),
        pd.Series(days.to_period("D")),
        pd.Series(pd.interval_range(0, 2)),
        pd.Series([1, 2], index=days.to_period("D")),
        pd.Series([1, 2], index=pd.MultiIndex.from_arrays([days, ["a", "b"]])),
        pd.Categorical(["a", "b"]),
        days,
    ]


def test_digests_differ_by_value_and_not_by_pandas_version(monkeypatch):
    pd = pytest.importorskip("pandas")
    before = list(map(fingerprint, columns(pd)))
    assert len(set(before)) == len(before)
    # The same under pandas 2 and 3, whose types for text and times differ.
    assert fingerprint(columns(pd))[:12] == "e2b1990db2c1"
    monkeypatch.setattr(pd, "__version__", "99")
    assert list(map(fingerprint, columns(pd))) == before


def test_a_digest_that_an_earlier_release_stored_is_recognised():
    pd = pytest.importorskip("pandas")
    days = np.array(["2024-01-01", "2024-01-02"], dtype="datetime64[ns]")
    frame = pd.DataFrame({"day": days, "dose": [1.0, 2.0]})
    stored = "48762b1cd84a2c89c5808c238b81fa827b67d66c4623c761d29d00c4bb03db1f"
    assert fingerprint(frame) != stored
    assert has_fingerprint(frame, stored)
    assert not has_fingerprint(frame[::-1], stored)


def test_a_polars_null_is_not_nan():
    pl = pytest.importorskip("polars")
    null, nan = (pl.DataFrame({"a": [1.0, gap]}) for gap in (None, np.nan))
    assert fingerprint(null) != fingerprint(nan)
