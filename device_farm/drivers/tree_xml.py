"""Parses the XML of a UI tree of either platform. Each function raises ValueError, with the reason."""

from lxml import etree

MAX_BYTES = 20_000_000


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES // 10**6} MB, which no UI tree is")


def parse_xml(data: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if data.lstrip().startswith(b"<"):
            raise ValueError(f"the XML is cut off or damaged: {error.msg}") from error
        if b"\0" in data[:100]:
            raise ValueError("it is not UTF-8 text; save the tree as UTF-8") from error
        said = data[:200].decode(errors="replace").strip().partition("\n")[0].strip()
        raise ValueError(f"it is not a UI tree; it says {said!r}" if said else "it is empty") from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise ValueError("it has a DOCTYPE, which no UI tree has")
    return root
