"""``python -m pcalg_joint``."""

from pcalg_joint.cli import main

if __name__ == "__main__":
    main()
