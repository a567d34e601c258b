from voicelab.profiles.models.attention import NeedsYouItem
from voicelab.profiles.models.directory import Contact, Line, RegionalLanguage
from voicelab.profiles.models.layers import Change, Draft, HumanProfile, Profile
from voicelab.profiles.models.sealed import SealedForm
from voicelab.profiles.models.tenancy import ApiToken, Membership, Role, Workspace, WorkspaceRow

__all__ = [
    "ApiToken",
    "Change",
    "Contact",
    "Draft",
    "HumanProfile",
    "Line",
    "Membership",
    "NeedsYouItem",
    "Profile",
    "RegionalLanguage",
    "Role",
    "SealedForm",
    "Workspace",
    "WorkspaceRow",
]
