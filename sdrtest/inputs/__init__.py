"""Layer 1: files, formulas and arrays become one validated sample."""
