"""The second paper: the mixture assumption, and its link to positive-unlabelled learning."""
