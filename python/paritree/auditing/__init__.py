"""Any model's decisions, measured: rates, intervals and proxies."""
