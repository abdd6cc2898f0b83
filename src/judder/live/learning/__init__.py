"""Learning while monitoring: baselines from an asset's own data, and feedback from people."""
