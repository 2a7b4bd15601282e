"""Triton kernels as people write them for inference. Shapes are multiples of the tiles."""

import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    total = tl.zeros((BM, BN), tl.float32)
    for k in range(0, K, BK):
        x = tl.load(a + rows[:, None] * K + (k + inner)[None, :])
        w = tl.load(b + cols[None, :] * K + (k + inner)[:, None])
        total += tl.dot(x, w)
    tl.store(c + rows[:, None] * N + cols[None, :], total.to(tl.float16))


@triton.jit
def matmul_int4(a, packed, scales, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Weights as GPTQ stores them: eight along K to a word, and a scale for each 128."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    total = tl.zeros((BM, BN), tl.float32)
    for k in range(0, K, BK):
        x = tl.load(a + rows[:, None] * K + (k + inner)[None, :])
        words = tl.load(packed + ((k + inner) // 8)[:, None] * N + cols[None, :])
        codes = (words >> (inner % 8 * 4)[:, None]) & 15
        scale = tl.load(scales + k // 128 * N + cols)
        total += tl.dot(x, (codes - 8).to(tl.float16) * scale[None, :])
    tl.store(c + rows[:, None] * N + cols[None, :], total.to(tl.float16))


@triton.jit
def attention(q, k, v, out, TOKENS, BM: tl.constexpr, BN: tl.constexpr):
    """Causal, with 64 channels a head."""
    head = tl.program_id(1) * TOKENS * 64
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    channels = tl.arange(0, 64)
    query = tl.load(q + head + rows[:, None] * 64 + channels[None, :])
    peak = tl.full((BM,), -1e30, tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, 64), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BM, BN):
        cols = first + tl.arange(0, BN)
        keys = tl.load(k + head + cols[None, :] * 64 + channels[:, None])
        scores = tl.where(rows[:, None] >= cols[None, :], tl.dot(query, keys) * 0.18, -1e30)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        shares = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        values = tl.load(v + head + cols[:, None] * 64 + channels[None, :])
        total = total * decay[:, None] + tl.dot(shares.to(tl.float16), values)
        mass = mass * decay + tl.sum(shares, 1)
        peak = new_peak
    tl.store(out + head + rows[:, None] * 64 + channels[None, :], (total / mass[:, None]).to(tl.float16))


@triton.jit
def softmax(x, out, WIDTH, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * WIDTH + at, mask=at < WIDTH, other=-float("inf")).to(tl.float32)
    shares = tl.exp(row - tl.max(row, 0))
    tl.store(
        out + tl.program_id(0) * WIDTH + at, (shares / tl.sum(shares, 0)).to(tl.float16), mask=at < WIDTH
    )
