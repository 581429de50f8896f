name: Qwen/Qwen2.5-VL-3B-Instruct
dtype: bfloat16
box_format: pixels
max_pixels: 1003520  # 1,280 image tokens
token_budget: 8192
