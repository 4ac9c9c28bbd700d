"""A simulated shop of any size, written as the three CSV files that kgrec imports.

Items fall into niches, and within each a few are far more popular than the rest. A user shops in
three niches. Brands and tags follow the niche, so the graph carries real information.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

START = 1_600_000_000  # Unix seconds
YEAR = 365 * 86400


def write_csv(path: Path, header: str, line: str, *columns: np.ndarray) -> None:
    with path.open("w") as file:
        file.write(header + "\n")
        for first in range(0, len(columns[0]), 500_000):
            rows = zip(*(column[first:first + 500_000].tolist() for column in columns))
            file.writelines(line % row + "\n" for row in rows)


@dataclass(frozen=True)
class Shop:
    """Users are u0, u1, ... and items i0, i1, ..."""

    users: int
    items: int
    events: int
    entities: int = 0  # half as many as items, unless given
    triples: int = 0  # three an item, unless given

    @property
    def niches(self) -> int:
        return max(4, int(self.items ** 0.5 / 3))

    def files(self, cache: Path) -> dict[str, Path]:
        folder = cache / "-".join(map(str, vars(self).values()))
        files = {kind: folder / f"{kind}.csv" for kind in ("items", "triples", "events")}
        if not (folder / "complete").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng(1)
            self._write_items(files["items"], rng)
            self._write_triples(files["triples"], rng)
            self._write_events(files["events"], rng)
            (folder / "complete").touch()
        return files

    def _pick(self, rng: np.random.Generator, niche: np.ndarray, total: int) -> np.ndarray:
        """For each niche given, one of its members among `total`, with a long tail."""
        rank = (max(total // self.niches, 1) * rng.random(len(niche)) ** 3).astype(np.int64)
        return rank * self.niches + niche

    def _write_items(self, path: Path, rng: np.random.Generator) -> None:
        item = np.arange(self.items)
        niche = item % self.niches
        write_csv(path, "item,title,category,brand,price", "i%d,Product %d,niche%d,brand%d,%.2f",
                  item, item, niche, self._pick(rng, niche, self.items // 20),
                  rng.uniform(1, 100, self.items))

    def _write_triples(self, path: Path, rng: np.random.Generator) -> None:
        head = rng.integers(self.items, size=self.triples or 3 * self.items)
        tail = self._pick(rng, head % self.niches, self.entities or self.items // 2)
        write_csv(path, "head,relation,tail", "i%d,fact%d,e%d", head, tail // self.niches % 8, tail)

    def _write_events(self, path: Path, rng: np.random.Generator) -> None:
        tastes = (self.niches * rng.random((self.users, 3)) ** 1.5).astype(np.int64)
        activity = rng.lognormal(0, 0.8, self.users)
        pairs = np.empty(0, np.int64)
        while len(pairs) < self.events:
            user = rng.choice(self.users, self.events, p=activity / activity.sum())
            niche = np.where(rng.random(self.events) < 0.1,
                             rng.integers(self.niches, size=self.events),
                             tastes[user, rng.integers(3, size=self.events)])
            pairs = np.union1d(pairs, user * self.items + self._pick(rng, niche, self.items))
        pairs = rng.permutation(pairs)[:self.events]
        write_csv(path, "user,item,time", "u%d,i%d,%d", pairs // self.items, pairs % self.items,
                  START + np.sort(rng.integers(YEAR, size=self.events)))
