"""From counts to the latent log expression levels. docs/methods/counts.md derives each step.

`levels.latent_levels` turns each count into its level plus noise of known variance. The other stages treat
that as any measurement, and `noise.remove_noise` comes last and takes the noise out of the second moments.
"""
