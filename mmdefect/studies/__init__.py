"""Models times datasets times seeds: training them, and comparing them honestly."""
