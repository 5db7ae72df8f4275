"""Invented models with known skills, behind `scenegrid demo` and the tests."""
