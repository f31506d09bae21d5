"""Every tile gives the exact integers. A subprocess with fewer CPU features runs each x86 one."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

from wordferry.simd.tiles import TILE, best_tile

AVX2 = "+sse2,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+fma"
MASKS = {"avx-vnni": AVX2 + ",+avxvnni", "avx2": AVX2, "portable": "+sse2"}


def run_check(cache, **environment):
    script = Path(__file__).with_name("check_product.py")
    environment = os.environ | environment | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(
        [sys.executable, script], env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()


def test_this_cpus_tile(tmp_path):
    assert run_check(tmp_path) == TILE.name


@pytest.mark.parametrize("name", MASKS)
def test_x86_tiles(name, tmp_path):
    host = binding.get_host_cpu_features()
    if platform.machine().lower() not in ("x86_64", "amd64") or not all(
        host.get(f[1:]) for f in MASKS[name].split(",")
    ):
        pytest.skip(f"this CPU cannot run the {name} tile")
    assert run_check(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=MASKS[name]) == name


@pytest.mark.parametrize(
    ("features", "name"),
    [
        ("+avx2,+avx512bw,+avx512vnni,+avxvnni", "avx512-vnni"),
        ("+avx2,+avx512bw,-avx512vnni,-avxvnni", "avx2"),
        ("+neon,+dotprod", "arm-dotprod"),
        ("+neon", "portable"),
        ("", "portable"),
    ],
)
def test_the_best_tile_is_chosen(features, name):
    assert best_tile(features).name == name
