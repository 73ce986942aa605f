"""How far does a conclusion hang on a few rows?"""
