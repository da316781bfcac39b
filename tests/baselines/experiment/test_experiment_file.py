import pytest

from gym_nmrdp import InputError
from nmrdp_baselines import load_results
from nmrdp_baselines.experiment.experiment_file import read_experiment

BASE = 'tasks = ["NMRDP-Lock-v0"]\nagents = ["ucbvi"]\n'
TASK_FILE = 'horizon = 4\n[world]\nmap = "a@b"\n[reward]\nltlf = "F a"\n'


@pytest.fixture
def read(tmp_path):
    def contents(text):
        (tmp_path / "sweep.toml").write_bytes(text.encode())
        return read_experiment(tmp_path / "sweep.toml")

    return contents


def test_lists_are_swept_and_inner_values_win(read):
    jobs = read(
        '\ufeffseeds = 2\r\nnoise = [0, 0.5]\r\n[[tasks]]\ntask = "NMRDP-Lock-v0"\nepisodes = 7\n'
        'options = { length = [2, 3] }\n[[agents]]\nagent = "ucbvi"\noptions = { bonus = ["bernstein", "hoeffding"] }\n'
        '[[agents]]\nagent = "ts"\nname = "mine"\nseeds = [9]\nfeedback = "trajectory"\nepisodes = 8\n'
    ).jobs
    assert len({job.key for job in jobs}) == len(jobs) == 2 * 2 * (2 * 2 + 1)
    assert {job.task.task.horizon for job in jobs} == {2, 3}
    assert {(job.name, job.terms.episodes, job.seed, job.terms.feedback) for job in jobs} == {
        ("mine", 8, 9, "trajectory"),
        *((f"ucbvi:bonus={bonus}", 7, seed, "step") for bonus in ("bernstein", "hoeffding") for seed in (0, 1)),
    }


@pytest.mark.parametrize(("text", "ranges"), [("[0, 1]", {(0, 1)}), ("[[0, 1], [-5, 5]]", {(0, 1), (-5, 5)})])
def test_one_reward_range_or_several(read, text, ranges):
    assert {job.terms.reward_range for job in read(f"{BASE}reward_range = {text}").jobs} == ranges


def test_unfit_cases_are_skipped_only_on_request(read):
    both = BASE + 'feedback = ["step", "trajectory"]\n'
    with pytest.raises(InputError, match="skip_unfit"):
        read(both)
    jobs, skipped = read(both + "skip_unfit = true\n")
    assert ({job.terms.feedback for job in jobs}, list(skipped)) == ({"step"}, ["ucbvi"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "episode = 5", "line 3: unknown key 'episode'. Did you mean 'episodes'"),
        (BASE + "episodes = 0", "line 3: episodes is 0"),
        (BASE + "seeds = []", "line 3: seeds"),
        (BASE + "seeds = 2.5", "number of seeds"),
        (BASE + "noise = nan", "line 3: noise"),
        (BASE + "version = 2", "line 3: version"),
        (BASE + "seeds = 1000000\nnoise = [0, 1]", "more runs than the limit"),
        (BASE + "seeds = [", "sweep.toml"),
        (BASE.replace("ucbvi", "ucbv"), "Did you mean 'ucbvi'"),
        (BASE.replace("Lock", "lock"), "Did you mean 'NMRDP-Lock-v0'"),
        (BASE.replace('"ucbvi"', '{ agent = "ucbvi", option = 1 }'), "Did you mean 'options'"),
        (BASE.replace('"ucbvi"', '{ agent = "ucbvi", options = { delta = [0.1, 2] } }'), "delta must be"),
        (BASE.replace('"ucbvi"', '"absent:Agent"'), "cannot import"),
        ('agents = ["ucbvi"]', "tasks is missing"),
    ],
)
def test_the_whole_file_is_checked(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.slow
def test_a_changed_task_file_or_setting_never_mixes_with_old_results(nmrdp, tmp_path):
    def sweep(task, delta):
        (tmp_path / "task.toml").write_text(task)
        (tmp_path / "sweep.toml").write_text(
            f'episodes = 5\nseeds = 1\ntasks = "task.toml"\n'
            f'agents = [{{ agent = "ucbvi", name = "mine", options = {{ delta = {delta} }} }}]'
        )
        return nmrdp("run", tmp_path / "sweep.toml", "--out", tmp_path / "out").err

    assert "1 to do" in sweep(TASK_FILE, 0.1)
    assert "0 to do" in sweep("# only a comment is new\n" + TASK_FILE, 0.1)
    assert "1 to do" in sweep(TASK_FILE.replace("F a", "F b"), 0.2)
    runs = load_results(tmp_path / "out")
    assert sorted(runs["task"]) == ["task.toml #1", "task.toml #2"]
    assert sorted(runs["agent"]) == ["mine #1", "mine #2"]
    for delta in (0.3, 0.4, 0.5):
        sweep(TASK_FILE, delta)
    numbered = load_results(tmp_path / "out").sort_values("agent")["result"]
    assert [result.options["delta"] for result in numbered] == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert runs["versions"].str.contains("numpy").all()
