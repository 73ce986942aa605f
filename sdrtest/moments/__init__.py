"""Layer 2: whitening, slicing, kernels and deflation, on arrays with leading batch axes."""
