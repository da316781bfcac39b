import io
import sys

import gymnasium as gym
import matplotlib.image
import numpy as np
import pytest

from gym_nmrdp import evaluate, load_task, make_task, read_machine, solve, to_dot
from gym_nmrdp.wrappers import RecordEpisodes
from nmrdp_baselines.deep import RewardModel

TASK_FILE = '''
horizon = 30
[world]
map = """
a.c
.@.
d.b
"""
slip = 0.2
[reward]
machine = "learned.json"
'''


def write_log(path, score, letters="abc", count=300):
    rng = np.random.default_rng(0)
    words = [[letters[i] for i in rng.integers(len(letters), size=6)] for _ in range(count)]
    scores = [score(word) + rng.normal(0, 0.05) for word in words]
    rows = (f"{i};{label};{scores[i]}\n" for i, word in enumerate(words) for label in word)
    path.write_text("episode;label;score\n" + "".join(rows))
    return path


def test_record_learn_write_a_task_file_and_solve(nmrdp, tmp_path):
    env = RecordEpisodes(gym.make("NMRDP-Sequence-v0", feedback="trajectory", noise=0.1), tmp_path / "log.csv")
    env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(4, size=(1500, 30)).tolist():
        for action in actions:
            env.step(action)
        env.reset()
    done = nmrdp("learn", tmp_path / "log.csv", "--out", tmp_path / "learned.json")
    assert (done.status, "History matters" in done.out) == (0, True)
    assert matplotlib.image.imread(tmp_path / "learned.png").std() > 0.01

    (tmp_path / "task.toml").write_text(TASK_FILE)
    learned, true = load_task(tmp_path / "task.toml"), make_task("NMRDP-Sequence-v0")
    assert evaluate(true, solve(learned).policy) >= 0.98 * solve(true).value


def test_a_markov_score_is_called_so(nmrdp, tmp_path):
    log = write_log(tmp_path / "log.csv", lambda word: word.count("a") - 2 * (word[-1] == "b"))
    assert "No evidence that history matters" in nmrdp("learn", log, "--out", tmp_path / "out.json").out


def test_an_lstm_model(nmrdp, tmp_path):
    log = write_log(tmp_path / "log.csv", lambda word: "ab" in "".join(word))
    assert "History matters" in nmrdp("learn", log, "--out", tmp_path / "out.npz", "--model", "skip").out
    assert RewardModel.load(tmp_path / "out.npz").predict([[2, 0, 1, 2, 2, 2], [2, 1, 0, 2, 2, 2]]) == pytest.approx(
        [1, 0], abs=0.2
    )


def test_label_names_stay_text(nmrdp, tmp_path):
    names = [r"$\frac$", 'x"]}', "<b>"]
    log = write_log(tmp_path / "log.csv", lambda word: names[0] in word and word[-1] == names[1], names)
    assert nmrdp("learn", log, "--out", tmp_path / "out.json").status == 0
    alphabet = [{name} for name in names]
    assert r"x\"]}" in to_dot(read_machine(tmp_path / "out.json", alphabet), alphabet)


@pytest.mark.parametrize(
    ("count", "arguments", "message"),
    [
        (5, ["--out", "out.json"], "needs at least 10"),
        (20, ["--out", "log.csv"], "neither the log"),
        (20, ["--out", "out.json", "--model", "mashine"], "Did you mean 'machine'"),
        (20, ["--out", "out.json", "--features", "x"], "needs an LSTM model"),
    ],
)
def test_bad_arguments(nmrdp, tmp_path, monkeypatch, count, arguments, message):
    monkeypatch.chdir(tmp_path)
    refused = nmrdp("learn", write_log(tmp_path / "log.csv", len, count=count), *arguments)
    assert (refused.status, message in refused.err) == (2, True)


def test_a_terminal_that_lacks_a_labels_characters_gets_escapes(nmrdp, tmp_path, monkeypatch):
    log = write_log(tmp_path / "log.csv", lambda word: word.count("é"), letters="aé", count=20)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert nmrdp("learn", log, "--out", tmp_path / "machine.json").status == 0
    assert rb"\xe9" in sys.stdout.buffer.getvalue()


def test_a_large_gain_on_few_episodes_is_not_called_no_evidence(nmrdp, tmp_path):
    log = write_log(tmp_path / "log.csv", lambda word: "abc" in "".join(word), count=60)  # 12 are held out
    assert "History may matter" in nmrdp("learn", log, "--out", tmp_path / "out.json").out
