"""Short rules that predict where a feature fires, from the peak and the words before it. See docs/rules.md."""
