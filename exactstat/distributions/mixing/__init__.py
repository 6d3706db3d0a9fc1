"""Laws on [0, 1] that can mix a chance of success, one to a file. Beta is among the families."""
