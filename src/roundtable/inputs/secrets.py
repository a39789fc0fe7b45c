"""Recognise files that hold keys or passwords, which must never be sent to a model."""

import re
from pathlib import Path

_SECRET_NAME = re.compile(
    r"""
      \.env([._-].*)? | .*\.env | \.envrc | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd
    | \.git-credentials | \.dockercfg | \.vault-token | kubeconfig
    | id_(rsa|dsa|ecdsa|ed25519)(_\w+)?
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)
    | (.*[._-])?(credentials?|secrets?)(\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties))?
    | (client_secret|service[_-]?account[_-]?key).*\.json
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE_SUFFIXES = (".example", ".sample", ".template")
SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure"})
# The header alone is not enough: documentation and parsers mention it. A key has a body.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.){0,300}?[A-Za-z0-9+/]{40}"
)


def has_secret_name(path: Path) -> bool:
    if path.parent.name in SECRET_FOLDERS:
        return True
    return bool(_SECRET_NAME.fullmatch(path.name)) and path.suffix.lower() not in _TEMPLATE_SUFFIXES


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))
