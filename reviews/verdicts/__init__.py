"""Whether a call passed its checks. Pure: what models were asked about it is passed in."""
