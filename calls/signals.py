from django.dispatch import Signal

# Sent with `call_id`, after the commit that gave the call its final status.
call_finished = Signal()
