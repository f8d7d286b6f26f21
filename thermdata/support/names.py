"""File names as text that can be stored and shown."""

_LETTERS = dict.fromkeys(range(0xD800, 0xE000), "\ufffd") | {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


def readable(text: str) -> str:
    """A name, or a message that holds one, with the bytes that aren't UTF-8 read as Latin-1, as Windows extends it.

    Python keeps such bytes of a file's name as lone surrogates, which no database, terminal or page takes.
    """
    return text if text.isascii() else text.translate(_LETTERS)
