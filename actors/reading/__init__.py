"""Pure rules that read text: what a final message or a provider's error means."""
