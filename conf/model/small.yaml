# The real Qwen2.5-VL architecture, built offline at the size given under `small`, with random weights.
name: small
dtype: float32
max_pixels: 50176
