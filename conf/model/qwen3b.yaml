name: Qwen/Qwen2.5-VL-3B-Instruct
dtype: bfloat16
box_format: pixels
max_pixels: 1003520  # 1,280 image tokens
min_pixels: 401408  # 512 image tokens: small print needs more than one token for a word
token_budget: 8192
