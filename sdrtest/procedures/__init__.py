"""Layer 4: decide, diagnose, audit and compare, which weigh the evidence."""
