"""How to start a worker process, where the running program is Python."""

from pathlib import Path


def python_args(statement: str) -> list[str]:
    """Arguments for a new Python that runs a statement with this very package, whatever its working folder holds."""
    home = str(Path(__file__).parent.parent)
    return ["-I", "-S", "-c", f"import sys; sys.path.append({home!r}); {statement}"]
