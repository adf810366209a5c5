"""Faster ways to the numbers of the experiments. A test holds each one equal to its plain form."""
