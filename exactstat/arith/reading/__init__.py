"""The one reader of users' arguments."""
