"""The tails of laws with huge shapes, at a cost that follows the digits and not the shapes."""
