"""Layer 3: fits, tests and criteria for K."""
