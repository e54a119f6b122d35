"""The evidence that a model validator asks for, beyond the proof."""
