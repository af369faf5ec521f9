"""Each rank is this file, run as a script."""

import datetime
import os
import subprocess
import sys

import torch
import torch.distributed as dist


def step(x, group):
    total = x * 2
    dist.all_reduce(total, group=group)
    gathered = torch.empty(2 * len(x))
    dist.all_gather_into_tensor(gathered, total.sin() + x, group=group)
    return gathered + 1


def run_rank(rank, store):
    import rabbet.torch

    dist.init_process_group("gloo", f"file://{store}", datetime.timedelta(seconds=120), 2, rank)
    group = dist.new_group([0, 1])
    fast = torch.compile(step, backend="rabbet", fullgraph=True)
    for length in (4, 7):
        x = torch.arange(float(length)) + rank
        torch.testing.assert_close(fast(x, group), step(x, group))
    graph = rabbet.torch.graphs()[-1]
    assert len(graph.models) == 3
    assert {name.split(".")[0] for name in graph.fallbacks} == {"_c10d_functional"}
    dist.destroy_process_group()


def test_collectives_run_on_the_users_group_between_parts(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [
        subprocess.Popen([sys.executable, __file__, rank, tmp_path / "store"], env=environment)
        for rank in "01"
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]


if __name__ == "__main__":
    run_rank(int(sys.argv[1]), sys.argv[2])
