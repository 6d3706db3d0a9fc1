"""Reading users' files: CSV, TSV and xlsx, and the tables that other programs print."""
