"""The neural channel."""
