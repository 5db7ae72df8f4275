"""Invented providers with known skills, behind `scenegrid demo` and the tests."""
