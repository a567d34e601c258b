from django.dispatch import Signal

# Sent with `review_id`, after the commit that wrote a review or recomputed it.
review_written = Signal()
