"""Holds an HDF5 file against its layout in hdf5_schemas."""

import json
import re

import h5py
import numpy as np
from harness import ROOT


def type_name(dtype):
    return "string" if dtype.kind == "S" else dtype.name


def axes_of(dataset):
    return [axis[0].name.rsplit("/", 1)[1] if len(axis) else None for axis in dataset.dims]


def check_dataset(dataset, rule):
    assert type_name(dataset.dtype) in rule.get("types", [rule.get("type")]), dataset.name
    axes = rule["axes"][: dataset.ndim] if rule.get("may_lack_last_axis") else rule["axes"]
    assert axes_of(dataset) == axes, dataset.name
    assert dataset.fletcher32 or not dataset.shape, dataset.name
    assert ("_FillValue" in dataset.attrs) == rule.get("filled", False), dataset.name
    if rule.get("filled"):
        assert np.isnan(dataset.fillvalue)
    if dataset.dtype.kind == "S":
        assert np.asarray(dataset).tobytes().isascii()
    for name, value in rule.get("attributes", {}).items():
        assert dataset.attrs[name].tolist() == (value.encode() if isinstance(value, str) else value)


def check_group(group, layout):
    attributes = {name: type_name(group.attrs.get_id(name).dtype) for name in group.attrs}
    absent = set(layout.get("optional_attributes", [])) - attributes.keys()
    expected = {
        name: kind for name, kind in layout.get("attributes", {}).items() if name not in absent
    }
    assert attributes == expected, group.name
    datasets = {name: item for name, item in group.items() if isinstance(item, h5py.Dataset)}
    for name in [n for n in datasets if any(re.fullmatch(s, n) for s in layout["scales"])]:
        assert datasets.pop(name).is_scale
    for rule in layout["datasets"]:
        for name in list(datasets) if "pattern" in rule else ():
            if match := re.fullmatch(rule["pattern"], name):
                check_dataset(
                    datasets.pop(name), rule | {"axes": [*map(match.expand, rule["axes"])]}
                )
        for name in rule.get("names", ()):
            if name in datasets or not rule.get("optional"):
                assert name in datasets, f"{group.name} lacks {name}"
                check_dataset(datasets.pop(name), rule)
    for kind in {"tuned", "plugin_metrics"} & layout.keys() & group.attrs.keys():
        for name in group.attrs[kind].decode().split():
            check_dataset(datasets.pop(name), layout[kind])
    for dataset in datasets.values():
        assert "parameters" in layout, dataset.name
        check_dataset(dataset, layout["parameters"])


def check(path, kind):
    with h5py.File(path) as file:
        schema = json.loads(
            (ROOT / "hdf5_schemas" / f"{kind}-{file.attrs['format_version']}.json").read_text()
        )
        assert file.attrs["format"].decode() == schema["format"]
        own = {name: schema["attributes"][name] for name in schema.get("of_a_term", [])}
        absent = list(own) * ("term_weights" in file)
        check_group(
            file, schema | {"optional_attributes": schema.get("optional_attributes", []) + absent}
        )

        def visit(name, item):
            name = re.sub(r"^term_\d+\.", "", name)
            if re.fullmatch(r"term_\d+", name):
                check_group(item, schema | {"attributes": own | {"stages": "string"}})
            elif isinstance(item, h5py.Group) and any(
                isinstance(child, h5py.Dataset) for child in item.values()
            ):
                patterns = [key for key in schema["groups"] if re.fullmatch(key, name)]
                assert len(patterns) == 1, name
                check_group(item, schema["groups"][patterns[0]])

        file.visititems(visit)
