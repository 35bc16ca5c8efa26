"""The parts that pages are made of: plain functions from rows to components."""
