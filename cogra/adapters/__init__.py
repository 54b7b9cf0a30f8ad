"""One module for each outside library. Each needs the extra of its name."""
