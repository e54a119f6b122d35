"""Large-neighbourhood search: good trees under rows that the search cannot take. No proofs."""
