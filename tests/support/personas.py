"""Persona folders for tests."""

DNA = """\
name: The Miller
domains: [flour, carts]
heuristics:
  - {id: H1, text: Grind the oldest grain first., source: the mill book}
"""


def write_persona(home, name="miller", soul="I am the Miller. I speak plainly.", memory="A flood.", dna=DNA):
    folder = home / "personas" / name
    folder.mkdir(parents=True)
    for file, content in (("SOUL.md", soul), ("MEMORY.md", memory), ("DNA-CONFIG.yaml", dna)):
        (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
