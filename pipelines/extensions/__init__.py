"""The Cogra paper's open questions. These modules need the extra `extensions`."""
