"""Puts plans on a device, runs them and times them."""
