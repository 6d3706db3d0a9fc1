"""Series that are transformed before they are summed."""
