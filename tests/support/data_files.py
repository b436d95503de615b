"""Data files in the forms that reading them as text would change."""

DATA_FILES = {
    "crlf.txt": b"--part\r\nname: a\r\n\r\n1\r\n",
    "bom.csv": "\ufeffé,1\n".encode(),
    "cr.txt": b"a\rb\r",
    "unended.json": b'{"a": "$(b.c) $$("} \t',
    "blank-lines.txt": b"\n a \n\n\n",
    "separators.txt": "\x1b\x7f\x85\u2028\uffff😀\n".encode(),
    "declared.txt": "# coding: latin-1\né\n".encode(),
    "utf-16.xml": "<é/>\r\n".encode("utf-16"),
    "latin-1.txt": "é\n".encode("latin-1"),
    "bytes.bin": bytes(range(256)),
    "empty": b"",
}
