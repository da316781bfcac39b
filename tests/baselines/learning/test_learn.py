import io
import sys

import gymnasium as gym
import matplotlib.image
import numpy as np
import pytest

from gym_nmrdp import evaluate, load_task, make_task, read_machine, solve, to_dot
from gym_nmrdp.wrappers import RecordEpisodes
from nmrdp_baselines.deep import RewardModel

pytestmark = pytest.mark.slow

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


def write_words(path, words, scores):
    rows = (
        f"{i},{'abc'[label]},{score}\n"
        for i, (word, score) in enumerate(zip(words, scores, strict=True))
        for label in word
    )
    path.write_text("episode,label,score\n" + "".join(rows))
    return path


@pytest.mark.parametrize("thumbs", [(0, 1), (-1, 1), (1, 2)])
def test_thumbs_that_threshold_a_markov_reward_are_called_markov(nmrdp, tmp_path, thumbs):
    words = np.random.default_rng(0).integers(3, size=(1000, 10))
    up = np.array([1, -0.6, 0])[words].sum(axis=1) > 1.1
    log = write_words(tmp_path / "log.csv", words, np.where(up, thumbs[1], thumbs[0]))
    said = nmrdp("learn", log, "--max-states", 5, "--out", tmp_path / "out.json").out
    assert ("No evidence that history matters" in said, "machine, 1 state" in said, "log odds" in said) == (True,) * 3
    machine = read_machine(tmp_path / "out.json", ["a", "b", "c"])
    assert np.mean([machine.total(word) > 0 for word in words] == up) > 0.99


@pytest.mark.parametrize(
    "ranked",
    [np.tile(np.arange(120).reshape(60, 2), (5, 1)), np.transpose(np.triu_indices(30, 1))],
    ids=["five raters a pair", "all pairs of a few episodes"],
)
def test_verdicts_that_ignore_the_labels_are_not_put_down_to_history(nmrdp, tmp_path, ranked):
    log = write_words(tmp_path / "log.csv", np.random.default_rng(0).integers(3, size=(120, 8)), [""] * 120)
    np.savetxt(tmp_path / "pairs.csv", ranked, "%d", ",", header="winner,loser", comments="")
    said = nmrdp("learn", log, "--pairs", tmp_path / "pairs.csv", "--out", tmp_path / "out.json").out
    assert ("History matters" in said, f"{len(ranked)} pairs, with 0 tied" in said) == (False, True)


def test_compared_episodes(nmrdp, tmp_path):
    rng = np.random.default_rng(0)
    words, pairs = rng.integers(3, size=(300, 6)), np.argsort(rng.random((1000, 300)))[:, :2]
    totals = ((words[:, :-1] == 0) & (words[:, 1:] == 1)).sum(axis=1)
    first_wins = 4 * (totals[pairs[:, 0]] - totals[pairs[:, 1]]) > rng.logistic(size=1000)
    ranked = np.where(first_wins[:, None], pairs, pairs[:, ::-1])
    np.savetxt(tmp_path / "pairs.csv", ranked, "%d", ",", header="winner,loser", comments="")
    log = write_words(tmp_path / "log.csv", words, [""] * 300)
    said = nmrdp("learn", log, "--pairs", tmp_path / "pairs.csv", "--out", tmp_path / "out.json").out
    assert ("History matters" in said, "a shift and a scale" in said) == (True, True)
    machine = read_machine(tmp_path / "out.json", ["a", "b", "c"])
    assert np.corrcoef([machine.total(word) for word in words], totals)[0, 1] > 0.99


@pytest.mark.parametrize(("most", "limited"), [(1, True), (3, True), (8, False)])
def test_it_says_when_the_limit_on_states_stopped_it(nmrdp, tmp_path, most, limited):
    words = np.random.default_rng(0).integers(2, size=(400, 9))
    log = write_words(tmp_path / "log.csv", words, 5 * np.isin(words @ 2 ** np.arange(9) % 7, (1, 2, 4)))
    assert ("--max-states" in nmrdp("learn", log, "--max-states", most, "--out", tmp_path / "o.json").out) == limited


def test_a_sparse_markov_score_over_many_labels_is_called_markov(nmrdp, tmp_path):
    rng = np.random.default_rng(0)
    words = rng.integers(120, size=(400, 6)) * (rng.random((400, 6)) < 0.7)
    scores = (words == 0).sum(axis=1) + rng.normal(0, 0.5, 400)
    rows = (f"{i},x{label},{scores[i]}\n" for i, word in enumerate(words) for label in word)
    (tmp_path / "log.csv").write_text("episode,label,score\n" + "".join(rows))
    said = nmrdp("learn", tmp_path / "log.csv", "--max-states", 1, "--out", tmp_path / "out.json").out
    assert "No evidence that history matters" in said


def test_links_that_do_not_fit_the_scores(nmrdp, tmp_path):
    log = write_words(tmp_path / "log.csv", [[0, 1]] * 20, [0, 1] * 9 + [3, 1])
    (tmp_path / "pairs.csv").write_text("winner,loser\n" + "0,1\n" * 10)
    learn = ("learn", log, "--out", tmp_path / "out.json")
    assert "episode 18 has 3" in nmrdp(*learn, "--link", "logistic").err
    assert "leave out" in nmrdp(*learn, "--link", "identity", "--pairs", tmp_path / "pairs.csv").err
