from voicelab.secret_forms import SecretField as secret_field
from voicelab.secret_forms import entered_or_saved

__all__ = ["entered_or_saved", "secret_field"]
