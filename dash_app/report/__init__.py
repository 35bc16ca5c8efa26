"""Findings as a document: findings.py says what it holds, and html.py and latex.py write it."""
