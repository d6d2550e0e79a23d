"""Plumbing: workers, Dask, threads, compiled kernels, locks and atomic files."""
