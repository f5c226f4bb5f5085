"""Vocabulary and wire types shared by client and server. No I/O."""
