"""Small folders for tests, and readers that misbehave."""

import os
import time

HAZARDS = """
import os, sys, time

def on_open(event, args):
    if event == "open" and isinstance(args[0], str) and os.path.exists(args[0] + ".fault"):
        fault = os.readlink(args[0] + ".fault/kind")
        if fault == "deny":
            raise PermissionError(13, "Permission denied")
        if fault == "vanish":
            os.path.lexists = lambda path, real=os.path.lexists: path != args[0] and real(path)
            raise FileNotFoundError(2, "No such file or directory")
        if fault == "crash":
            os.abort()
        os.makedirs(args[0] + ".fault/reached", exist_ok=True)
        while os.path.exists(args[0] + ".fault"):
            time.sleep(0.02)

sys.addaudithook(on_open)
"""


def plant(root, files):
    """Write text or bytes to each relative path, and return the root."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def hazards_folder(folder):
    """With this folder on their path, worker processes obey `sabotage`."""
    return plant(folder, {"sitecustomize.py": HAZARDS})


def sabotage(path, kind):
    """Make opening the file "hang", "crash", "deny" or "vanish", until the folder is deleted."""
    fault = path.with_name(path.name + ".fault")
    fault.mkdir()
    (fault / "kind").symlink_to(kind)
    return fault


def found(searchable, query):
    """The base names of all that a query finds, copies included."""
    hits = searchable.search(query, 1000, correct=False)
    return sorted(os.path.basename(id) for hit in hits for id in (hit.id, *hit.copies))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.03)
    return value


def pdf_of(*pages):
    """A PDF with these pages, each a list of lines."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        text = "BT /F 12 Tf 14 TL 72 720 Td " + " ".join(f"({one}) Tj T*" for one in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        ]
    body, table = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()
