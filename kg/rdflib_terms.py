"""Between our term keys and rdflib's terms."""

from rdflib import BNode, Literal, URIRef
from rdflib.term import Identifier, Node

from ..common.canonical import encodable
from .terms import XSD, iri, literal, literal_parts


def key_of(term: Node) -> str:
    text = encodable(str(term))
    if isinstance(term, Literal):
        datatype = str(term.datatype or "")
        # RDF 1.1 makes "a" and "a"^^xsd:string one term.
        return literal(text, term.language or "", "" if datatype == XSD + "string" else datatype)
    return "B" + text if isinstance(term, BNode) else iri(text)


def term_of(key: str) -> Identifier:
    if key[0] == "L":
        language, datatype, text = literal_parts(key)
        return Literal(text, lang=language or None, datatype=datatype or None, normalize=False)
    return BNode(key[1:]) if key[0] == "B" else URIRef(key[1:])
