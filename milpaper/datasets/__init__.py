"""Where bags come from: the benchmarks, synthetic problems and the files of users."""
