"""Published safetensors weights to the formats that the runners load, without PyTorch."""
