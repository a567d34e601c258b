"""Production calls that come by themselves from a hosted platform: by its webhook, and by a scheduled pull."""
