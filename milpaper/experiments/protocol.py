"""Another address for names of `milpaper.evaluation`, which programs import from here."""

from milpaper.evaluation import N_FOLDS, SEED, SERIAL, Fold, Rows, Workers, auc, make_folds, mean_and_se, take

__all__ = ["N_FOLDS", "SEED", "SERIAL", "Fold", "Rows", "Workers", "auc", "make_folds", "mean_and_se", "take"]
