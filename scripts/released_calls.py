"""Writes the test that a release's Rust interface still compiles: a use of each public item, with its types.

In a checkout of the release, have rustdoc describe it, then give this script that folder:

    RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format json' cargo doc --workspace --no-deps --lib
    python scripts/released_calls.py RELEASE/target/doc > crates/tieout/tests/released/NAME.rs
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any

# rustdoc names an item where it is defined. These are not exported from the top of their crate or module.
EXPORTED_AS = {
    ("core", "AtomicBool"): "std::sync::atomic::AtomicBool",
    ("parquet", "Result"): "parquet::errors::Result",
    ("serde_core", "DeserializeOwned"): "serde::de::DeserializeOwned",
    ("serde_json", "RawValue"): "serde_json::value::RawValue",
}
# Stable Rust cannot name these.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "UnsafeUnpin"}


def kind_of(tagged: Json) -> tuple[str, Json]:
    """The variant and the content of one of rustdoc's enums."""
    if isinstance(tagged, str):
        return tagged, None
    [(kind, content)] = tagged.items()
    return kind, content


def angled(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


class Crate:
    """One crate's description. `exports` gives, for all crates, the public path of each defining path."""

    def __init__(self, described: Json, exports: dict[tuple[str, ...], str]) -> None:
        self.described = described
        self.exports = exports
        self.own_type = ""
        root = self.item(described["root"])
        self.public = sorted(self.members(root, root["name"]), key=lambda member: member[0])
        for path, item in self.public:
            if item["inner"] != "foreign":
                exports.setdefault(self.defining_path(item["id"]), path)

    def item(self, item_id: int) -> Json:
        return self.described["index"].get(str(item_id))

    def defining_path(self, item_id: int) -> tuple[str, ...]:
        return tuple(self.described["paths"][str(item_id)]["path"])

    def members(self, module: Json, prefix: str) -> Iterator[tuple[str, Json]]:
        for item in map(self.item, module["inner"]["module"]["items"]):
            name, use = item["name"], item["inner"].get("use")
            if use:
                name, item = use["name"], self.item(use["id"]) or {"id": use["id"], "inner": "foreign"}
            if use and use["is_glob"]:
                yield from self.members(item, prefix)
            elif "module" in item["inner"]:
                yield from self.members(item, f"{prefix}::{name}")
            else:
                yield f"{prefix}::{name}", item

    def name(self, item_id: int) -> str:
        path = self.defining_path(item_id)
        if path[0].startswith("tieout"):
            # A public field may have a type that no user can name.
            return self.exports.get(path, "_")
        if (path[0], path[-1]) in EXPORTED_AS:
            return EXPORTED_AS[path[0], path[-1]]
        if path[0] in ("core", "alloc", "std"):
            return f"std::{path[1]}::{path[-1]}"
        return f"{path[0].removesuffix('_core')}::{path[-1]}"

    def path(self, path: Json) -> str:
        name = self.name(path["id"])
        if not path["args"]:
            return name
        kind, args = kind_of(path["args"])
        if kind == "parenthesized":
            return f"{name}({', '.join(map(self.type, args['inputs']))}){self.result(args['output'])}"
        parts = [arg.get("lifetime") or self.type(arg["type"]) for arg in args["args"]]
        parts += [f"{it['name']} = {self.type(it['binding']['equality']['type'])}" for it in args["constraints"]]
        return name + angled(parts)

    def type(self, tagged: Json) -> str:
        kind, it = kind_of(tagged)
        match kind:
            case "resolved_path":
                return self.path(it)
            case "generic" | "primitive":
                return self.own_type if it == "Self" else str(it)
            case "borrowed_ref":
                lifetime = f"{it['lifetime']} " if it["lifetime"] else ""
                return f"&{lifetime}{'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case "tuple":
                return f"({''.join(f'{self.type(part)},' for part in it)})"
            case "slice":
                return f"[{self.type(it)}]"
            case "array":
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "impl_trait":
                return f"impl {self.bounds(it)}"
            case "dyn_trait":
                return f"(dyn {' + '.join(self.path(bound['trait']) for bound in it['traits'])})"
            case "function_pointer":
                inputs = ", ".join(self.type(part) for _, part in it["sig"]["inputs"])
                return f"fn({inputs}){self.result(it['sig']['output'])}"
        raise ValueError(f"a type of the kind {kind} cannot be written yet: add it to Crate.type")

    def result(self, output: Json) -> str:
        return f" -> {self.type(output)}" if output else ""

    def bounds(self, bounds: list[Json]) -> str:
        written = []
        for kind, it in map(kind_of, bounds):
            if kind == "trait_bound":
                written.append("?" * (it["modifier"] == "maybe") + self.path(it["trait"]))
            elif kind == "outlives":
                written.append(it)
        return " + ".join(written)

    def function(self, generics: list[Json], signature: str, body: str) -> str:
        """A function that is never called, with the parameters and conditions of all the `generics`."""
        names, conditions = [], []
        for group in generics:
            for parameter in group["params"]:
                of_type = parameter["kind"].get("type", {})
                if of_type.get("is_synthetic"):
                    continue
                names.append(parameter["name"])
                if of_type.get("bounds"):
                    conditions.append(f"{parameter['name']}: {self.bounds(of_type['bounds'])}")
            for predicate in group["where_predicates"]:
                bound = predicate["bound_predicate"]
                conditions.append(f"{self.type(bound['type'])}: {self.bounds(bound['bounds'])}")
        names.sort(key=lambda name: not name.startswith("'"))
        where = f" where {', '.join(conditions)}" if conditions else ""
        return f"fn uses{angled(names)}{signature}{where} {{ {body} }}"

    def call(self, callee: str, function: Json, outer: list[Json]) -> str:
        inputs = [self.type(part) for _, part in function["sig"]["inputs"]]
        output = self.result(function["sig"]["output"])
        if function["header"]["is_async"]:
            output = f" -> impl Future<Output = {output.removeprefix(' -> ') or '()'}>"
        # With `self` spelled out, a result's lifetime is no longer taken from it.
        takes_self = function["sig"]["inputs"][:1] and function["sig"]["inputs"][0][0] == "self"
        parameters = ", ".join(f"a{index}: {part}" for index, part in enumerate(inputs))
        arguments = ", ".join(f"a{index}" for index in range(len(inputs)))
        generics = [*outer, function["generics"]]
        if takes_self and inputs[0].startswith("&") and not inputs[0].startswith("&'"):
            parameters = parameters.replace("&", "&'own ", 1)
            output = output.replace("'_", "'own").replace("&", "&'own ").replace("&'own '", "&'")
            generics.append({"params": [{"name": "'own", "kind": {}}], "where_predicates": []})
        return self.function(generics, f"({parameters}){output}", f"{callee}({arguments})")

    def pattern(self, path: str, shape: Json) -> str:
        """A match arm that names each field with its type, and allows others only if the release had private ones."""
        kind, it = kind_of(shape)
        if it is None:
            return f"{path} => {{}}"
        ids = it if kind == "tuple" else it["fields"]
        fields = [self.item(field) for field in ids if field is not None]
        has_private = len(fields) < len(ids) or (kind != "tuple" and it["has_stripped_fields"])
        names = [f"{field['name']}: f{index}" for index, field in enumerate(fields)] + [".."] * has_private
        types = [f"let _: &{self.type(field['inner']['struct_field'])} = f{at};" for at, field in enumerate(fields)]
        return f"{path} {{ {', '.join(names)} }} => {{ {' '.join(types)} }}"

    def uses_of_type(self, path: str, kind: str, it: Json) -> Iterator[str]:
        self.own_type = path + angled([parameter["name"] for parameter in it["generics"]["params"]])
        if kind == "struct":
            arms = [self.pattern(path, it["kind"])]
        else:
            variants = map(self.item, it["variants"])
            arms = [self.pattern(f"{path}::{one['name']}", one["inner"]["variant"]["kind"]) for one in variants]
        yield self.function([it["generics"]], f"(it: &{self.own_type})", f"match it {{ {' '.join(arms)} }}")
        traits = []
        for block in (self.item(impl)["inner"]["impl"] for impl in it["impls"]):
            if block["trait"] is None:
                yield from self.uses_of_members(block)
            elif self.is_promised(block, it):
                self.own_type = self.type(block["for"])
                traits.append(self.path(block["trait"]).replace("'de", "'static"))
        if traits:
            lifetimes = ["'static"] * len(it["generics"]["params"])
            promised = " + ".join(sorted(traits)).replace("'a", "'static").replace("'_", "'static")
            yield f"fn has<T: {promised}>() {{}} fn uses() {{ has::<{path}{angled(lifetimes)}>() }}"

    def is_promised(self, block: Json, of: Json) -> bool:
        """Whether a trait holds for this very type, whatever its parameters."""
        if block["blanket_impl"] or block["is_negative"] or block["trait"]["path"] in UNSTABLE_TRAITS:
            return False
        is_for_it = block["for"].get("resolved_path", {}).get("id") == of["id"]
        parameters = of["generics"]["params"] + block["generics"]["params"]
        return is_for_it and all(parameter["name"].startswith("'") for parameter in parameters)

    def uses_of_members(self, block: Json) -> Iterator[str]:
        self.own_type = self.type(block["for"])
        for member in map(self.item, block["items"]):
            kind, it = kind_of(member["inner"])
            callee = f"<{self.own_type}>::{member['name']}"
            if kind == "function":
                yield self.call(callee, it, [block["generics"]])
            else:
                yield self.function([block["generics"]], f"() -> {self.constant_type(it)}", callee)

    def constant_type(self, constant: Json) -> str:
        return self.type(constant["type"]).replace("&'static ", "&").replace("&", "&'static ")

    def uses(self) -> Iterator[str]:
        for path, item in self.public:
            kind, it = kind_of(item["inner"])
            if kind in ("struct", "enum"):
                yield from self.uses_of_type(path, kind, {**it, "id": item["id"]})
            elif kind == "function":
                yield self.call(path, it, [])
            elif kind == "constant":
                yield f"fn uses() -> {self.constant_type(it)} {{ {path} }}"
            elif kind == "type_alias":
                alias = path + angled([parameter["name"] for parameter in it["generics"]["params"]])
                yield self.function([it["generics"]], f"(it: {alias}) -> {self.type(it['type'])}", "it")
            else:
                yield f"use {path};"


def main() -> None:
    exports: dict[tuple[str, ...], str] = {}
    files = sorted(path for path in Path(sys.argv[1]).glob("tieout*.json") if path.stem != "tieout_native")
    crates = [Crate(json.loads(path.read_bytes()), exports) for path in files]
    print("//! Written by scripts/released_calls.py from a release. Never edit it: mend the interface instead.\n")
    for crate in crates:
        for use in crate.uses():
            print(f"const _: () = {{ {use} }};")


if __name__ == "__main__":
    main()
