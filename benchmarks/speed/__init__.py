"""Speed beside the peers. docs/benchmarks.md gives the commands and the method."""
