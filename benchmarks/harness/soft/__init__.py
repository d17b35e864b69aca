"""The scenes, engines and judges of benchmarks/soft.py."""
