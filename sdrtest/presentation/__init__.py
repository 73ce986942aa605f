"""Layer 5: text, plots, HTML, the command line and the scikit-learn adapter."""
