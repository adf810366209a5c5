"""The three measures on a tight concept, and on classes that differ in distribution (Section 3)."""

from collections.abc import Callable

from milpaper.bags import Dataset
from milpaper.datasets.synthetic import make_concept_bags, make_distribution_bags
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.dissimilarity.measures import precompute_dissimilarities
from milpaper.evaluation import SEED, Rows, make_folds, score_models
from milpaper.experiments.running import Experiment, over

PROBLEMS: dict[str, Callable[..., Dataset]] = {
    "concept": make_concept_bags,
    "distribution": make_distribution_bags,
}
MEASURES = ["minmin", "meanmin", "maxmin"]  # the paper's, whatever else the package offers
DRAWS = 20


def score_draw(problem: str, draw: int) -> Rows:
    """The 1-NN's AUC over ten folds, with each measure averaged over its two directions."""
    data = PROBLEMS[problem](random_state=SEED + draw)
    folds = make_folds(data.y, repeats=1)
    model = DissimilarityClassifier(measure="precomputed", direction="avg")
    rows = []
    for measure in MEASURES:
        pairs = precompute_dissimilarities(data.bags, measure=measure)
        scores = score_models({measure: model}, pairs, data.y, folds)
        rows.append({"problem": problem, "draw": draw, "measure": measure, "auc": scores["auc"].mean()})
    return rows


table = over(score_draw, PROBLEMS, range(DRAWS))
EXPERIMENTS = [Experiment("dissimilarity-measures", "minmin, meanmin and maxmin", "10 s", table)]
