"""Methods from outside the two papers, to compare them with."""
