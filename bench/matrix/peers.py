"""The benchmark in torch.compile and in JAX, with their default settings. It reads and prints what
case.h says. Compiling is slow, so several processes do that at once. They use the GPU in turn, as
both peers time kernels to choose among them."""

import contextlib
import importlib
import math
import multiprocessing
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

Array = Any
State = tuple[Array, ...]
ITERATIONS = 3


class Case(NamedTuple):
    group: str
    work: str
    rows: int
    cols: int
    depth: int
    row_entries: int


class NotRun(Exception):
    """A function has been compiled, and stopped before its first kernel."""


class Peer:
    """What differs between the two. The rest of their names, in `np`, are NumPy's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.top = importlib.import_module(name)
        self.np = self.top if name == "torch" else self.top.numpy
        self.may_run = False
        self.on_device: dict[str, str] = {}
        if name == "torch":
            self.on_device["device"] = "cuda"

    def compile(self, function: Callable[..., State]) -> Any:
        if self.name == "torch":
            return self.top.compile(function, dynamic=False, fullgraph=True, backend=self.inductor)
        return self.top.jit(function)

    def inductor(self, graph: Any, examples: Any) -> Callable[..., Any]:
        """torch's default, which tunes in its first run. So that run waits for `may_run`."""
        made = self.top._dynamo.lookup_backend("inductor")(graph, examples)

        def run(*arguments: Any) -> Any:
            if not self.may_run:
                raise NotRun
            return made(*arguments)

        return run

    def finish(self, results: State) -> None:
        if self.name == "torch":
            self.top.cuda.synchronize()
        else:
            self.top.block_until_ready(results)

    def free_memory(self) -> None:
        if self.name == "torch":
            self.top.cuda.empty_cache()

    def cast(self, values: Array, to: Any) -> Array:
        return values.to(to) if self.name == "torch" else values.astype(to)

    def add_rows(self, like: Array, places: Array, rows: Array, is_sorted: bool) -> Array:
        zeros = self.np.zeros_like(like)
        if self.name == "torch":
            return zeros.index_add(0, places, rows)
        return zeros.at[places].add(rows, indices_are_sorted=is_sorted, mode="promise_in_bounds")

    def count(self, end: int) -> Array:
        return self.np.arange(end, dtype=self.np.int32, **self.on_device)

    def zeros(self, *shape: int) -> Array:
        return self.np.zeros(shape, **self.on_device)

    def noise(self, count: int, seed: int, first: int = 0) -> Array:
        bits = (self.count(count) + first) * 747796405 + seed * 7919
        return ((bits ^ ((bits >> 15) & 0x1FFFF)) * 1103515245 >> 16) & 0xFFFF

    def random(self, seed: int, *shape: int) -> Array:
        count = math.prod(shape)
        if self.name == "jax":
            return self.top.jit(lambda: (self.noise(count, seed) / 65536).reshape(shape))()
        # In pieces, as each operator stores its result.
        cells, piece = self.zeros(count), 1 << 24
        for first in range(0, count, piece):
            cells[first : first + piece] = (
                self.noise(min(piece, count - first), seed, first) / 65536
            )
        return cells.reshape(shape)


def formulas(peer: Peer) -> dict[str, Callable[..., State]]:
    """An algorithm gives the number to check, and then its state for the next iteration."""
    np = peer.np

    def adam(weights: Array, speed: Array, spread: Array, turn: Array, slope: Array) -> State:
        length = 0.05 * np.sqrt(1 - 0.999**turn) / (1 - 0.9**turn)
        speed = 0.9 * speed + 0.1 * slope
        spread = 0.999 * spread + 0.001 * slope * slope
        return weights - length * speed / (np.sqrt(spread) + 1e-8), speed, spread, turn + 1

    def svm(x: Array, y: Array, w: Array) -> State:
        slack = np.clip(1 - y * (x @ w), 0, None)
        direction = rest = (y * slack) @ x - w
        step, size = np.zeros_like(w), (rest * rest).sum()
        for _ in range(6):
            curved = ((slack > 0) * (x @ direction)) @ x + direction
            length = size / (direction * curved).sum()
            step, rest, last = step + length * direction, rest - length * curved, size
            size = (rest * rest).sum()
            direction = rest + size / last * direction
        return ((slack * slack).sum() + (w * w).sum()) / 2, w + step

    def logistic(x: Array, labels: Array, weights: Array, *moments: Array) -> State:
        scores = x @ weights.T
        truth = peer.cast(labels[:, None] == peer.count(weights.shape[0]), np.float32)
        shifted = scores - np.amax(scores, 1)[:, None]
        total = np.exp(shifted).sum(1)[:, None]
        loss = (np.log(total)[:, 0] - (shifted * truth).sum(1)).mean()
        slope = (np.exp(shifted) / total - truth).T @ x + weights
        return loss, *adam(weights, moments[0], moments[1], moments[2], slope)

    def kmeans(x: Array, lengths: Array, centres: Array) -> State:
        distances = (centres * centres).sum(1) - 2 * (x @ centres.T)
        nearest = np.argmin(distances, 1)[:, None]
        belongs = peer.cast(nearest == peer.count(centres.shape[0]), np.float32)
        members = belongs.sum(0)[:, None]
        loss = (lengths + np.amin(distances, 1).sum()) / x.shape[0]
        return loss, np.where(members > 0, belongs.T @ x / members, centres)

    def factorization(x: Array, rows: Array, cols: Array, *state: Array) -> State:
        u, v = state[0], state[4]
        errors = ((u[rows] * v[cols]).sum(1) - x)[:, None]
        slope = peer.add_rows(u, rows, errors * v[cols], True) + 0.01 * u
        for_u = adam(u, state[1], state[2], state[3], slope)
        u = for_u[0]
        errors = ((u[rows] * v[cols]).sum(1) - x)[:, None]
        slope = peer.add_rows(v, cols, errors * u[rows], False) + 0.01 * v
        for_v = adam(v, state[5], state[6], state[7], slope)
        return for_u[0][0, 0] + for_v[0][0, 0], *for_u, *for_v

    def outer(x: Array, rows: Array, cols: Array, u: Array, v: Array) -> State:
        return ((x * np.log((u[rows] * v[cols]).sum(1) + 1e-6)).sum(),)

    return {
        "cell": lambda x, y, z: ((x * y * z).sum(),),
        "multi": lambda x, y, z: ((x * y).sum(), (x * z).sum()),
        "row": lambda x, w, v: (x.T @ (w * (x @ v)),),
        "thin": lambda x, w, v: (x.T @ (w[:, None] * (x @ v)),),
        "outer": outer,
        "svm": svm,
        "logistic": logistic,
        "kmeans": kmeans,
        "factorization": factorization,
    }


def inputs(peer: Peer, case: Case) -> tuple[State, State]:
    """Those that stay the same, and an algorithm's first state."""
    np, random = peer.np, peer.random
    _, work, m, n, k, each = case

    def with_moments(weights: Array) -> State:
        return weights, np.zeros_like(weights), np.zeros_like(weights), peer.zeros() + 1

    if each != 0:
        places = peer.count(m * each)
        cols = places % each * (n // each) + peer.noise(m * each, 9) % (n // each)
        sparse = random(1, m * each), places // each, cols
        u, v = random(2, m, k), random(3, n, k)
        if work == "outer":
            return (*sparse, u, v), ()
        return sparse, with_moments(u - 0.5) + with_moments(v - 0.5)
    x = random(1, m, n)
    if work in ("cell", "multi"):
        return (x, random(2, m, n), random(3, m, n)), ()
    if work in ("row", "thin"):
        return (x, random(2, m), random(3, n, k) if k != 0 else random(3, n)), ()
    hint, x = (x[:, 0] + random(2, m)) / 2, x - 0.5
    if work == "svm":
        return (x, peer.cast(hint > 0.5, np.float32) * 2 - 1), (peer.zeros(n),)
    if work == "logistic":
        return (x, peer.cast(hint * k, np.int32)), with_moments(peer.zeros(k, n))
    return (x, (x * x).sum()), (random(1, k, n) - 0.5,)


def prepare(peer: Peer, case: Case, turn: Any) -> Any:
    """JAX tunes while it compiles, and torch afterwards."""
    function = peer.compile(formulas(peer)[case.work])
    with turn:
        fixed, first = inputs(peer, case)
        peer.finish(fixed + first if peer.name == "torch" else function(*fixed, *first))
    if peer.name == "torch":
        with contextlib.suppress(NotRun):
            function(*fixed, *first)
    return function


def measure(peer: Peer, case: Case, function: Any) -> str:
    fixed, first = inputs(peer, case)
    peer.finish(fixed + first)
    steps = ITERATIONS if first else 1
    times: list[float] = []
    while len(times) < 6 or sum(times[1:]) < 0.1:
        state = first
        start = time.perf_counter()
        for _ in range(steps):
            results = function(*fixed, *state)
            state = results[1:]
        peer.finish(results)
        times.append(time.perf_counter() - start)
    check = float(results[0]) if first else sum(float(each.sum()) for each in results)
    each = statistics.median(times[1:]) / steps
    return f"{case.group} {case.work} {case.rows} {case.cols} {peer.name} {each:.9f} {check:.7g}"


def work(name: str, cases: list[Case], everyone: Any, turn: Any) -> None:
    try:
        peer = Peer(name)
        compiled = []
        for case in cases:
            compiled.append(prepare(peer, case, turn))
            peer.free_memory()
        peer.may_run = True
    except Exception:
        traceback.print_exc()
        cases = compiled = []
    everyone.wait()
    try:
        with turn:
            for case, function in zip(cases, compiled, strict=True):
                print(measure(peer, case, function), flush=True)
                peer.free_memory()
    finally:
        # A process that ended now would disturb the one that is timing.
        everyone.wait()
    sys.exit(not cases)


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    lines = [line.split() for line in sys.stdin]
    cases = [Case(words[0], words[1], *map(int, words[2:6])) for words in lines]
    shares = [("torch", cases[i::9]) for i in range(9)] + [("jax", cases[i::4]) for i in range(4)]
    shares = [share for share in shares if share[1]]
    everyone, turn = multiprocessing.Barrier(len(shares)), multiprocessing.Lock()
    workers = [
        multiprocessing.Process(target=work, args=(*share, everyone, turn)) for share in shares
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode != 0 for worker in workers))


if __name__ == "__main__":
    main()
