"""Ways to pretrain the encoder. Each file has `Options` and an `Objective`."""
