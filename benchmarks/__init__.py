"""Speed, as ratios within one run. Run each on an idle machine: `python -m benchmarks.NAME`."""
