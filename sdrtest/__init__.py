"""Sufficient dimension reduction: how many linear combinations does a response need?"""
__version__ = "0.1.0"
