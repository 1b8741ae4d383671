"""Tables as people publish them: each column gets its role, or a clear refusal."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_evalkit import ScoreTable, rank_models, read_scores
from sklearn_evalkit.exceptions import ReliabilityWarning
from tests.reference import DATA

FOLDER = DATA / "score_tables"
VALUES = json.loads((FOLDER / "values.json").read_text())
MODELS = ("ridge", "forest", "boost", "knn")
REFUSED = {
    "one_model_many_measures.csv": "measures of one model.*models_in='columns'",
    "accuracy_beside_value.csv": "'value', 'accuracy' could hold the score.*columns=",
    "folds_of_one_data_set.csv": "not independent.*ModelComparison.*rename",
    "frame_resamples.csv": "resamples.* of one model.*Average them",
    "fraction_among_percentages.csv": "'0.98' could be a fraction or a percentage",
    "long_two_metrics.csv": "'metric' holds several measures.*Keep the rows of one",
    "long_runs_many_metrics.csv": "'precision', 'accuracy', 'duration'.*columns=",
    "no_names_whole_numbers.csv": "'ridge' could hold the names.*'ridge': 'dataset'",
    "unclosed_quote.csv": "Row 4 .* quotation mark",
    "ditto_marks.csv": "Row 3 .* quotation mark",
    "uncalculated_formulas.xlsx": "never calculated.*save",
}
OPTIONS = {
    "long_runs_many_metrics.csv": ("dataset_name", "classifier_name", "accuracy"),
    "no_names_whole_numbers.csv": {"ridge": "score"},
}
NOTES = {
    "frame_row_numbers.csv": "not as a model: column 1",
    "metadata_columns.csv": "left out: 'n_samples', 'n_features'",
    "std_columns.csv": "spreads, not as models: 'ridge_std'",
    "two_tables.md": "2 tables with the same header were joined",
    "long_seeds.csv": "mean of 3 runs, by 'seed'",
    "wide_folds.csv": "mean of 3 runs, by 'fold'",
    "type_and_task.csv": "left out: 'type'",
    "framework_and_models_count.csv": "left out: 'models'",
}
ONLY_AS_FILES = ("unclosed_quote.csv", "ditto_marks.csv", "no_names_whole_numbers.csv")


def sources(names):
    frames = [n for n in names if n.endswith(".csv") and n not in ONLY_AS_FILES]
    return [(name, False) for name in names] + [(name, True) for name in frames]


def load(name, as_frame):
    if name.endswith(".xlsx"):
        pytest.importorskip("openpyxl")
    path = FOLDER / name
    return pytest.importorskip("pandas").read_csv(path) if as_frame else path


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("roles") / "scores.csv"

    def read(text, **options):
        path.write_bytes(text.encode())
        return read_scores(path, **options)

    return read


@pytest.mark.parametrize(
    ("name", "as_frame"),
    sources([n for n in VALUES if n not in REFUSED or n in OPTIONS]),
)
def test_each_kind_of_table_gives_its_scores(name, as_frame):
    table = read_scores(load(name, as_frame), columns=OPTIONS.get(name))
    expected = [list(map(float, row.split(","))) for row in VALUES[name].split("/")]
    assert_allclose(table.values, expected)
    assert table.models == MODELS[: len(expected[0])]
    assert NOTES.get(name, "") in " ".join(table.notes)


@pytest.mark.parametrize(("name", "as_frame"), sources(REFUSED))
def test_ambiguous_tables_are_refused(name, as_frame):
    source = load(name, as_frame)
    with pytest.raises(ValueError, match=REFUSED[name]):
        rank_models(source if as_frame else read_scores(source), greater_is_better=True)


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("one_model_many_measures.csv", {"models_in": "columns"}, (4, 3)),
        ("frame_resamples.csv", {"models_in": "columns"}, (4, 3)),
        ("folds_of_one_data_set.csv", {"columns": {"fold": "dataset"}}, (5, 3)),
        ("accuracy_beside_value.csv", {"columns": {"accuracy": "score"}}, (4, 3)),
        ("metadata_columns.csv", {"columns": {"n_features": "score"}}, (4, 4)),
        (
            "std_columns.csv",
            {"columns": {"boost": "ignored", "boost_std": "ignored"}},
            (4, 2),
        ),
    ],
)
def test_the_user_has_the_last_word(name, options, shape, as_frame):
    assert read_scores(load(name, as_frame), **options).values.shape == shape


@pytest.mark.parametrize(
    "text",
    [
        "dataset,a,id,b\nx,.1,31,.2\ny,.3,37,.4",
        'dataset,# Features,a,b,fit_time\nx,"1,200",.1,.2,3.5\ny,4,.3,.4,1.5',
        "dataset,a,a_time,b,b_time\nx,.1,9.5,.2,3.5\ny,.3,8.5,.4,1.5",
        "domain,name,a,b\ntext,x,.1,.2\ntext,y,.3,.4",
        "task,dataset,a,b\nbinary,x,.1,.2\nmulti,y,.3,.4",
        "dataset,a,b,Mean,Rank\nx,.1,.2,.15,2\ny,.3,.4,.35,1",
        "dataset,a (mean),a (sd),b (mean),b (sd)\nx,.1,.1,.2,.1\ny,.3,.2,.4,.2",
        "dataset,a,sd,b,sd\nx,.1,.01,.2,.01\ny,.3,.02,.4,.02",
        "dataset,a,,b,\n,mean,std,mean,std\nx,.1,.01,.2,.01\ny,.3,.02,.4,.02",
        ",a,a,b,b\n,mean,std,mean,std\ndataset,,,,\nx,.1,.01,.2,.01\ny,.3,.02,.4,.02",
        "dataset,a,b\n-,(%),(%)\nx,.1,.2\ny,.3,.4",
        "dataset,a,b\nx,０．１,.2\ny,.3,.4",
        "d|`a`|__b__\r-|-|-\r*x*|_.1_|<b>.2</b>\ry|***.3***|**.4 +/- .1**",
        "dataset,fold,a,b\nx,1,0,.2\nx,2,.2,.2\nx,mean,9,9\ny,1,.3,.4\ny,2,.3,.4",
        "dataset\tmodel\tscore\n1\tx\ta\t.1\n2\tx\tb\t.2\n3\ty\ta\t.3\n4\ty\tb\t.4",
        'dataset,a,b,notes\nx,.1,.2,"two lines,\nof text"\ny,.3,.4,',
    ],
)
def test_other_tables_of_the_same_kinds(read, text):
    table = read(text)
    assert (table.datasets, table.models) == (("x", "y"), ("a", "b"))
    assert_allclose(table.values, [[0.1, 0.2], [0.3, 0.4]])


@pytest.mark.parametrize(
    "name", ["MAE", "REP", "Features", "a_std", "a-SE", "Data", "Split", "Random ID"]
)
def test_a_model_keeps_a_name_that_could_head_another_column(read, name):
    table = read(f"dataset,a,b,{name}\nx,.81,.72,.83\ny,.63,.74,.65")
    assert table.models == ("a", "b", name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "dataset,a,b,leaves\nx,.1,.2,31\ny,.3,.4,7\nz,.1,.1,9",
            "'leaves' holds whole",
        ),
        ("dataset,a,b,accuracy\nx,.1,.2,.3\ny,.3,.4,.5", "name of a measure"),
        ("dataset,a_acc,a_f1,b_acc,b_f1\nx,.1,.2,.3,.4", "several measures of each"),
        ("dataset,a,a_std,b,b_std\nx,.7,.8,.7,.8", "spread of 'a' or.* a model"),
        ("dataset,a,b\nx,.1,OOM\ny,.3,OOM", "row 2, column 3.* not a number"),
        ("dataset,a,b\nx,.1,.2 to .3\ny,.3,.4 to .5", "row 2, column 3.* not a number"),
        (",a,b\nFold 1,.1,.2\nFold 2,.3,.4", "folds or runs on one data set"),
        ("dataset,seed 1,seed 2\nx,.1,.2\ny,.3,.4", "runs of one model"),
        ("model,seed,accuracy\na,1,.1\na,2,.2", "No column .* names the data sets"),
        (
            "dataset,split,a,b\nx,train,1,1\nx,test,.3,.4\ny,test,0,0",
            "differ in 'split'",
        ),
        ("dataset,metric,a,b\nx,auc,.1,.2\nx,f1,.3,.4", "several measures"),
        (
            "dataset,model,run,C,auc\nx,a,1,1,.1\nx,a,2,9,.2\ny,a,1,1,.3\ny,a,2,9,.4",
            "'C'",
        ),
        ("dataset,model,seed,auc\nx,a,1,.1\nx,a,1,.2", "row 3.* duplicate of row 2"),
        ("dataset,model,seed,auc\nx,a,1,.1\nx,A,2,.2", "another spelling"),
        ('dataset,model,auc\nx,a,.1\n",b,.2\n",c,.3\ny,a,.4', "Row 3 .* quotation"),
    ],
)
def test_other_refusals(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_one_measure_of_several_can_be_chosen(read):
    text = "dataset,a_acc,a_f1,b_acc,b_f1\nx,.1,.2,.3,.4"
    assert read(text, columns={"a_f1": "score"}).models == ("a_f1", "b_f1")


def test_a_saved_table_opens_whole_whatever_its_models_are_called(read):
    models = [
        "model",
        "fold",
        "n_samples",
        "fold_std",
        "accuracy",
        "id",
        "Mean",
        "**a**",
    ]
    table = ScoreTable(values=np.arange(16).reshape(2, 8), models=models)
    copy = read(table.to_csv())
    assert (copy.models, copy.notes) == (table.models, ())
    assert_array_equal(copy.values, table.values)


MLFLOW = """\
run_id,experiment_id,status,artifact_uri,start_time,metrics.accuracy,params.dataset,\
params.model,params.seed,params.depth,tags.mlflow.user,tags.mlflow.runName
9f1,1,FINISHED,file:///9f1,2024-01-01 10:00,0.8,x,a,0,3,me,calm-owl
9f2,1,FINISHED,file:///9f2,2024-01-01 10:01,0.6,x,a,1,3,me,bold-elk
9f3,1,FAILED,file:///9f3,2024-01-01 10:02,,x,b,0,,me,shy-cod
9f4,1,FINISHED,file:///9f4,2024-01-01 10:03,0.5,x,b,0,,me,odd-ram
9f5,1,FINISHED,file:///9f5,2024-01-01 10:04,0.3,x,b,1,,me,big-ant
9f6,1,FINISHED,file:///9f6,2024-01-01 10:05,,,,,,me,parent
"""
WANDB = """\
"Name","State","Notes","User","Tags","Created","Runtime","Sweep","dataset","lr","model",\
"seed","_step","val/accuracy"
"calm-owl-1","finished","-","me","","2024-01-01T10:00","31","","x","0.1","a","0","9","0.8"
"bold-elk-2","finished","-","me","","2024-01-01T10:01","35","","x","0.1","a","1","7","0.6"
"shy-cod-3","finished","-","me","","2024-01-01T10:02","12","","x","0.1","b","0","9","0.5"
"odd-ram-4","finished","-","me","","2024-01-01T10:03","14","","x","0.1","b","1","8","0.3"
"""


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("text", [MLFLOW, WANDB])
def test_exports_of_experiment_trackers(read, text, as_frame):
    if as_frame:
        table = read_scores(pytest.importorskip("pandas").read_csv(io.StringIO(text)))
    else:
        table = read(text)
    assert (table.datasets, table.models) == (("x",), ("a", "b"))
    assert_allclose(table.runs, [[[0.8, 0.6], [0.5, 0.3]]])
    assert table.test_size is None


def test_settings_are_never_averaged_unasked(read):
    text = MLFLOW.replace("a,1,3", "a,1,5")
    with pytest.raises(ValueError, match=r"differ in 'params.depth' \('3', '5'"):
        read(text)
    table = read(text, columns={"params.depth": "setting"})
    assert table.models == ("a (params.depth=3)", "a (params.depth=5)", "b")
    assert_allclose(read(text, columns={"params.depth": "run"}).values, [[0.7, 0.4]])


@pytest.mark.parametrize("arff", [False, True])
def test_results_of_wekas_experimenter(read, arff):
    titles = "Key_Dataset Key_Run Key_Fold Key_Scheme Key_Scheme_options "
    titles += "Key_Scheme_version_ID Date_time Percent_correct Kappa_statistic Summary"
    head = ",".join(titles.split())
    if arff:
        attributes = "".join(f"@attribute {t} string\n" for t in titles.split())
        head = f"@relation InstanceResultListener\n\n{attributes}\n@data"
    rows = [
        f"'iris-Remove-R1,2',{run},{fold},J48,'-M {m}',-217733168393644444,2.02E7,"
        f"{90 + m + fold}.0,0.9,'Leaves: {fold}, size \\\"7\\\"\\n'"
        for m in (2, 5)
        for run in (1, 2)
        for fold in (1, 2, 3)
    ]
    table = read("\n".join([head, *rows]))
    assert table.datasets == ("iris-Remove-R1,2",)
    assert table.models == ("J48 (-M 2)", "J48 (-M 5)")
    assert_allclose(table.values, [[94, 97]])
    assert_allclose(table.test_size, [1 / 3])


@settings(max_examples=30)
@given(st.integers(0, 9999))
def test_runs_are_paired_and_averaged_in_any_order_of_rows(read, seed):
    rng = np.random.default_rng(seed)
    scores = rng.random((2, 3, 2, 4))
    rows = [f"d{d},m{m},{r},{f},{x}" for (d, m, r, f), x in np.ndenumerate(scores)]
    table = read("\n".join(["dataset,model,repeat,fold,auc", *rng.permutation(rows)]))
    order = np.ix_(np.argsort(table.datasets), np.argsort(table.models))
    scores = scores.reshape(2, 3, 8)
    assert_allclose(table.values[order], scores.mean(axis=2))
    assert_allclose(table.spreads[order], scores.std(axis=2, ddof=1))
    runs = table.runs[order]
    assert_allclose(
        np.sort(runs[:, 0] - runs[:, 2]), np.sort(scores[:, 0] - scores[:, 2])
    )
    assert_array_equal(table.test_size, 0.25)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dataset,seed,a,b\nx,0,.1,.2\nx,1,.3,", [0.2, np.nan]),
        ("dataset,seed,a,b\nx,0,,.2\nx,1,.3,", [np.nan, np.nan]),
        ("dataset,seed,a,b\nx,0,,.2\nx,1,.3,\nx,2,.1,.4", [np.nan, np.nan]),
        ("dataset,seed,a,b\nx,0,.1,.2\nx,1,.3,.4\nx,2,,", [0.2, 0.3]),
        ("seed|x,a,0,.1 x,a,1,.3 x,b,2,.2 x,b,3,", [0.2, np.nan]),
        ("seed|x,a,0,.1 x,a,1,.3 x,b,0,.2 x,b,1, x,b,1,.4", [0.2, 0.3]),
        ("seed|x,a,0,.1 x,a,1,.3 x,b,0,.2", [0.2, 0.2]),
        ("fold|x,a,0,.1 x,a,1,.3 x,b,0,.2", [0.2, np.nan]),
    ],
)
def test_no_mean_is_taken_over_only_the_runs_that_survived(read, text, expected):
    if "|" in text:
        run, rows = text.split("|")
        text = f"dataset,model,{run},score\n" + rows.replace(" ", "\n")
    assert_allclose(read(text).values, [expected])


def test_a_ranking_names_failed_runs_as_the_cause_of_a_missing_score(read):
    table = read("dataset,seed,a,b\nx,0,.1,.2\nx,1,.3,\ny,0,.1,.2\ny,1,.3,.4")
    with pytest.raises(ValueError, match=r"'b' has no score.*runs that survived"):
        rank_models(table, greater_is_better=True)


def measured_by(first, second, sign=1):
    return (
        f"dataset,metric,a,b\nx,{first},{sign * 1.5},{sign * 2.5}\ny,{second},0.9,0.8"
    )


@pytest.mark.parametrize("loss", ["rmse", "log_loss", "Error rate", "test_MAE"])
def test_losses_are_not_ranked_with_scores(read, loss):
    with pytest.raises(ValueError, match=f"lower is better, such as '{loss}'"):
        read(measured_by(loss, "accuracy"))
    assert read(measured_by(loss, "accuracy", sign=-1)).values[0, 0] == -1.5
    ignored = read(measured_by(loss, "accuracy"), columns={"metric": "ignored"})
    assert ignored.values[0, 0] == 1.5


def test_only_measures_of_unknown_direction_are_warned_of(read):
    read(measured_by("rmse", "logloss"))
    read(measured_by("neg_rmse", "auc", sign=-1))
    with pytest.warns(ReliabilityWarning, match="same direction"):
        table = read(measured_by("crps", "auc"))
    assert table.notes[0].code == "measures_of_unknown_direction"


def test_measures_are_not_read_as_data_sets(read):
    text = "name,ridge,tree\nmae,3.1,3.6\nrmse,4.2,4.9\nr2,0.81,0.74"
    with pytest.raises(ValueError, match="are measures"):
        read(text)
    assert read(text, columns={"name": "dataset"}).datasets == ("mae", "rmse", "r2")
    with pytest.raises(ValueError, match="are measures"):
        read("model,accuracy,f1\nsvm,0.9,0.8\ntree,0.8,0.7", models_in="rows")


@pytest.mark.parametrize("numbers", [(0, 1, 2), (4, 1, 2), (0, 1, 0)])
def test_the_row_numbers_of_a_frame_saved_twice_are_no_model(read, numbers):
    rows = [f"{i},{n},d{i},0.{i + 1},0.5" for i, n in enumerate(numbers)]
    table = read("\n".join([",Unnamed: 0,dataset,a,b", *rows]))
    assert (table.models, table.datasets) == (("a", "b"), ("d0", "d1", "d2"))


def test_frames_with_levels():
    pandas = pytest.importorskip("pandas")
    long = pandas.read_csv(FOLDER / "long_seeds.csv")
    expected = read_scores(long)
    summary = long.groupby(["dataset", "model"], sort=False).accuracy.agg(
        ["mean", "std"]
    )
    for frame in summary, summary.unstack(sort=False):
        table = read_scores(frame)
        assert table.models == expected.models
        assert_allclose(table.spreads, expected.spreads)
    with pytest.raises(ValueError, match="runs of one model"):
        read_scores(long.pivot_table("accuracy", "dataset", "seed"))


def test_only_formulas_that_were_calculated_are_read(tmp_path):
    pytest.importorskip("openpyxl")

    def edited(old, new):
        with (
            zipfile.ZipFile(FOLDER / "uncalculated_formulas.xlsx") as source,
            zipfile.ZipFile(tmp_path / "book.xlsx", "w") as copy,
        ):
            for name in source.namelist():
                copy.writestr(name, source.read(name).replace(old, new))
        return read_scores(tmp_path / "book.xlsx")

    assert not edited(b' fullCalcOnLoad="1"', b"").values.any()
    first = b"<f>AVERAGE(0.94,0.90)</f><v>0"
    assert edited(first, first + b".92").values.sum() == 0.92
    with pytest.raises(ValueError, match=r"row 2, column 3.* never calculated"):
        edited(first, b"<v>0.92")


def test_the_margins_of_a_pivot_table_are_neither_a_model_nor_a_data_set(tmp_path):
    pandas = pytest.importorskip("pandas")
    scores = np.random.default_rng(0).random((4, 3))
    wide = pandas.DataFrame(scores, list("wxyz"), list("abc"))
    long = wide.rename_axis(index="dataset", columns="model").stack().reset_index()
    pivot = long.pivot_table(0, "dataset", "model", margins=True)
    pivot.to_csv(tmp_path / "pivot.csv")
    for source in (pivot, tmp_path / "pivot.csv"):
        table = read_scores(source)
        np.testing.assert_allclose(table.values, scores)
        assert "'All'" in table.notes[0]
    # Either alone may be a name, as of a model with all the features.
    assert read_scores(pivot.iloc[:-1]).models[-1] == "All"
    kept = read_scores(pivot, columns={"All": "score"})
    kept.to_csv(tmp_path / "saved.csv")
    assert read_scores(tmp_path / "saved.csv").values.shape == (5, 4)
    with pytest.warns(ReliabilityWarning, match="'All' .* was read as a model"):
        read_scores(pivot.assign(All=0.5))


@pytest.mark.parametrize("name", ["**x**", "<b>x</b>&nbsp;", "\x1b[32mx\x1b[0m"])
def test_markup_does_not_split_a_data_set_in_two(read, name):
    text = f"dataset,model,seed,score\n{name},a,0,.1\nx,a,1,.2\nx,b,0,.3\nx,b,1,.4"
    text += "".join(f"\ny,a,{seed},.5" for seed in range(30))
    with pytest.raises(ValueError, match="another spelling"):
        read(text)
