"""Starts a supervisor: `python3 -m paceline_sdk.supervisor OPTIONS -- COMMAND`."""

from paceline_sdk.supervisor.process import main

if __name__ == "__main__":
    main()
