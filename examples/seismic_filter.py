"""Fits a complex filter to synthetic seismic traces, by gradient descent through `complex_mul`.

The recorded traces are the source traces after a delay, a phase rotation and a loss of high frequencies. The filter
that does this is fitted twice, with the generated operator and with plain PyTorch:

    pip install ./generated
    OGDSL_IMPL=emulator python examples/seismic_filter.py
"""

import math
from collections.abc import Callable

import torch
from ogdsl_ops import complex_mul
from torch import Tensor

Product = Callable[[Tensor, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]

TRACE_COUNT, SAMPLE_COUNT, SAMPLE_INTERVAL = 48, 256, 0.004
FREQUENCIES = torch.fft.rfftfreq(SAMPLE_COUNT, SAMPLE_INTERVAL)


def simulate_survey() -> tuple[Tensor, Tensor, Tensor]:
    """The spectra of the source traces and of the recorded ones, and the filter between them."""
    generator = torch.Generator().manual_seed(0)
    is_reflector = torch.rand(TRACE_COUNT, SAMPLE_COUNT, generator=generator) < 0.05
    reflectivity = torch.randn(TRACE_COUNT, SAMPLE_COUNT, generator=generator) * is_reflector
    ricker = (FREQUENCIES / 30) ** 2 * torch.exp(1 - (FREQUENCIES / 30) ** 2)
    source = torch.fft.rfft(reflectivity) * ricker
    true_filter = torch.polar(torch.exp(-FREQUENCIES / 80), 0.6 - 2 * math.pi * FREQUENCIES * 0.012)
    noise = 0.01 * torch.randn(source.shape, dtype=torch.complex64, generator=generator)
    return source, source * true_filter + noise, true_filter


def multiply_with_pytorch(ur: Tensor, ui: Tensor, vr: Tensor, vi: Tensor) -> tuple[Tensor, Tensor]:
    product = torch.complex(ur, ui) * torch.complex(vr, vi)
    return product.real, product.imag


def fit_filter(product: Product, source: Tensor, recorded: Tensor, step_count: int = 40) -> tuple[Tensor, list[float]]:
    """The filter, and the loss before each step. All traces share the filter, so it is broadcast."""
    real, imaginary = (torch.full_like(FREQUENCIES, start, requires_grad=True) for start in (1.0, 0.0))
    optimizer = torch.optim.SGD([real, imaginary], lr=0.02, momentum=0.5)
    losses = []
    for _ in range(step_count):
        optimizer.zero_grad()
        wr, wi = product(source.real, source.imag, real, imaginary)
        loss = ((wr - recorded.real) ** 2 + (wi - recorded.imag) ** 2).sum() / TRACE_COUNT
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return torch.complex(real, imaginary).detach(), losses


def main() -> None:
    source, recorded, true_filter = simulate_survey()
    fitted_filter, losses = fit_filter(complex_mul, source, recorded)
    _, reference_losses = fit_filter(multiply_with_pytorch, source, recorded)
    print(f"{'step':>4} {'complex_mul':>12} {'PyTorch':>12}")
    for step in range(0, len(losses), 5):
        print(f"{step:4} {losses[step]:12.6f} {reference_losses[step]:12.6f}")
    band = (FREQUENCIES > 15) & (FREQUENCIES < 50)
    print(
        f"From 15 to 50 Hz the filter is within {(fitted_filter - true_filter)[band].abs().max():.4f} of the true one."
    )


if __name__ == "__main__":
    main()
