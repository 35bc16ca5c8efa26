"""One pass of a model and its SAE over a corpus, which keeps all that a load needs in bounded memory."""
