"""Seeded random packages, for test_small_index.py and the scenario packages/random."""


def package_names(prefix):
    return [prefix + letter for letter in "abcdefghijklmnop"]


def packages(rng, prefix):
    """Return the fields of each version. Packages mostly depend on later ones. The last four also have a version 2.

    Among them are many that nothing depends on. Those mention the others, and so change how apt numbers them.
    """
    names = package_names(prefix)
    virtuals = [f"{prefix}virtual{number}" for number in range(2)]

    def relation(others):
        def one():
            return rng.choice([rng.choice(others)] * 5 + [rng.choice(virtuals), f"{rng.choice(names[-4:])} (>= 2)"])

        return " | ".join(one() for _ in range(rng.choice([1, 1, 1, 2])))

    found = []
    for at, name in enumerate(names):
        later = names[at + 1 :] or ["dpkg"]
        others = names[:at] + names[at + 1 :]
        for version in ["1", "2"] if name in names[-4:] else ["1"]:
            chances = [
                (0.5, "Depends", ", ".join(relation(rng.choice([later] * 9 + [others])) for _ in range(2))),
                (0.05, "Pre-Depends", rng.choice(later)),
                (0.25, "Recommends", rng.choice([relation(others), f"nowhere | {rng.choice(others)}"])),
                (0.2, "Suggests", rng.choice(others)),
                (0.06, "Conflicts", rng.choice(others + virtuals)),
                (0.1, "Breaks", f"{rng.choice(names[-4:])} (<< 2)"),
                (0.3, "Provides", rng.choice(virtuals * 4 + others[-1:])),
                (0.1, "Section", "metapackages"),
                (0.1, "Priority", "standard"),
            ]
            fields = {field: value for chance, field, value in chances if rng.random() < chance}
            found.append({"Package": name, "Version": version, **fields})
    for number in range(30):
        field = rng.choice(["Depends", "Suggests", "Conflicts", "Breaks", "Enhances"])
        found.append({"Package": f"{prefix}far{number}", "Version": "1", field: ", ".join(rng.sample(names, 2))})
    rng.shuffle(found)
    return found


def stanzas(versions):
    return "".join("".join(f"{name}: {value}\n" for name, value in fields.items()) + "\n" for fields in versions)


def pin(rng, prefix):
    """Return a stanza for apt's preferences."""
    name, priority = rng.choice(package_names(prefix)[-4:]), rng.choice([-1, 600, 1001])
    return f"Package: {name}\nPin: version {rng.choice('12')}\nPin-Priority: {priority}\n\n"
