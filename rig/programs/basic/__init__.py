"""BASIC listings: tokenising them, and checking them with the ROM."""
