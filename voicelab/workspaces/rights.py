"""The table of rights. The code checks them by these names, and the manual prints their descriptions."""

from typing import Annotated

from voicelab.workspaces.models import Role

PLATFORM_STAFF_MAY = "Create and delete workspaces, manage users, and enter any address that the Lab connects to"


class Right:
    """Each right is the least role that has it, so it goes wherever a role is asked for."""

    READ: Annotated[Role, "Read calls, reviews, runs, drafts, profiles, contacts and knowledge"] = Role.VIEWER
    EDIT_DRAFTS: Annotated[Role, "Create, edit and delete drafts"] = Role.OPERATOR
    PLACE_CALLS: Annotated[Role, "Place and end test calls, start and cancel runs, and use Talk"] = Role.OPERATOR
    REVIEW_CALLS: Annotated[Role, "Import, relabel and review calls, and answer Needs you"] = Role.OPERATOR
    EDIT_CONTENT: Annotated[Role, "Edit contacts, scenarios, suites, knowledge and picks; delete chats"] = Role.OPERATOR
    SHARE_LINKS: Annotated[Role, "Make, see and revoke links to shared reports"] = Role.OPERATOR
    USE_SERVERS: Annotated[Role, "See and test model servers"] = Role.OPERATOR
    CHANGE_LIVE: Annotated[Role, "Apply drafts, and import, reset or undo live profiles"] = Role.ADMINISTRATOR
    EDIT_DIRECTORY: Annotated[Role, "Edit lines, human voice profiles and regional languages"] = Role.ADMINISTRATOR
    DELETE_RECORDS: Annotated[Role, "Delete calls, runs and contacts"] = Role.ADMINISTRATOR
    SET_UP: Annotated[Role, "Change the workspace's settings, vendor keys, prices and daily cap"] = Role.ADMINISTRATOR
    MANAGE_ACCESS: Annotated[Role, "Manage members and API tokens, and read the metrics"] = Role.ADMINISTRATOR


RIGHTS: dict[str, Role] = {name: getattr(Right, name) for name in Right.__annotations__}
