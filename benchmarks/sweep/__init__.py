"""The parts of the `operators` section: what is called, on what data, and how one call is checked and timed."""
