# InferenceX as of August 2026. Every section is one of infx.yaml, whose values win.
recognised-by: [benchmarks/benchmark_lib.sh]
