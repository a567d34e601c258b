from django.core.exceptions import ValidationError

from calls.vendors.models import Vendor, VendorAccount


def account_for(workspace_id: int, engine: str) -> VendorAccount:
    account = VendorAccount.objects.filter(workspace=workspace_id, vendor=engine).first()
    # Without a key of its own, an SDK would send whichever one the environment holds.
    if account is None or not account.api_key:
        raise ValidationError(f"{Vendor(engine).label} has no API key in this workspace. Add one under Engine vendors.")
    return account
