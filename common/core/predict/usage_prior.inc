// Written by etc/tools/fit_risk --prior; docs/benchmarks/prediction.md credits the traces.
0.377F, 0.401F
