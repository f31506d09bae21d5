"""Find the device that the user named, and the precision that it is fastest in."""

import torch

from wordferry.core.errors import SettingsError
from wordferry.simd.compile import cpu_features

DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32, "int8": torch.float32}  # of matrices and activations


def find_device(name: str) -> torch.device:
    """`name` is "auto" (CUDA where present), "cpu", "cuda" or "cuda:N"."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (number or "0").isdecimal():
        raise SettingsError(f"There is no device {name!r}. Choose cpu, cuda or cuda:N.")
    if int(number or 0) >= (found := torch.cuda.device_count()):
        raise SettingsError(f"There is no device {name!r}: this build of torch finds {found} GPUs. Use --device cpu.")
    return torch.device(name)


def fastest_precision(device: torch.device) -> str:
    if has_fast_bfloat16(device):
        return "bf16"
    features = cpu_features().split(",")
    # AVX-512 without VNNI multiplies floats as fast as our tile does bytes.
    has_fast_int8 = "+avx512vnni" in features or ("+avx2" in features and "+avx512f" not in features)
    return "int8" if device.type == "cpu" and has_fast_int8 else "fp32"


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
