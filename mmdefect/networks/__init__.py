"""Backbones, necks and heads. Importing this package registers them."""
