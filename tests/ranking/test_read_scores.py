import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_evalkit import ScoreTable, read_scores
from sklearn_evalkit._tables import _limits
from sklearn_evalkit.exceptions import ReliabilityWarning

CLEAN = "dataset,SVM,Naïve\niris,0.95,0.5\nseñal x,19.13,\nwine,-2,4.25\n"
VALUES = [[0.95, 0.5], [19.13, np.nan], [-2, 4.25]]
SEMICOLON = CLEAN.replace(",", ";").replace(".", ",")
LONG = (
    "iris,SVM,0.95\nseñal x,SVM,19.13\nwine,Naïve,4.25\niris,Naïve,0.5\nwine,SVM,-2\n"
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("scores") / "scores.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_scores(path, **options)

    return read


def assert_clean(table):
    assert table.models == ("SVM", "Naïve")
    assert table.datasets == ("iris", "señal x", "wine")
    assert_allclose(table.values, VALUES)


ORDINARY = {
    "clean": CLEAN,
    "tab": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLON,
    "quoted decimal commas": CLEAN.replace("0.95", '"0,95"'),
    "sep line": "sep=;\n" + SEMICOLON,
    **{
        name: CLEAN.encode(name)
        for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    },
    "utf-32": CLEAN.encode("utf-32"),
    "short header": CLEAN.removeprefix("dataset,"),
    "padded quotes": CLEAN.replace("iris,", '"iris" ,'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Results,,\n" + CLEAN,
    "title with commas": "Errors, ten folds, in percent\n\n" + CLEAN,
    "title with a number": "Year,2024\n" + CLEAN,
    "group header": ",,Bayesian\n" + CLEAN,
    "comment": "# a, b, c, d\n" + CLEAN,
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n,,\n"),
    "empty columns": "," + CLEAN.replace(",", ",,").replace("\n", ",\n,"),
    "spaces": CLEAN.replace(",", " ,\xa0").replace(" x", "  x\u200b"),
    "no corner": CLEAN.removeprefix("dataset"),
    "unicode minus": CLEAN.replace("-", "−"),
    "percent": SEMICOLON.replace("5\n", "5 %\n").replace("13", "13%"),
    "marks": CLEAN.replace("0.95", "**0.95**").replace("0.5", "0.5*"),
    **{
        f"missing {sign}": CLEAN.replace("13,", f"13,{sign}")
        for sign in ["-", "–", "—", "--", "n/a", "N/A", "NA", "NaN", "#N/A", "?"]
    },
    "short row": CLEAN.replace("13,", "13"),
    "closing rows": CLEAN + "Average,6,2\nAvg. rank,1,2\nW/T/L,1/0/2,\nBold is best",
    "footnote": CLEAN + "Source: Demšar, 2006 edition\n",
    "repeated header": CLEAN.replace("wine", "dataset,SVM,Naïve\nwine"),
    "row counter": ",d,SVM,Naïve\n0,iris,.95,.5\n1,señal x,19.13,\n2,wine,-2,4.25",
    "names last": "SVM,Naïve,Data set\n.95,.5,iris\n19.13,,señal x\n-2,4.25,wine",
    "remarks": CLEAN.replace("ve\n", "ve,Notes\n").replace("0.5", "0.5,rerun"),
    "mean column": CLEAN.replace("ve\n", "ve,Mean\n").replace("0.5", "0.5,.72"),
    "long": "dataset,model,score\n" + LONG,
    "long, other words": "Data set,Classifier,AUC\n" + LONG,
    "long, one word known": "where,model,AUC\n" + LONG,
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_files_give_the_clean_result(read, name):
    assert_clean(read(ORDINARY[name]))


@pytest.mark.parametrize(
    "cell", ["19,13 ± 4,02", "19.13+/-4.02", "19,13% ± 4,02%", "19.13 (4.02)"]
)
def test_spreads(read, cell):
    table = read(f"dataset;a;b\nx;{cell};9\n")
    assert_array_equal(table.values, [[19.13, 9]])
    assert_array_equal(table.spreads, [[4.02, np.nan]])


def test_long_table_with_spreads_and_numbers_for_names(read):
    table = read("model,task id,mean,std\n1,31,.5,.1\n5,31,.6,.2\n")
    assert (table.models, table.datasets) == (("1", "5"), ("31",))
    assert_array_equal(table.spreads, [[0.1, 0.2]])


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        ("1,234;0,5", None, [1.234, 0.5]),
        ("1.234;2", None, [1.234, 2]),
        ("1.234,5;1 234,5", None, [1234.5, 1234.5]),
        ("1,234.5;1E-3", None, [1234.5, 0.001]),
        ("1,234;2", ",", [1.234, 2]),
        ("1,234;2", ".", [1234, 2]),
    ],
)
def test_decimal_and_thousands_marks(read, cells, decimal, expected):
    assert_array_equal(read(f"d;a;b\nx;{cells}", decimal=decimal).values, [expected])


def test_options_settle_the_layout(read):
    rows = "model,iris,señal x,wine,Avg\nSVM,.95,19.13,-2,6\nNaïve,.5,,4.25,2"
    assert_clean(read(rows, models_in="rows"))
    assert_clean(read(CLEAN.replace("dataset", "model"), models_in="columns"))
    assert_clean(read("a,b,c\n" + LONG, columns=("a", "b", "c")))


def test_what_is_skipped_or_doubtful_is_said(read):
    assert "'Average' (row 5)" in read(CLEAN + "Average,1,2").notes[0]
    with pytest.warns(ReliabilityWarning, match="'Mean' in row 1, column 4 .* model"):
        assert read("d,a,b,Mean\nx,1,2,9.5\n").models == ("a", "b", "Mean")
    with pytest.warns(ReliabilityWarning, match="'Total' in row 2.* data set"):
        assert read("d,a,b\nTotal,1,2\nx,3,4").datasets == ("Total", "x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("4.25", "oops"), r"row 4, column 3 \('Naïve'\): 'oops' is not"),
        ("Title\n\n" + CLEAN.replace("0.95", "O.95"), "row 4, column 2"),
        (CLEAN.replace("4.25", "1.2.3"), "row 4, column 3 .* points and commas"),
        (CLEAN.replace("4.25", "1e999"), "row 4, column 3 .* infinite"),
        (CLEAN.replace("4.25", "9" * 200), "row 4, column 3 .* not a number"),
        (CLEAN.replace("wine", "iris"), "row 4, column 1.* duplicate of row 2"),
        (CLEAN.replace("Naïve", "SVM "), "row 1, column 3.* duplicate of row 1"),
        (CLEAN.replace("wine", ""), "row 4, column 1.* no name"),
        (CLEAN.replace("4.25", "4,25"), "row 1, column 4: the model has no name"),
        (CLEAN.partition("\n")[2], "row 1, column 2: expected a header"),
        ("dataset,a,b\nx,1,2,3\ny,4,5,6", "expected a header"),
        (CLEAN.replace("dataset", "Method"), "row 1, column 1.* models_in"),
        ("d;a;b\nx;1,234;2", "row 2, column 2.* 1.234 or 1234.*decimal="),
        ("d;a;b\nx;1.234;0,5", "row 2, column 2.* 1.234 or 1234"),
        ("d,a,b\nx,95%,0.93", "row 2, column 3.* fraction or a percentage"),
        ("a,b,c\n" + LONG, "Row 1 .* ambiguous.*columns="),
        ("dataset,model,auc,time\nx,a,1,2", "ambiguous"),
        ("dataset,model,score\n" + LONG + "iris,SVM,1", "row 7.* row 2.* folds"),
        ("dataset,model,score\nx,SVM,1\ny,svm,2", "row 3, column 2.* spelling"),
        ("dataset,a,b\nAverage,1,2", "no data sets"),
        ("", "no scores"),
        (b"\xd0\xcf\x11\xe0\0\0\0\0", "not text"),
        (b"\x81\x8d", "not text"),
        pytest.param(CLEAN + '"' + "x" * 200_000, "Row 5 .* quotation", id="quote"),
    ],
)
def test_refusals_say_where_and_why(read, content, message):
    with pytest.raises(ValueError, match=f"scores.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decimal": ";"}, "Unknown decimal"),
        ({"decimal": ","}, "row 2, column 2.* with decimal=','"),
        ({"sheet": "a"}, "not an xlsx"),
        ({"columns": "abc"}, "columns must name"),
        ({"columns": ("a", "b", "c")}, "Expected one column 'a'"),
        ({"columns": ("a", "b", "c"), "models_in": "rows"}, "or models_in"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, **options)


def test_takes_only_paths():
    with pytest.raises(TypeError, match="rank_models"):
        read_scores([[1, 2]])


def test_size_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="2,000,000 cells"):
        read("1," * 2_000_001)
    with pytest.raises(ValueError, match="1,500 rows and 1,500 columns is past the"):
        read("dataset,model,score\n" + "".join(f"d{i},m{i},1\n" for i in range(1500)))
    monkeypatch.setattr(_limits, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="more than 10 bytes"):
        read(CLEAN)


@pytest.fixture
def workbook():
    book = pytest.importorskip("openpyxl").Workbook()
    rows = [["Results"], [], ["dataset", "SVM", "Naïve"], ["iris", 0.95, "0,5"]]
    for row in [*rows, ["señal x", 0.1913, None], ["wine", -2, 4.25]]:
        book.active.append([None, *row])
    book.active["C5"].number_format = "0.00%"
    book.create_sheet("About").append(["Written by hand"])
    return book


def test_xlsx(workbook, tmp_path):
    path = tmp_path / "scores.xlsx"
    workbook.save(path)
    assert_clean(read_scores(path))

    workbook.copy_worksheet(workbook.active)["D6"] = "=C6*2"
    workbook.save(path)
    with pytest.raises(ValueError, match=r"sheet= one of .*'Sheet Copy'"):
        read_scores(path)
    assert_clean(read_scores(path, sheet="Sheet"))
    with pytest.raises(ValueError, match=r"row 6, column 4.*'=C6\*2' is not a number"):
        read_scores(path, sheet="Sheet Copy")

    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match="Cannot read this as xlsx"):
        read_scores(path)


def test_xlsx_is_measured_before_it_is_unpacked(workbook, tmp_path, monkeypatch):
    path = tmp_path / "scores.xlsx"
    workbook.save(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 100_000)
    monkeypatch.setattr(_limits, "MAX_BYTES", 50_000)
    with pytest.raises(ValueError, match="once unpacked"):
        read_scores(path)


PIECES = st.sampled_from(
    [
        *',,,;;\t|\n\n\n\r"\\ -±%#.',
        *["1", "0.5", "1,234", "a", "b", "dataset", "model", "Mean", "Notes", "|-|"],
        *["\ndataset,model,score\n", "\nx,1,2\n", "\nd,a,b\n", "²"],
    ]
)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@settings(max_examples=300)
@given(
    st.binary().filter(lambda b: not b.startswith(b"PK"))
    | st.lists(PIECES, max_size=30).map("".join)
)
def test_any_file_is_read_or_refused(read, content):
    refusal = None
    try:
        table = read(content)
    except ValueError as error:
        refusal = str(error)
    else:
        assert table.values.shape == (len(table.datasets), len(table.models))
    assert refusal is None or refusal.endswith((".", ")"))


NAMES = st.lists(
    st.sampled_from(
        ["=1+1", "'=a", "@x", "-", "Mean", "model", "1", "0.5", "# a", "n/a"]
    )
    | st.text("ab1,;|\"'\\*_%$&<é ", min_size=1).map(
        lambda s: " ".join(s.split()) or "c"
    ),
    min_size=1,
    max_size=4,
    unique=True,
)


@pytest.mark.filterwarnings("ignore:.Mean. in row 1")
@settings(max_examples=100)
@given(NAMES, NAMES, st.integers(0, 999))
def test_exports_are_read_back(read, models, datasets, seed):
    rng = np.random.default_rng(seed)
    values, spreads = rng.normal(size=(2, len(datasets), len(models)))
    values[1:][rng.random(values[1:].shape) < 0.2] = np.nan
    spreads = np.where(np.isnan(values), np.nan, np.abs(spreads))
    table = ScoreTable(values=values, spreads=spreads, models=models, datasets=datasets)
    markdown = table.to_markdown(greater_is_better=True, digits=3)
    quoted = any(name.startswith("'") for name in models + datasets)
    for text, tolerance in [(table.to_csv(), 0), (markdown, 1e-3)][: 2 - quoted]:
        copy = read(text)
        assert (copy.models, copy.datasets) == (table.models, table.datasets)
        assert_allclose(copy.values, values, rtol=0, atol=tolerance)
        assert_allclose(copy.spreads, spreads, rtol=0, atol=tolerance)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["β-VAE", "µ-net", "数据"])
def test_one_foreign_letter_is_not_garbled(read, name, encoding):
    text = f"dataset,Ridge,SVM\necoli,0.873,0.953\n{name},0.768,0.799\n"
    assert read(text.encode(encoding)).datasets == ("ecoli", name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\\begin{tabular}{l|r}\nData & A \\\\\niris & 0.9 \\\\\n", "LaTeX.*CSV"),
        ("Tester:  weka.experiment.Tester\nx (100) 81.20 | 90.35 v\n", "Weka.*ARFF"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_table_is_saved_under_a_name_given_as_text(read, tmp_path):
    path = str(tmp_path / "saved.csv")
    read(CLEAN).to_csv(path)
    assert_clean(read_scores(path))
