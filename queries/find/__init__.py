"""From a pattern, or a marked example, to the features that peak in it."""
