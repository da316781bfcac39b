import json

import gymnasium as gym
import pandas as pd
import pytest

from gym_nmrdp import InputError, TaskWarning, read_log
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.wrappers import RecordEpisodes

CLEAN = "episode,step,label,score\n0,0,a,1.5\n0,1,,1.5\n0,2,b,1.5\n1,0,b,-2\n1,1,a&b,-2\n"
EXPECTED = [(["a", "-", "b"], 1.5), (["b", "a&b"], -2)]
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def contents(text, features=()):
        (tmp_path / "log").write_bytes(text.encode())
        return spelled(read_log(tmp_path / "log", features))

    return contents


def spelled(log):
    names = list(map(label_name, log.alphabet))
    return [([names[label] for label in word], score) for word, score in zip(log.words, log.scores, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(HEADER, "Episode ID,Step,LABEL, Return"),
        "Runs, second week\n\n" + CLEAN.replace("\n1,0", "\n,,,\n\n1,0") + ",,,\n",
        "\n".join([HEADER, *ROWS[2::-1], *ROWS[:2:-1]]),
        "\n".join([HEADER, ROWS[0], ROWS[3], ROWS[1], ROWS[4], ROWS[2]]),
        "episode,label,score\n0,a,\n0,-,NaN\n0,b,1.5\n1,b\n1,b & a,-2\n",
        "episode,step,label,score\n0,0,a,\n0,1,,\n0,2,b,\n0,,,1.5\n1.0,0.0,b,\n1,1,a&b,-2\n",
        "episode,label,step_reward\n0,a,1\n0,,0\n0,b,0.5\n1,b,-1\n1,a&b,-1\n",
        '{"labels": ["a", null, "b"], "score": 1.5}\n\n{"Labels": ["b", ["a", "b"]], "return": -2}\n',
    ],
)
def test_logs_as_people_save_them(read, text):
    assert read(text) == EXPECTED


def test_logs_as_pandas_saves_them(read, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "clean.csv")
    assert read(frame.to_csv()) == read(frame.to_csv(sep=";", decimal=",")) == EXPECTED
    assert read(frame.to_json(orient="records", lines=True)) == EXPECTED


def test_an_abbadingo_sample(read):
    assert read("3 2\r\n1 2 0 1\r\n\r\n0 0\r\n0 1 1\r\n") == [(["l0", "l1"], 1), ([], 0), (["l1"], 0)]


def test_features_follow_their_steps(tmp_path):
    (tmp_path / "log.csv").write_text("episode;step;X;score\n0;1;0,25;1\n0;0;2;1\n")
    (tmp_path / "log.jsonl").write_text(json.dumps({"labels": ["", ""], "x": [2, 0.25], "score": 1}))
    for name in ("log.csv", "log.jsonl"):
        assert read_log(tmp_path / name, ["x"]).features[0].tolist() == [[2], [0.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no episodes"),
        (CLEAN.replace("-2", ""), "episode '1' has no score"),
        (CLEAN.replace("b,1.5", "b,2"), "line 4: episode '0' has the score 2 here and 1.5 on line 2"),
        (CLEAN.replace("-2", "high"), "line 5: the score of episode '1' is 'high'"),
        (CLEAN.replace("-2", "inf"), "must be finite"),
        (CLEAN.replace("1.5", "1,5"), "line 2: the row has 5 fields"),
        (CLEAN.replace("1.5", '"1,500"'), "decimals or thousands"),
        (CLEAN.replace("-2", '"2,5"'), "one decimal mark"),
        (CLEAN.replace("0,2,b", "0,3,b"), "episode '0' lacks step 2"),
        (CLEAN + ROWS[0], "episode '0' has step 0 twice"),
        (CLEAN.replace("score", "reward"), "no column is named score"),
        (CLEAN.replace("step", "event"), "mean the same"),
        (CLEAN + "Total,0,,-0.5", "looks like a summary"),
        ("episode,label,score\n0,a,1\n1,b,2\n0,a,1\n", "line 4: episode '0' comes back"),
        ("episode,label,score\n0,a,\n0,,1\n", "may or may not be a step"),
        ("episode,label,score,format_version\n0,a,1,2\n", "format version is '2'"),
        ("name,age\nx,3\n", "no header"),
        ('[{"labels": []}]', "one JSON list"),
        ('{"labels": ["a"], "score": 1}\n{"labels": ["a"]', "line 2: this is not JSON"),
        ('{"labels": ["a"], "episode": "first"}', "episode 'first' has no score"),
        ("2 2\n1 1 0\n", "header says 2 words"),
        ("1 2\n1 3 0 1\n", "line 2: expected a score, a length"),
        ("1 2\n-1 1 0\n", "missing"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_labels_that_differ_in_case_warn(read):
    with pytest.warns(TaskWarning, match="two labels"):
        read(CLEAN.replace("1,0,b", "1,0,B"))


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_recorded_episodes_read_back(tmp_path, name):
    env = RecordEpisodes(gym.make("NMRDP-Coffee-v0", feedback="trajectory", noise=0.1, size=1), tmp_path / name)
    names, played = list(map(label_name, env.unwrapped.task.alphabet)), []
    for seed in range(5):
        env.reset(seed=seed)
        env.step(0)  # an episode that is abandoned is not logged
        env.reset(seed=seed)
        steps = [env.step(h % 3) for h in range(30)]
        played.append(([names[step[4]["label"]] for step in steps], steps[-1][1]))
    assert spelled(read_log(tmp_path / name)) == played
    with pytest.raises(InputError, match="File exists"):
        RecordEpisodes(env, tmp_path / name)


@pytest.mark.parametrize(("good", "bad"), [("Yes", "no"), ("UP", "down"), ("👍🏽", "👎\ufe0f"), ("True", "no")])
def test_thumbs_may_be_words(read, good, bad):
    records = (json.dumps({"labels": [label], "score": score}) for label, score in (("a", good), ("b", bad)))
    for text in (f"episode,label,score\n0,a,{good}\n1,b,{bad}\n", "\n".join(records)):
        assert read(text) == [(["a"], 1), (["b"], 0)]


@pytest.mark.parametrize(
    ("column", "first", "second"), [("score", "3", "no"), ("score", "yes", "maybe"), ("step_reward", "True", "down")]
)
def test_a_word_that_cannot_be_a_thumb_there_is_named(read, column, first, second):
    with pytest.raises(InputError, match=f"line 3: .* is '{second}', which is not a number"):
        read(f"episode,label,{column}\n0,a,{first}\n1,b,{second}\n")
