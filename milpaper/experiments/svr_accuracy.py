"""SVR-SVM's row of the second paper's Table 1, with its hyperparameters tuned inside the training folds."""

from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import CLASSICS, load_dataset
from milpaper.evaluation import N_FOLDS, Rows, benchmark_folds
from milpaper.experiments.alp_accuracy import summarise
from milpaper.experiments.running import Experiment, over
from milpaper.rivals import SVRSVM


def score_fold(name: str, number: int) -> Rows:
    """The accuracy on one fold's test bags, and the witness rate of its training bags."""
    data = load_dataset(name)
    train, test = benchmark_folds(name)[number]
    model = SVRSVM(scoring="accuracy").fit(take(data.bags, train), data.y[train])
    accuracy = 100 * model.score(take(data.bags, test), data.y[test])
    return [{"dataset": name, "fold": number, "accuracy": accuracy, "share": model.witness_rate_}]


table = over(score_fold, range(N_FOLDS))
EXPERIMENTS = [Experiment("svr-accuracy", "SVR-SVM, reconstructed", "5 min", table, CLASSICS, summarise)]
