"""What the built-in targets are made of: their references, second routes and hard cases."""
