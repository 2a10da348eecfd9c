"""From a file to a program that is ready to load: formats, tapes, BASIC and assembling."""
