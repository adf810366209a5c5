"""Four ways to rank bags by the same posteriors of the second paper's k-NN, where positive bags are rare."""

import pandas as pd

from milpaper.bags import BagScaler
from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import COLLECTIONS, load_dataset
from milpaper.evaluation import Rows, auc, benchmark_folds, mean_and_se
from milpaper.experiments.running import Experiment, over
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.mixture.combining import bag_means, combine_instances


def score_dataset(name: str) -> Rows:
    """The mean AUC of each ranking over the folds."""
    data = load_dataset(name)
    rows: Rows = []
    for train, test in benchmark_folds(name):
        bags = BagScaler().fit(take(data.bags, train)).transform(data.bags)
        model = MixtureClassifier().fit(take(bags, train), data.y[train])
        labels = model.predict_instances(new := take(bags, test))
        rankings = {
            "margin": combine_instances(labels, model.alpha_, model.beta_),
            "share": bag_means(labels),
            "count": model.decision_function(new),
            "mean": model.set_params(combine="mean").decision_function(new),
        }
        for ranking, scores in rankings.items():
            rows.append({"dataset": name, "ranking": ranking, "auc": auc(data.y[test], scores)})
    return mean_and_se(pd.DataFrame(rows), ["dataset", "ranking"]).to_dict("records")


table = over(score_dataset)
EXPERIMENTS = [Experiment("mixture-ranking", "four ways to rank bags", "30 s", table, COLLECTIONS["corel"])]
