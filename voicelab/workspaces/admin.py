"""Workspaces, members, tokens and users."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from pydantic import ValidationError as PydanticError
from unfold.admin import ModelAdmin
from unfold.decorators import action
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import (
    UnfoldAdminDecimalFieldWidget,
    UnfoldAdminPasswordWidget,
    UnfoldAdminTextareaWidget,
    UnfoldAdminTextInputWidget,
    UnfoldBooleanWidget,
)

from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.workspaces import founding, tokens
from voicelab.workspaces.access import (
    Right,
    Role,
    acting_user,
    enter_workspace,
    is_platform_staff,
    render_page,
    visible_workspaces,
)
from voicelab.workspaces.models import ApiToken, Membership, Workspace
from voicelab.workspaces.targets import Targets

STANDING_CHECKS = ("never_says", "always_says")


def _target_field(name: str) -> forms.Field:
    declared = Targets.model_fields[name]
    label = name.replace("_", " ").capitalize()
    if isinstance(declared.default, tuple):
        widget = UnfoldAdminTextareaWidget({"rows": 4})
        return forms.CharField(
            label=label, required=False, widget=widget, help_text=f"{declared.description} One a line."
        )
    return forms.FloatField(
        label=f"{label[:-2]} (seconds)" if name.endswith("_s") else label,
        widget=UnfoldAdminDecimalFieldWidget,
        help_text=f"{declared.description} The default is {declared.default:g}.",
    )


class _WorkspaceFormBase(forms.ModelForm[Workspace]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, value in self.instance.targets:
            self.initial[name] = "\n".join(value) if isinstance(value, tuple) else value

    def clean(self) -> dict[str, Any]:
        given = {
            name: [line.strip() for line in value.splitlines() if line.strip()] if isinstance(value, str) else value
            for name, value in self.cleaned_data.items()
            if name in Targets.model_fields
        }
        try:
            self.instance.target_values = Targets.model_validate(given).model_dump(mode="json", exclude_defaults=True)
        except PydanticError as error:
            for problem in error.errors():
                self.add_error(str(problem["loc"][0]) if problem["loc"] else None, problem["msg"])
        super().clean()
        return self.cleaned_data


@admin.register(Workspace)
class WorkspaceSettingsAdmin(WorkspaceAdmin):
    when_empty = "Ask an administrator to add you to a workspace."
    workspace_path = "pk"
    read_role = write_role = Right.SET_UP
    form = type("WorkspaceForm", (_WorkspaceFormBase,), {name: _target_field(name) for name in Targets.model_fields})
    list_display = ["name", "region", "language"]
    search_fields = ["name"]
    fieldsets = [
        (None, {"fields": ["name", "region", "language", "keep_days"]}),
        (
            "Standing checks",
            {"fields": STANDING_CHECKS, "description": "For every new call, live and imported ones too."},
        ),
        (
            "Targets",
            {
                "fields": [name for name in Targets.model_fields if name not in STANDING_CHECKS],
                "description": "New calls only: old reviews keep theirs.",
            },
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workspace]:
        return visible_workspaces(request.user, self.read_role)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_platform_staff(request.user)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_platform_staff(request.user)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        if not change:
            founding.furnish_workspace(obj)
            enter_workspace(request, obj)


class NewMemberForm(forms.ModelForm[Membership]):
    """Creates the user too. Only platform staff may bring in one who exists, and they must say that they mean to."""

    username = forms.CharField(max_length=150, validators=[User.username_validator], widget=UnfoldAdminTextInputWidget)
    password = forms.CharField(
        required=False,
        strip=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="For a new user. They can change it after signing in.",
    )
    is_existing = forms.BooleanField(
        label="They already have an account",
        required=False,
        widget=UnfoldBooleanWidget,
        help_text="Adds the user of this name, who keeps their password.",
    )

    def clean(self) -> dict[str, Any]:
        if "username" in self.cleaned_data:
            try:
                self.user = self._find_or_prepare(User.normalize_username(self.cleaned_data["username"]))
            except forms.ValidationError as error:
                self.add_error(None, error)
        return self.cleaned_data

    def _find_or_prepare(self, username: str) -> User:
        existing = User.objects.filter(username__iexact=username).first()
        if self.cleaned_data.get("is_existing"):
            return self._admit(existing)
        if existing:
            cure = "tick that they already have an account" if "is_existing" in self.fields else "ask platform staff"
            raise forms.ValidationError(f"This name is taken. Choose another or, to add that very user, {cure}.")
        if not (password := self.cleaned_data.get("password")):
            raise forms.ValidationError("A new user needs a password.")
        user = User(username=username)
        validate_password(password, user)
        user.set_password(password)
        return user

    def _admit(self, existing: User | None) -> User:
        if existing is None:
            raise forms.ValidationError("No user has this name.")
        if self.cleaned_data.get("password"):
            raise forms.ValidationError("A user who already has an account keeps their password. Leave it empty.")
        if existing.memberships.filter(workspace=self.instance.workspace_id).exists():
            raise forms.ValidationError(f"{existing} is already a member. Change their role from the list.")
        return existing


@admin.register(Membership)
class MembershipAdmin(WorkspaceAdmin):
    when_empty = "Add a member to let someone into this workspace."
    read_role = write_role = Right.MANAGE_ACCESS
    list_display = ["user", "role"]
    ordering = ["user__username"]
    list_select_related = ["user", "workspace"]
    search_fields = ["user__username"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if obj:
            return ["username", "role"]
        return ["username", "password", *(["is_existing"] if is_platform_staff(request.user) else []), "role"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["username"] if obj else []

    def username(self, membership: Membership) -> str:
        return membership.user.username

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs, **({} if obj else {"form": NewMemberForm}))
        if not is_platform_staff(request.user):
            form.base_fields.pop("is_existing", None)
        return form

    def allows(self, request: HttpRequest, role: Role, row: Any = None) -> bool:
        # An administrator cannot lock themselves out, so a workspace always keeps one.
        own = row is not None and row.user_id == request.user.pk
        return super().allows(request, role, row) and (not own or is_platform_staff(request.user))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().allows(request, self.read_role, obj)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            form.user.save()
            obj.user = form.user
        obj.pk = founding.add_member(obj.workspace, obj.user, Role(obj.role)).pk


@admin.register(ApiToken)
class ApiTokenAdmin(WorkspaceAdmin):
    when_empty = "Add a token to let a script or an agent use the API."
    read_role = write_role = Right.MANAGE_ACCESS
    list_display = ["prefix", "name", "user", "created_at", "revoked_at"]
    list_select_related = ["user", "workspace"]
    fields = ["name"]
    actions = ["revoke"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.user = acting_user(request)
            vars(obj)["secret"] = tokens.mint(obj)
        obj.save()

    def response_add(self, request: HttpRequest, obj: ApiToken, post_url_continue: str | None = None) -> HttpResponse:
        # Shown in this response only: a message would store it in the session or a cookie.
        return render_page(request, "profiles/token.html", {"title": "New API token", "secret": vars(obj)["secret"]})

    @action(description="Revoke selected tokens", permissions=["change"])  # type: ignore[operator]
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        self.message_user(request, f"Tokens revoked: {tokens.revoke_tokens(queryset)}.")


# Roles decide what a member may do, so Django's groups and permissions would only mislead.
admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User], ModelAdmin):  # type: ignore[misc]
    """A user may belong to several workspaces, so only platform staff manage them."""

    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]
    filter_horizontal = ()
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Access", {"fields": ["is_active", "is_superuser"], "description": "Superusers are the platform staff."}),
    ]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or obj.is_superuser
        obj.save()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_platform_staff(request.user)

    has_module_permission = has_add_permission = has_change_permission = has_delete_permission = has_view_permission
