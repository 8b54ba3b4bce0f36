"""A Harbor environment for a machine without containers: a folder as the root, under bubblewrap.

It follows a Dockerfile's COPY lines, and those of its RUN lines that need no network.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"]


class HostEnvironment(BaseEnvironment):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def type() -> str:
        return "host"

    def _validate_definition(self) -> None:
        (self.environment_dir / "Dockerfile").stat()

    def outside(self, path: str) -> Path:
        return self.root / str(path).lstrip("/")

    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="harbor-"))
        for folder in ("workspace", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            self.outside(folder).mkdir(parents=True)
        for line in (self.environment_dir / "Dockerfile").read_text().splitlines():
            word, _, rest = line.partition(" ")
            if word == "COPY":
                source, target = rest.split()
                await self.upload_dir(self.environment_dir / source, target)
            elif word == "RUN" and not rest.startswith("pip "):
                done = await self.exec(rest)
                assert done.return_code == 0, done.stderr

    async def stop(self, delete: bool) -> None:
        shutil.rmtree(self.root)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        self.outside(target_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_path, self.outside(target_path))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self.outside(target_dir), symlinks=True, dirs_exist_ok=True)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self.outside(source_path), target_path, follow_symlinks=False)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self.outside(source_dir), target_dir, symlinks=True, dirs_exist_ok=True)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        mounts = [word for path in SYSTEM for word in ("--ro-bind-try", path, path)]
        process = await asyncio.create_subprocess_exec(
            *("bwrap", "--unshare-all", "--die-with-parent", "--bind", str(self.root), "/", *mounts),
            *("--proc", "/proc", "--dev", "/dev", "--chdir", cwd or "/workspace", "bash", "-c", command),
            env={"PATH": "/usr/bin:/bin", **(env or {})},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode or 0)
