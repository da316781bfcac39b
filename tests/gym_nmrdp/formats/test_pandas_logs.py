"""Logs as pandas and people write them: each is read right, or refused with its cause."""

import json

import numpy as np
import pandas as pd
import pytest

from gym_nmrdp import InputError, read_log, read_pairs

LETTERS = [{"a"}, set(), {"a", "b"}, {"b"}, {"a"}, set()]
CLEAN = pd.DataFrame(
    {
        "episode": [0, 0, 0, 1, 1, 1],
        "step": [0, 1, 2] * 2,
        "label": list(map("&".join, LETTERS)),
        "score": [1] * 3 + [0] * 3,
    }
)
EXPECTED = [LETTERS[:3], LETTERS[3:]], [1, 0]


def content(log):
    return [[set(log.alphabet[label]) for label in word] for word in log.words], log.scores.tolist()


def written(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


VARIANTS = {
    "clean": (CLEAN, {}),
    "lists": (CLEAN.assign(label=list(map(sorted, LETTERS))), {}),
    "sets": (CLEAN.assign(label=LETTERS), {}),
    "tuples": (CLEAN.assign(label=list(map(tuple, LETTERS))), {}),
    "missing labels": (CLEAN.assign(label=CLEAN["label"].replace("", np.nan)), {}),
    "truths as scores": (CLEAN.assign(score=CLEAN["score"] == 1), {}),
    "shuffled": (CLEAN.iloc[[2, 0, 1, 5, 3, 4]], {}),
    "timestamps": (
        CLEAN.drop(columns="step").assign(timestamp=pd.date_range("2020", periods=6)).iloc[[2, 0, 1, 5, 3, 4]],
        {},
    ),
    "other names": (
        CLEAN.rename(columns={"episode": "run", "score": "y"}),
        {"columns": {"episode": "run", "score": "y"}},
    ),
    "two envs": (CLEAN.assign(env=CLEAN["episode"], episode=0), {"columns": {"episode": ["env", "episode"]}}),
    "a column each": (
        CLEAN.drop(columns="label").assign(**{name: [name in x for x in LETTERS] for name in "ab"}),
        {"propositions": ["a", "b"]},
    ),
    "a column each, in capitals": (
        CLEAN.drop(columns="label").assign(**{name.upper(): [name in x for x in LETTERS] for name in "ab"}),
        {"propositions": ["a", "b"]},
    ),
    "unscored": (pd.concat([CLEAN, CLEAN[:3].assign(episode=2, score=np.nan)]), {"skip_unscored": True}),
}


@pytest.mark.parametrize(("frame", "options"), VARIANTS.values(), ids=VARIANTS)
def test_a_frame_and_its_files_read_alike(tmp_path, frame, options):
    assert content(read_log(frame, **options)) == EXPECTED
    for name in ("log.csv", "log.csv.gz", "log.zip"):
        frame.to_csv(tmp_path / name, na_rep="NaN")
        assert content(read_log(tmp_path / name, **options)) == EXPECTED


def test_parquet(tmp_path):
    VARIANTS["lists"][0].to_parquet(tmp_path / "log.parquet")
    assert content(read_log(tmp_path / "log.parquet")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("env,episode,label,score\n0,0,a,1\n1,0,b,1\n0,0,b,1\n1,0,a,1\n", "env"),
        ("episode,label,score\n0,a,1\n0,b,1\n1,a,0\n1,b", "cut short"),
        ("episode,step,label,score\n0,0,a,1\n0,1,b,1\n1,1,a,0\n1,2,b,0\n", "step"),
        ("episode;label;score\n0;a;1.200\n1;b;950\n", "decimals or thousands"),
        ("episode,label,score\n0,R&D page,1\n1,home,0\n", "may be one name"),
        ("episode,label,score\n0,a,1\n1,b,\n", "skip_unscored"),
        ("2 2\n-1.0 1 0\n1 1 1\n", "missing"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_log(written(tmp_path, text))


def test_one_number_spelled_two_ways_is_one_label(tmp_path):
    assert len(read_log(written(tmp_path, "episode,label,score\n0,-1,1\n0,-1.0,1\n")).alphabet) == 1


def test_a_step_key_that_first_appears_late_is_not_ignored(tmp_path):
    rows = [{"episode": i, "label": "a", "score": 0} for i in range(600)]
    rows += [{"episode": 600, "step": step, "label": label, "score": 1} for step, label in ((1, "b"), (0, "a"))]
    try:
        log = read_log(written(tmp_path, "\n".join(map(json.dumps, rows)), "log.jsonl"))
    except InputError as error:
        assert "step" in str(error)
    else:
        assert content(log)[0][-1] == [{"a"}, {"b"}]


@pytest.mark.parametrize(
    ("text", "pairs", "verdicts"),
    [
        ("winner,loser\n7,x\n0,7.0\n", [[1, 2], [0, 1]], [1, 1]),
        ("Rated by hand\r\n\r\nRejected;Chosen\r\nx;7\r\n", [[1, 2]], [1]),
        ("first,second,preferred\n0,7,7\nx,0,x\n0,x,tie\n", [[0, 1], [2, 0], [0, 2]], [0, 1, 0.5]),
        ("a,b,winner\n0,7,B\nx,0,a\n", [[0, 1], [2, 0]], [0, 1]),
    ],
)
def test_pairs(tmp_path, text, pairs, verdicts):
    assert [x.tolist() for x in read_pairs(written(tmp_path, text), ["0", "7", "x"])] == [pairs, verdicts]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser\n7,8\n", "line 2: the log has no episode '8'"),
        ("winner,loser\n7,7\n", "compared with itself"),
        ("first,second,preferred\n0,7,0\n7,x,1\n", "line 3: preferred is '1'"),
        ("first,second\n0,7\n", "no column is named preferred"),
        ("winner,loser\n", "no pairs"),
        ("p,q\n0,7\n", "no header has the columns"),
    ],
)
def test_bad_pairs(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(written(tmp_path, text), ["0", "7", "x"])
