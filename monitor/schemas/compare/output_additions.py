"""What an output may gain without breaking its readers: enum values and tagged variants."""

from collections.abc import Sequence

from monitor.schemas.shape import Shape

#: How the pattern starts that ASP.NET Core 10 writes on every number.
_DOTNET_NUMBER = r"^-?(?:0|[1-9]\d*)"


def enum_is_open(shape: Shape, new: Sequence[Shape], old: Sequence[Shape]) -> bool:
    """Whether `shape` only adds to an enum. `new` and `old` are the shapes of its type.

    An enum of one value is a constant, often a tag. It may gain values, but must keep its own.
    """
    if shape.type not in ("string", "number") or any(each.listed is None for each in old):
        return False
    if shape.type == "number" and all(map(_is_whole, old)) and not _is_whole(shape):
        return False
    before = {text for each in old for text in each.listed or ()}
    return len(before) > 1 or before <= {text for each in new for text in each.listed or ()}


def is_new_by_discriminator(shape: Shape, new: Sequence[Shape], old: Sequence[Shape]) -> bool:
    """OpenAPI's `discriminator` tags each variant with the name of its component."""
    if not shape.is_discriminated:
        return False
    before = {name for each in old for name in each.owners}
    after = {name for each in new for name in each.owners}
    return len(new) > len(old) and before <= after and not shape.owners <= before


def is_quoted_number(shape: Shape, new: Sequence[Shape]) -> bool:
    """ASP.NET Core reads numbers in quotes too, and says so of outputs, where it writes none."""
    return (
        shape.type == "string"
        and any(pattern.startswith(_DOTNET_NUMBER) for pattern in shape.given("pattern"))
        and any(each.type == "number" and each.given("pattern") for each in new)
    )


def _is_whole(shape: Shape) -> bool:
    if shape.listed is None:
        return shape.range.all_multiples_of(1)
    return all(isinstance(value, int) for value in shape.listed.values())
