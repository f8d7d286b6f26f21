from thermdata.media.reader import Decoded

__all__ = ["Decoded"]
