"""Decides which output each array of a result is.

Names and shapes decide the role, and values decide only among the roles and orientations that those leave
open. An array that was returned and matches nothing still gets a role, so that a clause fails it.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance.candidates import names
from pca_conformance.discovery.matching import UNRELATED, Matcher
from pca_conformance.execution.survey import Slot, Survey
from pca_conformance.model.attribute_paths import AttributePath, parse_output_paths
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.outputs import METHODS, OUTPUTS, PCA_OUTPUTS, VARIANCE_OUTPUTS

# A tie goes to the earlier one.
_ROLES = (
    *("scores", "components", "variances", "singular_values", "deviations", "ratios", "cumulative_ratios"),
    *("mean", "loadings", "contributions", "reconstruction"),
)
_SHARES = ("ratios", "cumulative_ratios")
_FORMS = {name: forms for forms in (VARIANCE_OUTPUTS, _SHARES) for name in forms}
_METHOD_NAMES = dict(zip(METHODS, (names.TRANSFORM_METHOD, names.INVERSE_METHOD), strict=True))
_WRONG_COUNT_DISTANCE = 0.3


@dataclass(frozen=True)
class Role:
    """One way to read a slot."""

    output: str
    path: AttributePath
    distance: float
    has_count: bool = False  # it has exactly k components, and k is less than the number of columns


@dataclass
class Assignment:
    roles: dict[str, Role]
    attributes: dict[str, str]  # what must be declared, beyond the usual names
    has_unit_scores: bool = False
    alternative: Role | None = None  # it matches too, and contradicts the chosen role

    @property
    def distance(self) -> float:
        return float(np.mean([role.distance for role in self.roles.values()]))

    @property
    def has_results(self) -> bool:
        return not self.roles.keys().isdisjoint([*PCA_OUTPUTS, "transform"])


class RoleAssigner:
    """Assigns the slots of one survey.

    Parameters
    ----------
    survey : Survey
        The result of the fit.
    matcher : Matcher
        The outputs that its input should give.
    declaration : Declaration
        That of the fit.
    declared : Mapping
        What the user declared, which is never overridden.
    """

    def __init__(
        self, survey: Survey, matcher: Matcher, declaration: Declaration, declared: Mapping[str, Any]
    ) -> None:
        self._survey, self._matcher = survey, matcher
        self._declaration, self._declared = declaration, declared
        self._paths = parse_output_paths(declaration.attributes)
        self._declared_outputs = {path.keys: key for key, path in self._paths.items()}
        self._default_outputs = {keys: key for key, keys in survey.default_keys.items()}
        self._roles: dict[str, Role] = {}
        self._returned = [slot for slot in survey.slots if slot.origin == "returned"]
        self._has_unit_scores = self._is_svd_triple()

    def assign_roles(self, requires_names: bool = False) -> Assignment:
        """With `requires_names`, only a slot whose name says what it is gets a role."""
        options = {slot: self.list_roles(slot) for slot in self._survey.slots}
        slots = [
            slot
            for slot, roles in options.items()
            if roles and self._is_output(slot, roles[0], requires_names)
        ]
        alternative = None
        for slot in sorted(slots, key=lambda slot: self._rank_slot(slot, options[slot][0])):
            best, *others = options[slot]
            # An array that matches nothing is seldom a second form of an output that is already read.
            taken = {other for name in self._roles for other in _FORMS.get(name, (name,))}
            is_open = best.output in _FORMS and self._get_named_outputs(slot) is None
            free = [role for role in options[slot] if best.distance and is_open and role.output not in taken]
            free += [
                role
                for role in options[slot]
                if role.output not in self._roles and role.distance == best.distance
            ]
            must_fail = best.distance and slot.origin == "returned" and best.output not in self._paths
            if free or (must_fail and not self._roles[best.output].distance):
                best = (free or [best])[0]
                self._roles[best.output] = best
                alternatives = (
                    role
                    for role in others
                    if role.output == best.output and role != best and not role.distance
                )
                alternative = alternative or next(alternatives, None)
        roles = self._remove_inconsistent_roles() or (
            {} if requires_names else self._assign_misshapen_slots()
        )
        return Assignment(roles, self._list_attributes(roles), self._has_unit_scores, alternative)

    def _get_named_outputs(self, slot: Slot) -> tuple[str, ...] | None:
        """Return the outputs that the slot's name allows, or None if it allows any."""
        if slot.keys in self._declared_outputs:
            return (self._declared_outputs[slot.keys],)
        if slot.origin in METHODS:
            return (slot.origin,)
        if (default := self._default_outputs.get(slot.keys)) and default not in METHODS:
            # These two words have a second meaning, with another shape.
            return {"components": (default, "scores"), "contributions": (default, *_SHARES)}.get(
                default, (default,)
            )
        return names.list_named_outputs(slot.name) if slot.name else None

    def list_roles(self, slot: Slot) -> list[Role]:
        """List the ways to read a slot, the nearest first."""
        named = self._get_named_outputs(slot)
        outputs = [name for name in (_ROLES if named is None else named) if name in (*_ROLES, *METHODS)]
        outputs = [name for name in outputs if self._declaration.attributes.get(name) != ""]
        if named is None and len(self._returned) < 2 and slot.origin == "returned":
            outputs.remove("loadings")  # alone, scaled axes are likelier to be a fault
        roles = [role for name in outputs for role in self._generate_roles(slot, name)]
        if not roles and named and slot.is_positional and slot.keys not in self._declared_outputs:
            roles = [role for name in _ROLES for role in self._generate_roles(slot, name)]
        is_scalar = slot.value is not None and slot.value.size < 2
        if not roles and named and outputs and not is_scalar and "diagonal" not in slot.keys:
            has_diagonal = any(other.keys == (*slot.keys, "diagonal") for other in self._survey.slots)
            roles = [Role(outputs[0], AttributePath(slot.keys), UNRELATED)] * (not has_diagonal)
        if roles and min(role.distance for role in roles) == UNRELATED and slot.value is not None:
            likely = _guess_shares(slot.value)
            return sorted(roles, key=lambda role: (role.output != likely, role.path.is_percent))
        return sorted(roles, key=lambda role: role.distance)

    def _generate_roles(self, slot: Slot, output: str) -> Iterator[Role]:
        matcher, value, path = self._matcher, slot.value, AttributePath(slot.keys)
        if value is None or value.size < 2 or value.ndim > 2 or (value.dtype.kind in "biu" and not slot.name):
            return
        value, count, columns = value.real.astype(float), matcher.count, matcher.column_count
        measured = {"transform": "scores", "inverse_transform": "reconstruction"}.get(output, output)
        if measured not in OUTPUTS or (OUTPUTS[measured].requires_rows and not matcher.row_count):
            return
        shape, is_partial = OUTPUTS[measured].shape, count < columns
        if len(shape) == 1:
            is_sized = value.size == columns if shape == "m" else value.size <= columns or slot.name != ""
            if value.size == max(value.shape) and is_sized:
                has_count = is_partial and value.size == count
                yield Role(output, path, matcher.measure_distance(output, value.ravel()), has_count)
                if output in _SHARES and slot.keys not in self._default_outputs:
                    percent = dataclasses.replace(path, is_percent=True)
                    yield Role(
                        output, percent, matcher.measure_distance(output, value.ravel() / 100), has_count
                    )
            return
        key = "axes" if shape == "km" else "observations"
        is_in_columns = getattr(self._declaration, key) == "columns"
        for is_transposed in (False, True)[: 1 if key in self._declared else 2] if value.ndim == 2 else ():
            oriented = value.T if is_transposed != is_in_columns else value
            path = AttributePath(slot.keys, is_transposed)
            if shape == "nm":
                if oriented.shape == (matcher.row_count, columns):
                    yield Role(
                        output,
                        path,
                        matcher.measure_distance(measured, oriented),
                        is_partial and output in METHODS,
                    )
                continue
            rows = oriented if shape == "km" else oriented.T
            if rows.shape[1] != (columns if shape == "km" else matcher.row_count) or len(rows) > columns:
                continue
            distance = self._measure_rows(measured, rows)
            if shape == "km" and is_partial and len(rows) == columns:
                path = dataclasses.replace(path, truncated_axis=int(is_in_columns))
                distance = self._measure_rows(measured, rows[:count])
            elif len(rows) != count:
                distance = min(UNRELATED, distance + _WRONG_COUNT_DISTANCE)
            yield Role(output, path, distance, is_partial and len(rows) == count)

    def _measure_rows(self, output: str, rows: np.ndarray) -> float:
        if output == "scores" and (self._has_unit_scores or self._declaration.has_whitened_scores):
            return self._matcher.measure_distance(
                "unit_scores", rows / np.linalg.norm(rows[0]) ** (not self._has_unit_scores)
            )
        return self._matcher.measure_distance(output, rows)

    def _is_svd_triple(self) -> bool:
        """Whether it returns (U, s, V), where U holds scores of unit length."""
        slots = [slot for slot in self._returned if slot.is_positional and slot.keys[-1:] != ("diagonal",)]
        if len(slots) != 3 or "scores" in self._declared or names.list_named_outputs(slots[0].name):
            return False
        left, middle = (slot.value for slot in slots[:2])
        if left is None or middle is None or left.ndim != 2 or self._matcher.row_count not in left.shape:
            return False
        values = (np.diag(middle) if middle.ndim == 2 else middle).real.ravel()
        rows = left.real.T if len(left) == self._matcher.row_count else left.real
        return not (
            self._matcher.measure_distance("singular_values", values)
            or self._matcher.measure_distance("unit_scores", rows)
        )

    def _is_output(self, slot: Slot, role: Role, requires_names: bool) -> bool:
        """Tell an output, right or wrong, from an intermediate result."""
        named = self._get_named_outputs(slot)
        if slot.keys in self._declared_outputs or slot.keys in self._default_outputs:
            return True
        if slot.origin in METHODS and not names.matches_name(_METHOD_NAMES[slot.origin], slot.name):
            # Under any name, a method from the data to k columns is `transform`, and one back is its inverse.
            return not requires_names and (role.has_count or not role.distance)
        if not (named or role.distance):
            return not requires_names and (role.output != "reconstruction" or slot.origin == "returned")
        if slot.value is None:
            return True
        if role.distance and named in (None, ("cumulative_ratios",), ("reconstruction",)):
            is_unit = not slot.is_positional and role.output == "scores" and role.distance < UNRELATED
            if self._matcher.is_intermediate(slot.value.real) or (
                is_unit and slot.name.lower().strip("_") == "u"
            ):
                return False
        if named:
            return True
        if requires_names or slot.value.dtype.kind in "biu":
            return False
        return role.has_count or (slot.origin == "returned" and slot.is_positional)

    def _rank_slot(self, slot: Slot, role: Role) -> tuple[Any, ...]:
        """A lower rank gets its role first."""
        is_unnamed = self._get_named_outputs(slot) is None
        is_returned = slot.origin == "returned"
        return (
            slot.keys not in self._declared_outputs,
            self._default_outputs.get(slot.keys) != role.output,
            not is_returned,
            is_unnamed and bool(role.distance),
            not (role.has_count or is_returned),
            bool(role.distance),
            is_unnamed,
            not role.has_count,
        )

    def _assign_misshapen_slots(self) -> dict[str, Role]:
        """If no returned array has the shape of any output, the shapes are the fault."""
        return {
            output: Role(output, AttributePath(slot.keys), UNRELATED)
            for slot in reversed(self._returned)
            if slot.is_positional and (value := slot.value) is not None and value.dtype.kind in "fc"
            if (output := {1: "variances", 2: "components"}.get(value.ndim))
            if value.size > 1 and not self._matcher.is_intermediate(value.real)
        }

    def _remove_inconsistent_roles(self) -> dict[str, Role]:
        roles = dict(self._roles)
        if not any(role.has_count for role in roles.values()):  # it ignores k, which is a fault
            for output, role in roles.items():
                if role.path.truncated_axis is not None:
                    path = dataclasses.replace(role.path, truncated_axis=None)
                    roles[output] = Role(output, path, max(role.distance, _WRONG_COUNT_DISTANCE))
        if "transform" not in roles or roles["transform"].path.is_transposed:
            roles.pop("inverse_transform", None)
        return roles

    def _list_attributes(self, roles: Mapping[str, Role]) -> dict[str, str]:
        attributes, defaults = dict(self._declaration.attributes), self._survey.default_keys
        for output, role in sorted(roles.items(), key=lambda item: str(item[1].path.keys)):
            is_default = output in defaults and role.path == AttributePath(defaults[output])
            declared = self._paths.get(output)
            if not is_default and (declared is None or declared == AttributePath(role.path.keys)):
                attributes[output] = str(role.path)
        read = {role.path.keys[:1] for role in roles.values()}
        for slot in self._survey.slots:
            output = self._default_outputs.get(slot.keys, "")
            # A `covariance` here is the sample's, and a method may not have the documented signature.
            is_misnamed = output in METHODS or (output == "covariance" and slot.origin == "returned")
            if is_misnamed and output not in roles and slot.keys not in read:
                attributes[output] = ""
        return attributes


def _guess_shares(value: np.ndarray) -> str | None:
    """Return the kind of shares that a wrong vector resembles, if any."""
    entries = value.real.ravel()
    if (entries > 0).all() and entries.sum() <= 1 + 1e-6:
        return "ratios"
    return "cumulative_ratios" if (np.diff(entries) >= 0).all() and 0.5 < entries[-1] <= 1 + 1e-6 else None
