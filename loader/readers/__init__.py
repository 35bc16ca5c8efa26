"""One small reader for each format. `recognise.read` picks among them."""
