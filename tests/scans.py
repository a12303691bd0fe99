"""Small images and documents, made here so that the tests need no binary files."""

import struct
import zlib
from base64 import b64encode
from hashlib import sha256


def png(rows):
    """A grey image, from rows of bytes."""

    def chunk(kind, data):
        checked = kind + data
        return struct.pack(">I", len(data)) + checked + struct.pack(">I", zlib.crc32(checked))

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", pixels), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def encoded(data):
    return b64encode(data).decode()


def image_part(data):
    """As OpenAI's chat protocol has a PNG."""
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded(data)}"}}


def text_part(text):
    return {"type": "text", "text": text}


PNG, OTHER_PNG = png([b"\x00\xff"]), png([b"\xff\x00"])
PNG_HASH = sha256(PNG).hexdigest()
PDF = b"%PDF-1.7\n\xff\xfe\n%%EOF\n"
GIF = b"GIF89a\x01\x00\x01\x00"
