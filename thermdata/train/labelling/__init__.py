"""Training the labelling model: a short fine-tuning on tiles around people. Only `fit` and `loss` import torch."""
