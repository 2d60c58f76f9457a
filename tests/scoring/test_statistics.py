import json
from itertools import combinations

import numpy as np
import pytest
from scenes import cli, csv_rows, fake, import_shifted, write_scenes
from scipy import stats

import trackbench
from trackbench.scoring.statistics import (
    FEWEST_SEQUENCES,
    Score,
    holm,
    paired_difference,
    tied_pairs,
    videos_to_settle,
)


def mean_of(scores):
    return Score.mean_of(np.reshape(scores, (len(scores), -1)))


@pytest.mark.parametrize(
    ("sequences", "repeats", "least"),
    [(FEWEST_SEQUENCES, 1, 0.92), (12, 1, 0.93), (33, 1, 0.935), (100, 1, 0.935), (33, 3, 0.935)],
)
def test_intervals_cover_the_true_mean_about_95_times_in_100(sequences, repeats, least):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        # Skewed as real scores are, with a mean of 0.6, and moved by each seed.
        scores = rng.beta(3, 2, (sequences, 1)) + rng.normal(0, 0.08, (sequences, repeats))
        low, high = mean_of(scores).interval()
        covered.append(low <= 0.6 <= high)
    assert least <= np.mean(covered) <= 0.97


def test_equal_trackers_are_called_different_about_5_times_in_100():
    rng = np.random.default_rng(1)
    alarms = []
    for _ in range(1000):
        a, b = rng.beta(3, 2, 33) + rng.laplace(0, 0.06, (2, 33))
        alarms.append(paired_difference(mean_of(a), mean_of(b)).is_significant())
    assert 0.025 <= np.mean(alarms) <= 0.065


@pytest.mark.parametrize("gap", [0.015, 0.03, 0.05])
def test_the_videos_that_compare_asks_for_settle_a_tie_about_4_times_in_5(gap):
    rng = np.random.default_rng(3)

    def gaps(videos):
        return gap + rng.laplace(0, 0.06, videos)

    seen = gaps(10)
    seen = gap + (seen - seen.mean()) * 0.06 * 2**0.5 / seen.std(ddof=1)  # a typical sample
    total = 10 + videos_to_settle(mean_of(seen), mean_of(0 * seen))
    settled = [
        paired_difference(mean_of(gaps(total)), mean_of(np.zeros(total))).is_significant()
        for _ in range(300)
    ]
    assert 0.73 <= np.mean(settled) <= 0.87


def test_videos_without_a_score_do_not_earn_an_interval():
    values = np.linspace(0, 1, 10)[:, None]
    assert Score.mean_of(values, np.arange(10)[:, None] < 5).interval() is None
    assert Score.mean_of(values, np.arange(10)[:, None] < 6).interval()


def test_pairing_finds_a_gap_that_the_separate_intervals_hide():
    rng = np.random.default_rng(2)
    b = rng.beta(3, 2, 30)
    a = b + rng.normal(0.02, 0.02, 30)
    difference = paired_difference(mean_of(a), mean_of(b))
    assert mean_of(a).interval().low < mean_of(b).interval().high
    assert difference.is_significant()
    assert difference.p_value == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert difference.interval == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval(), abs=1e-3
    )


@pytest.mark.parametrize(("videos", "repeats"), [(6, 1), (9, 3), (40, 1)])
def test_ties_are_the_pairs_whose_corrected_difference_is_not_significant(videos, repeats):
    rng = np.random.default_rng(videos)
    values = rng.normal(0, 0.03, (9, videos, repeats)) + np.arange(9)[:, None, None] ** 2 / 200
    has_data = np.arange(videos)[:, None] >= np.arange(9)[:, None, None] % 3
    scores = list(map(Score.mean_of, values, np.broadcast_to(has_data, values.shape)))
    scores += [scores[0], Score.mean_of(values[0] * np.nan)]
    pairs = list(combinations(range(len(scores)), 2))
    gaps = [paired_difference(scores[a], scores[b]) for a, b in pairs]
    corrected = holm(np.array([gap.p_value for gap in gaps]))
    gaps = [gap._replace(p_value=p) for gap, p in zip(gaps, corrected, strict=True)]
    expected = [not gap.is_significant() for gap in gaps]
    tied = tied_pairs(scores)
    assert [tied[pair] for pair in pairs] == expected and set(expected) == {True, False}
    assert (tied == tied.T).all() and not tied.diagonal().any()


def test_sequences_without_a_score_are_neither_draws_nor_evidence(tmp_path):
    dataset = write_scenes(tmp_path / "scenes", {f"s{n}": 5 for n in range(8)}, frames=False)
    for name, (last_of_a, last_of_b) in enumerate(["nn", "nb", "nb", *["bb"] * 5]):
        rows = {"n": "nan,nan,nan,nan", "b": "2,5,10,10"}
        for tracker, last in (("a", last_of_a), ("b", last_of_b)):
            (folder := tmp_path / "in" / tracker).mkdir(parents=True, exist_ok=True)
            (folder / f"s{name}.txt").write_text("2,5,10,10\n" * 4 + rows[last])
        if name < 3:
            truth = "x,y,w,h,absent\n" + "2,5,10,10,0\n" * 4 + ",,,,1"
            (dataset / f"s{name}/groundtruth.txt").write_text(truth)
    cli("import", tmp_path / "in", "--dataset", dataset, "--results", tmp_path / "results")
    found = trackbench.compare("a", "b", results=tmp_path / "results", measure="false_alarms")
    assert (found.wins, found.losses, found.draws, found.unscored) == (2, 0, 1, 5)
    assert "on 3 sequences there is no interval" in found.sentence


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rivals")
    dataset = write_scenes(folder / "scenes", {f"s{n}": 10 for n in range(8)}, frames=False)
    shifts = {"good": [0, 1] * 4, "twin": [1, 0, 1, 0, 1, 0, 1, 1], "poor": [4, 5] * 4}
    return ["--results", import_shifted(dataset, folder / "results", shifts)]


def test_a_ranking_marks_ties(rivals):
    rows = json.loads(cli("score", *rivals, "--format", "json").stdout)
    assert [(row["tracker"], row["tied_with"]) for row in rows] == [
        ("good", "twin"),
        ("twin", "good"),
        ("poor", ""),
    ]
    assert all(
        row["success_auc_low"] < row["success_auc"] < row["success_auc_high"] for row in rows
    )


def test_ranking_many_corrects_for_the_number_of_pairs(tmp_path):
    dataset = write_scenes(tmp_path / "scenes", {f"s{n}": 10 for n in range(8)}, frames=False)
    shifts = {"a": 1, "b": [2, 2, 2, 2, 2, 1, 1, 1], **{f"c{n}": 1 for n in range(3)}}
    results = import_shifted(dataset, tmp_path / "results", shifts)
    assert trackbench.compare("a", "b", results=results).verdict == "better"
    assert "a" in trackbench.score(results=results).set_index("tracker").tied_with["b"].split("; ")


def test_compare_ends_in_one_plain_sentence(rivals):
    lines = cli("compare", "good", "poor", *rivals).stdout.splitlines()
    assert lines[-2] == "good wins on 8 sequences, loses on 0 and draws on 0."
    assert lines[-1].startswith(
        "good is better than poor on scenes (8 sequences), OPE: Success AUC"
    )
    assert "Can't tell good from twin" in cli("compare", "good", "twin", *rivals).stdout
    lower_is_better = cli("compare", "good", "poor", "--measure", "mean_distance", *rivals)
    assert "good is better" in lower_is_better.stdout


def test_compare_answers_for_each_dataset_that_has_both(tmp_path):
    shifts = {"day": {"a": 0, "b": 3}, "night": {"a": 3, "b": 0}, "dusk": {"a": 0}}
    for name, each in shifts.items():
        dataset = write_scenes(tmp_path / name, dict.fromkeys("st", 5), frames=False)
        results = import_shifted(dataset, tmp_path / "results", each)
    rows = json.loads(cli("compare", "a", "b", "--results", results, "--format", "json").stdout)
    assert [(row["dataset"].split()[0], row["wins"]) for row in rows] == [
        ("day", 2),
        ("night", 0),
    ]
    with pytest.raises(trackbench.UsageError, match=r"among: day .*; night"):
        trackbench.compare("a", "b", results=results)
    assert "too few to test" in cli("why", "--dataset", "day", "--results", results).stdout


def test_few_sequences_get_no_interval_and_no_verdict(rivals):
    few = [*rivals, "--sequence", "s1", "--sequence", "s2"]
    assert "No interval" in cli("score", *few).stdout
    assert "Can't tell good from poor" in (text := cli("compare", "good", "poor", *few).stdout)
    assert "more videos would settle a difference of this size" in " ".join(text.split())


def test_an_interval_does_not_depend_on_the_order_of_the_sequences(rivals):
    backwards = [word for n in range(7, -1, -1) for word in ("--sequence", f"s{n}")]
    as_csv = ["score", *rivals, "--format", "csv"]
    assert cli(*as_csv, *backwards).stdout == cli(*as_csv).stdout


def test_repeats_average_seeds_and_a_deterministic_tracker_runs_once(scenes):
    trackers = [
        "--tracker",
        fake("Noisy"),
        "--name",
        "noisy",
        "--tracker",
        fake("Exact"),
        "--name",
        "exact",
    ]
    rows = csv_rows(
        cli("run", *trackers, "--dataset", scenes, "--repeats", 2, "--format", "csv").stdout
    )
    alone = [
        trackbench.run(fake("Noisy"), scenes, seed=seed, results=f"seed{seed}", jobs=1).success_auc[
            0
        ]
        for seed in (0, 1)
    ]
    assert alone[0] != alone[1]
    assert float(rows["noisy", "ALL"]["success_auc"]) == pytest.approx(np.mean(alone), abs=1e-6)
    assert float(rows["noisy", "ALL"]["seed_spread"]) == pytest.approx(
        np.std(alone, ddof=1), abs=1e-6
    )
    assert (scenes.parent / "results/scenes/noisy/ope/a_002.txt").is_file()
    assert rows["exact", "ALL"]["repeats"] == "1"


def test_the_targets_of_one_video_are_one_unit():
    scores = np.random.default_rng(3).beta(3, 2, (8, 1))
    once = Score.mean_of(scores)
    tenfold = Score.mean_of(scores.repeat(10, axis=0), videos=np.arange(80) // 10)
    assert tenfold.interval() == pytest.approx(once.interval())
    assert tenfold.pseudo_values() == pytest.approx(scores.ravel())
    assert Score.mean_of(scores, videos=np.arange(8) // 2).interval() is None


def test_a_total_is_tested_as_its_mean_is():
    a, b = np.random.default_rng(4).poisson((3, 2), (12, 2)).T.astype(float)
    totals = (Score(each.reshape(-1, 1, 1), lambda counts: counts[..., 0]) for each in (a, b))
    difference = paired_difference(*totals)
    assert difference.value == a.sum() - b.sum()
    assert difference.p_value == pytest.approx(stats.ttest_rel(a, b).pvalue)


@pytest.mark.parametrize("sequences", [6, 7, 33, 280])
def test_the_paired_test_is_students(sequences):
    a, b = np.random.default_rng(sequences).random((2, sequences))
    ours = paired_difference(mean_of(a), mean_of(b)).p_value
    assert ours == pytest.approx(stats.ttest_rel(a, b).pvalue)
