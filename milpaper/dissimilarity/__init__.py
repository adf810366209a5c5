"""The first paper: bag dissimilarities, the space that they span, and classifiers in it."""
