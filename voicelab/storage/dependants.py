"""All that goes when rows are deleted: by a foreign key, or by `goes_with` where there is none."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import CASCADE, DO_NOTHING, PROTECT, RESTRICT, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.signals import pre_delete

from voicelab.workspaces.models import Workspace, WorkspaceRow

Rows = QuerySet[Any]
Finder = Callable[[Rows], Rows]

_finders: defaultdict[type[Model], list[Finder]] = defaultdict(list)


def goes_with(model: type[Model]) -> Callable[[Finder], Finder]:
    """Declares rows that are deleted with the model's, and so listed on its delete page.

    The decorated function is given some of the model's rows, all of one workspace, and returns those that go too.
    """

    def register(find: Finder) -> Finder:
        _finders[model].append(find)
        pre_delete.connect(_delete_declared, sender=model)
        return find

    return register


def _delete_declared(sender: type[Model], instance: Model, origin: object, **_: object) -> None:
    if getattr(origin, "model", type(origin)) is Workspace:
        # It takes all of its rows by their foreign keys.
        return
    for find in _finders[sender]:
        find(sender._base_manager.filter(pk=instance.pk)).delete()


@dataclass
class Fallout:
    """Queries, not rows: a workspace may have millions."""

    deleted: dict[type[Model], Rows] = field(default_factory=dict)
    # Rows that stay but lose a link, with the name of what it led to.
    unlinked: list[tuple[Rows, str]] = field(default_factory=list)
    protected: list[Rows] = field(default_factory=list)


def fallout_of(rows: Rows) -> Fallout:
    paths: defaultdict[type[Model], list[Rows]] = defaultdict(list)
    # Without whatever an admin's list joins or annotates.
    rows = rows.model._base_manager.filter(pk__in=rows.values("pk"))
    for reached in _reach(rows, is_whole_workspace=rows.model is Workspace):
        paths[reached.model].append(reached)
    fallout = Fallout({model: _any_of(model, found) for model, found in paths.items()})

    for model, deleted in fallout.deleted.items():
        for relation in _relations(model):
            if (linked := _linked(relation, deleted)) is None:
                continue
            if linked.model in fallout.deleted:
                if rows.model is Workspace:
                    continue
                linked = linked.exclude(pk__in=fallout.deleted[linked.model].values("pk"))
            if relation.on_delete in (PROTECT, RESTRICT):
                fallout.protected.append(linked)
            else:
                fallout.unlinked.append((linked, str(model._meta.verbose_name)))
    return fallout


def _relations(model: type[Model]) -> Iterable[Any]:
    return get_candidate_relations_to_delete(model._meta)


def _pointing_at(relation: Any, rows: Rows) -> Rows:
    pointing: Rows = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows.values("pk")})
    return pointing


def _reach(rows: Rows, *, is_whole_workspace: bool, passed: tuple[Any, ...] = ()) -> Iterator[Rows]:
    yield rows
    further = [
        (relation, _pointing_at(relation, rows))
        for relation in _relations(rows.model)
        if relation.on_delete is CASCADE and not relation.related_model._meta.auto_created
    ]
    if not is_whole_workspace:
        further += [(find, find(rows)) for find in _finders[rows.model]]
    elif passed:
        # A workspace leads straight to each row that names it.
        further = [(step, found) for step, found in further if not issubclass(found.model, WorkspaceRow)]
    for step, found in further:
        if step not in passed:
            yield from _reach(found, is_whole_workspace=is_whole_workspace, passed=(*passed, step))


def _any_of(model: type[Model], found: list[Rows]) -> Rows:
    # With OR in place of a union, PostgreSQL would read the whole table.
    keys, *more_keys = (rows.order_by().values("pk") for rows in found)
    return model._base_manager.filter(pk__in=keys.union(*more_keys)) if more_keys else found[0]


def _linked(relation: Any, deleted: Rows) -> Rows | None:
    """The rows that name the deleted ones and do not go with them."""
    if holder := relation.related_model._meta.auto_created:
        # The table behind a many-to-many field.
        link = next(link for link in holder._meta.many_to_many if link.remote_field.through is relation.related_model)
        holders: Rows = holder._base_manager.filter(
            pk__in=_pointing_at(relation, deleted).values(link.m2m_field_name())
        )
        return None if holder is deleted.model else holders
    return None if relation.on_delete in (CASCADE, DO_NOTHING) else _pointing_at(relation, deleted)
