"""Speed against baselines, and growth in time and memory. `make bench` writes data/benchmarks."""
