"""Baselines: methods from outside the two papers."""

from milpaper.rivals.alp_svm import ALPSVM
from milpaper.rivals.citation_knn import CitationKNN
from milpaper.rivals.mi_kernel import MIKernelSVM
from milpaper.rivals.miles import MILES
from milpaper.rivals.relabel_svm import RelabelSVM
from milpaper.rivals.summaries import make_summary_classifier
from milpaper.rivals.svr_svm import SVRSVM
from milpaper.rivals.witness_svm import WitnessSVM
