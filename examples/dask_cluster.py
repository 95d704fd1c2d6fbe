"""Smooths blocks of a signal on the workers of a Dask cluster.

    python examples/dask_cluster.py

A kernel pickles with its source and all that it refers to, so the workers need kjit but not this
file. Each compiles the kernel for its own device. To go past one machine, give `Client` the address
of a scheduler.
"""

import numpy as np
from distributed import Client, LocalCluster
from numpy.lib.stride_tricks import sliding_window_view

from kjit import cuda

WIDTH = 5


@cuda.jit(device=True)
def mean(values):
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@cuda.jit
def smooth(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = mean(x[i : i + WIDTH])


def run_on_worker(kernel, block):
    out = cuda.device_array(block.size - WIDTH + 1)
    kernel.forall(out.size)(cuda.to_device(block), out)
    return out.copy_to_host()


def main():
    blocks = np.random.default_rng(0).random((8, 1000))
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        workers = sorted(client.nthreads())
        futures = [
            client.submit(run_on_worker, smooth, block, workers=workers[i % len(workers)])
            for i, block in enumerate(blocks)
        ]
        results = client.gather(futures)

    np.testing.assert_allclose(results, sliding_window_view(blocks, WIDTH, axis=1).mean(axis=2))
    print(f"{len(workers)} workers smoothed {len(blocks)} blocks, and NumPy agrees")


if __name__ == "__main__":
    main()
