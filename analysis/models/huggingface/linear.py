"""Run linear layers faster on a CPU, through oneDNN. Importing this module imports torch."""

import math
import mmap
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from scipy.linalg import hadamard

_BLOCK_SIZE = 64
_CHUNK_SIZE = 2**18  # values that are quantized together, within the processor's cache
# One bit short of int8, since AVX2 adds two products in 16 bits, which would otherwise saturate.
_MAX_WEIGHT = 63
_MAX_INPUT = 127
_INPUT_ZERO_POINT = 128


class FastLinear(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Context manager for float32 inference, nearly twice as fast as the default on AMD CPUs."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_linear = func is torch.nn.functional.linear and torch.backends.mkldnn.is_available()
        if is_linear and args and args[0].is_cpu and args[0].dtype is torch.float32:
            return func(args[0].to_mkldnn(), *args[1:], **kwargs or {}).to_dense()
        return func(*args, **kwargs or {})


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer that multiplies 8-bit integers, with a scale for each token and each output.

    A language model's activations have a few huge values, whose scale would round the others to
    zero. So inputs and weights are first rotated by one orthogonal matrix, which spreads those
    values and leaves the product unchanged (Ashkboos et al. 2024, QuaRot).
    """

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        size = math.gcd(_BLOCK_SIZE, weight.shape[1])
        self._rotation = torch.tensor(hadamard(size), dtype=torch.float32) / math.sqrt(size)
        # On the heap, these temporary buffers would leave gaps nearly as large as the network.
        buffer = mmap.mmap(-1, weight.numel())
        integers = torch.frombuffer(buffer, dtype=torch.int8).view(weight.shape)
        self._scales = self._quantize(weight, _MAX_WEIGHT, integers)
        self._weight = torch.ops.onednn.qlinear_prepack(integers, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.int64)
        self.bias = bias

    def forward(self, inputs: Any) -> Any:
        matrix = inputs.reshape(-1, inputs.shape[-1])
        integers = torch.empty(matrix.shape, dtype=torch.int8)
        scales = self._quantize(matrix, _MAX_INPUT, integers)
        unsigned = integers.view(torch.uint8).add_(_INPUT_ZERO_POINT)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(unsigned, 1.0, _INPUT_ZERO_POINT),
            *(self._weight, self._scales, self._zero_points, None),
            *(1.0, 0, torch.float32, "none", [], ""),  # unscaled output, and no fused operation
        )
        outputs = outputs.mul_(scales[:, None]).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs.add_(self.bias)

    def _quantize(self, matrix: Any, maximum: int, integers: Any) -> Any:
        """Write the rotated `matrix` to `integers`, within ±`maximum`. Return each row's scale."""
        scales = torch.empty(len(matrix))
        row_count = math.ceil(_CHUNK_SIZE / matrix.shape[1])
        for start in range(0, len(matrix), row_count):
            rows = slice(start, start + row_count)
            blocks = matrix[rows].float().reshape(-1, len(self._rotation))
            rotated = (blocks @ self._rotation).view(-1, matrix.shape[1])
            scales[rows] = rotated.abs().amax(dim=1).clamp_(min=torch.finfo().eps) / maximum
            integers[rows] = rotated.div_(scales[rows, None]).round_()
        return scales


def quantize_network(network: Any, directory: Path) -> Any:
    """Replace the linear layers below the head of `network` by `Int8Linear`, in place.

    Each weight is read again from `directory`. The network's own weights share one memory map,
    whose pages would stay resident beside their quantized copies.

    Returns
    -------
    torch.nn.Module
        `network`, computing in float32. Its token embeddings keep their dtype, since few are read.
    """
    files = directory.glob("*.safetensors")
    paths = {key: path for path in files for key in safe_open(path, "pt").keys()}  # noqa: SIM118
    for name, layer in list(network.base_model.named_modules(prefix=network.base_model_prefix)):
        if isinstance(layer, torch.nn.Linear) and (key := f"{name}.weight") in paths:
            weight = safe_open(paths[key], "pt").get_tensor(key)
            network.set_submodule(name, Int8Linear(weight, layer.bias))
    embeddings = network.get_input_embeddings()
    embeddings.register_forward_hook(lambda layer, inputs, output: output.float())
    for parameter in network.parameters():
        if parameter is not embeddings.weight:
            parameter.data = parameter.data.float()
    return network
