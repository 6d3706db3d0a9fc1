"""`python -m exactstat` runs the command."""

from exactstat.cli.main import main

if __name__ == "__main__":
    main(prog_name="exactstat")
