"""Patterns: small trees or sequences around a peak. docs/patterns.md describes the notation."""

from syntaxlens.queries.patterns.pattern import Pattern

__all__ = ["Pattern"]
