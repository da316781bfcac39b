import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from nmrdp_baselines import Result, load_results
from nmrdp_baselines.experiment import store
from nmrdp_baselines.experiment.jobs import NamedTask, checked_jobs
from nmrdp_baselines.experiment.terms import Terms
from nmrdp_baselines.report import frame, statistics, style, tables

pytestmark = pytest.mark.slow

HOSTILE = r"=_<script>$\input{x}$|%&../"
K = 400


def stock(folder, task, agent, curves, told=(), estimator="exact", length=3):
    """Store made-up runs, on a task where uniform play loses 2 an episode."""
    (folder / "runs").mkdir(exist_ok=True)
    named = NamedTask.make("NMRDP-Lock-v0", {"length": length}, task)
    for job, curve in zip(checked_jobs(named, "uniform", {}, Terms(K), range(len(curves))), curves, strict=True):
        result = Result(np.diff(curve, prepend=0), np.zeros(K), estimator, 3.0, 1.0, told, {})
        store.write_run(folder, replace(job, agent=agent, name=agent), result, 1.0, {})


def table(folder, pattern):
    (path,) = (folder / "tables").glob(pattern)
    return pd.read_csv(path)


def test_the_tables_hold_known_values(nmrdp, tmp_path):
    k = np.arange(1, K + 1)
    for task, length in (("first", 3), ("second", 4)):
        stock(tmp_path, task, "root", [c * np.sqrt(k) for c in (1, 2, 3)], length=length)
        stock(tmp_path, task, "linear", [2.0 * k] * 3, estimator="sampled", length=length)
        stock(tmp_path, task, "informed", [0.0 * k] * 3, told=("dynamics",), length=length)
    stock(tmp_path, "first", "partial", [0.01 * k] * 2)
    assert nmrdp("report", tmp_path).status == 0

    agents = table(tmp_path, "first-*-??????.csv").set_index("agent")
    assert agents.loc[["root", "linear"], "exponent"].tolist() == pytest.approx([0.5, 1])
    assert agents.loc["root", "mean regret"] == pytest.approx(40)
    pairs = table(tmp_path, "first-*-pairs.csv").set_index(["agent", "against"])
    assert pairs.loc["partial", "root"][["told", "seeds", "difference"]].tolist() == ["the same", 2, pytest.approx(-26)]
    assert pairs.loc["informed", "linear"][["told", "estimator"]].tolist() == ["different things", "sampled"]
    ranking = table(tmp_path, "ranking-*.csv").set_index("agent")
    assert ranking.loc[["root", "linear"], "normalised regret"].tolist() == pytest.approx([0.05, 1])
    assert ranking["rank"].dropna().to_dict() == {"informed": 1, "root": 1, "linear": 2}
    assert 'class="sampled"><td>linear' in (tmp_path / "report.html").read_text()
    assert [path.read_bytes()[:4] for path in (tmp_path / "figures").glob("*.pdf")] == [b"%PDF"] * 3


def test_workers_draw_the_same_page(nmrdp, tmp_path):
    for length in (2, 3, 4, 5):
        stock(tmp_path, f"lock {length}", "root", [length * np.sqrt(np.arange(1, K + 1))], length=length)
    pages = []
    for workers in (2, 1):
        assert nmrdp("report", tmp_path, "--jobs", workers).status == 0
        pages.append((tmp_path / "report.html").read_text())
    assert pages[0] == pages[1]
    assert pages[0].count("<img") == 5


def test_names_stay_text_and_the_page_needs_no_other_file(nmrdp, tmp_path):
    stock(tmp_path, HOSTILE, HOSTILE, [np.arange(K) / 2])
    assert nmrdp("report", tmp_path).status == 0
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, given: tags.append((tag, dict(given))), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    links = [given[key] for _, given in tags for key in ("src", "href") if key in given]
    assert HOSTILE in texts
    assert "script" not in dict(tags)
    assert len(links) > 3 and all(link.startswith(("data:", "#")) for link in links)

    written = [*(tmp_path / "figures").iterdir(), *(tmp_path / "tables").iterdir()]
    assert len(written) == 10 and all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", path.name) for path in written)
    assert table(tmp_path, "ranking-*.csv")["agent"].tolist() == ["'" + HOSTILE]
    text = {path.suffix: path.read_text() for path in (tmp_path / "tables").glob("ranking-*")}
    assert r"=\_\textless{}script\textgreater{}\$\textbackslash{}input\{x\}\$\textbar{}\%\&../ &" in text[".tex"]
    assert r"| =\_\<script\>\$\\input{x}\$\|%\&../ |" in text[".md"]


def test_with_many_agents_no_row_mixes_knowledge_or_repeats_a_look(tmp_path):
    for number in range(12):
        stock(tmp_path, "task", f"agent {number}", [np.arange(K)], told=("dynamics",) * (number < 3))
    looks = style.looks(frame.load_curves(tmp_path))
    for cue in ("color", "marker", "linestyle"):
        assert len({(look.row, look.line[cue]) for look in looks.values()}) == 12
    assert {looks[f"agent {n}"].row for n in range(3)}.isdisjoint(looks[f"agent {n}"].row for n in range(3, 12))


def test_the_statistics_agree_with_scipy():
    values = np.random.default_rng(0).exponential(size=40)
    assert statistics.interquartile_mean(np.split(values, 4))[0] == pytest.approx(scipy.stats.trim_mean(values, 0.25))
    uneven = statistics.interquartile_mean([values[:4], values[4:12]])[0]
    assert uneven == pytest.approx(scipy.stats.trim_mean([*values[:4], *values[:12]], 0.25))
    assert statistics.paired(values)[1:] == pytest.approx(scipy.stats.ttest_1samp(values, 0).confidence_interval())
    theirs = scipy.stats.bootstrap([values], np.mean, method="percentile", rng=np.random.default_rng(1))
    assert statistics.interval(values)[1:] == pytest.approx(theirs.confidence_interval, rel=0.03)


def test_a_folder_with_no_runs(nmrdp, tmp_path):
    refused = nmrdp("report", tmp_path / "absent")
    assert (refused.status, "holds no runs" in refused.err, (tmp_path / "absent").exists()) == (2, True, False)


def test_an_agent_with_its_own_number_of_episodes_costs_no_other_its_rank(nmrdp, tmp_path):
    for agents, episodes in (("psrl,ucbvi", 20), ("ucbvi-rm", 10)):
        nmrdp("compare", "NMRDP-Coffee-v0", "--agents", agents, "--episodes", episodes, "--jobs", 1, "--out", tmp_path)
    ranked = tables.ranking_table(load_results(tmp_path)).dropna(subset="rank")
    assert sorted(ranked["agent"]) == ["psrl", "ucbvi"]
