"""Reading a report's JSON, in bounded time and memory."""

import json
from typing import NoReturn, TypeVar

from pydantic import BaseModel, ValidationError

from paceline.api.protocol.report import BODY_VALUES
from paceline.coordinator.caller import Refused

_Model = TypeVar("_Model", bound=BaseModel)


def parse_report(body: bytes, model: type[_Model]) -> _Model:
    # Parsed, a body of nothing but brackets would take thirty times its size.
    if len(body) > BODY_VALUES and sum(map(body.count, (b",", b"[", b"{"))) > BODY_VALUES:
        raise Refused(413, f"a report has at most {BODY_VALUES:,} commas and opening brackets")
    try:
        return model.model_validate(json.loads(body.decode(), parse_constant=_not_json))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise Refused(400, f"{'.'.join(map(str, first['loc'])) or 'the report'}: {first['msg']}") from None
    except RecursionError:
        raise Refused(400, "the report is nested too deeply") from None
    except ValueError as error:
        raise Refused(400, f"the report is not JSON: {error}") from None


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")
