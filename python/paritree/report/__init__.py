"""A fit described for a reviewer, as one HTML file that needs no network."""
