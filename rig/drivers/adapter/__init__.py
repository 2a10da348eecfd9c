"""The host's driver for the adapter: keys, reset, power, tape and the nibble stream."""
