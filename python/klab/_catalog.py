"""Cases as JSON, for harness/python/cases.c."""

from ._cases import RESOURCES, Case, Variant, summary_of
from ._extension import Extension
from ._frameworks import FRAMEWORKS, NUMPY, Framework
from ._memory import backend_of
from ._native import AxisKind, Backend
from ._problem import Problem


def _describe_variant(variant: Variant, framework: Framework) -> dict[str, object]:
    return {
        "name": variant.name,
        "idea": summary_of(variant.function),
        "knobs": [{"name": knob.name, "preset": knob.preset} for knob in variant.knobs],
        "tuning": " ".join(f"{knob.name}={','.join(map(str, knob.values))}" for knob in variant.knobs),
        "has_own_arrays": framework.has_own_arrays,
        "uses_openmp": framework.uses_openmp,
        **vars(variant.bounds),
    }


def _resources(case: Case, first: Problem | None) -> list[int]:
    """Those whose ceilings a run measures. An axis of choices may set the precision."""
    if not case.counts.flops or not first:
        return []
    has_choices = any(axis.kind == AxisKind.CHOICE for axis in case.axes)
    return list(range(len(RESOURCES))) if has_choices and not case.counts.precision else [first.resource()]


def describe_case(case: Case, first: Problem | None) -> dict[str, object]:
    """`first` is its first problem, or None if that needs a GPU and there is none."""
    framework = first.framework if first else NUMPY
    return {
        "name": case.name,
        "about": summary_of(case.inputs),
        "backend": backend_of(first.gpu) if first else Backend.CUDA,
        "axes": [
            {"name": axis.name, "kind": axis.kind, "values": axis.values, "choices": ",".join(axis.choices) or None}
            for axis in case.axes
        ],
        "sweep": case.sweep,
        "has_reference": case.answer is not None,
        "resources": _resources(case, first),
        "variants": [_describe_variant(variant, framework) for variant in case.variants],
        **vars(case.bounds),
    }


def describe_extension(extension: Extension) -> dict[str, object]:
    framework = FRAMEWORKS[extension.arrays]
    chosen = f"{framework.name}={framework.library.__version__}"
    return {
        "name": extension.name,
        "is_extension": True,
        "backend": framework.backends,
        "variants": [_describe_variant(variant, framework) | {"chosen": chosen} for variant in extension.variants],
    }
