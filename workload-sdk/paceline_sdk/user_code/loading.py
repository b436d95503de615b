"""Finding, checking and creating the class that a `package.module:Class` reference names."""

import sys
from collections.abc import Awaitable, Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from paceline_sdk.rates.controller import RateController
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.user_code.calls import calling, users_code
from paceline_sdk.user_code.tracebacks import blame, user_traceback
from paceline_sdk.workload import Generator, Workload

T = TypeVar("T", Workload, Generator, RateController)

_ROUND_METHODS = ("initialize", "submit", "cleanup")
# These are the flags of a code object. `inspect` has them too, but importing it would be a tenth of a plain
# worker's start-up time.
_STARRED, _GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x4, 0x20, 0x80, 0x200


def name_of(reference: str | type) -> str:
    """The name of a class for messages. A round gives a reference as text, while a unit test may give the
    class."""
    return reference if isinstance(reference, str) else f"{reference.__module__}:{reference.__name__}"


def load_workload(reference: str | type) -> type[Workload]:
    found = _load(reference, Workload, "submit", ("prepare_worker_parameters", *_ROUND_METHODS))
    kinds = {
        name: "async" if _is_coroutine(getattr(found, name)) else "plain"
        for name in _ROUND_METHODS
        if getattr(found, name) is not getattr(Workload, name)
    }
    if len(set(kinds.values())) > 1:
        listed = ", ".join(f"{name} is {kind}" for name, kind in kinds.items())
        raise _invalid(
            f"{name_of(reference)} mixes async and plain methods ({listed}): make them all one or the other"
        )
    if not _takes_an_operation(next(vars(cls)["submit"] for cls in found.__mro__ if "submit" in vars(cls))):
        raise _invalid(f"submit of {name_of(reference)} must take the arguments (self, operation)")
    return found


def load_generator(reference: str | type) -> type[Generator]:
    return _load(reference, Generator, "generate", ("generate",))


def load_controller(reference: str | type) -> type[RateController]:
    found = _load(reference, RateController, "instants", ())
    if _flags(found.instants) & (_COROUTINE | _ASYNC_GENERATOR):
        raise _invalid(f"instants of {name_of(reference)} is async: make it a plain generator")
    return found


def is_async(workload: type[Workload]) -> bool:
    return _is_coroutine(workload.submit)


def create(cls: type[T], arguments: dict[str, Any] | None = None, context: object = None) -> T:
    """Create an instance, setting `arguments` and `context` first so that its own `__init__` can use them."""
    instance: Any = cls.__new__(cls)
    if arguments is not None:
        instance.arguments = _copy(arguments)
    if context is not None:
        instance.context = context
    with calling(f"the constructor of {name_of(cls)}"):
        instance.__init__()
    return instance  # type: ignore[no-any-return]


def create_controller(reference: str | type, *, opts: object, **given: object) -> RateController:
    cls = load_controller(reference)
    with users_code(WorkerReason.WORKLOAD_FAILED, f"creating {name_of(reference)}"):
        instance: Any = cls.__new__(cls)
        vars(instance).update(given, opts=_copy(opts))
        instance.__init__()
    return instance  # type: ignore[no-any-return]


def call(reason: WorkerReason, where: str, method: Callable[[], object]) -> object:
    """Call a plain or async method of the user's, and wait for its result."""
    with users_code(reason, where):
        result = method()
        if not isinstance(result, Awaitable):
            return result
        import asyncio

        async def wait() -> object:
            # The exception is caught inside the coroutine, so that the event loop's frames are not in its
            # traceback.
            with users_code(reason, where, result):
                return await result

        return asyncio.run(wait())


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _flags(method: object) -> int:
    return getattr(getattr(method, "__code__", None), "co_flags", 0)


def _is_coroutine(method: object) -> bool:
    if type(method) is FunctionType and not vars(method):
        return bool(_flags(method) & _COROUTINE)
    # Only `inspect` recognises partials, and functions that a decorator has marked as coroutines.
    import inspect

    return inspect.iscoroutinefunction(method)


def _takes_an_operation(submit: object) -> bool:
    if not isinstance(submit, FunctionType):
        # The arguments of any other callable show only when it is called.
        return True
    code = submit.__code__
    needs_more = code.co_kwonlyargcount > len(submit.__kwdefaults__ or ())
    needs_more |= code.co_argcount - len(submit.__defaults__ or ()) > 2
    return not needs_more and (code.co_argcount >= 2 or bool(code.co_flags & _STARRED))


def _load(reference: str | type, base: type[T], required: str, methods: tuple[str, ...]) -> type[T]:
    if isinstance(reference, str):
        module_name, colon, class_name = reference.partition(":")
        if not all(map(str.isidentifier, module_name.split("."))) or (
            colon and not class_name.isidentifier()
        ):
            raise _invalid(f"{reference!r:.200} is not a module reference: write package.module:Class")
        found = _pick(_import(module_name), class_name, base)
    elif isinstance(reference, type) and issubclass(reference, base):
        module_name, found = reference.__module__, reference
    else:
        raise _invalid(f"{reference!r:.200} must be a subclass of paceline_sdk.{base.__name__}")
    if getattr(found, required) is getattr(base, required):
        raise _invalid(f"{module_name}:{found.__name__} has no {required} method: define one")
    for name in methods:
        if _flags(getattr(found, name)) & (_GENERATOR | _ASYNC_GENERATOR):
            raise _invalid(
                f"{name} of {name_of(reference)} has a yield, so calling it runs nothing: remove the yield"
            )
    return found


def _import(name: str) -> ModuleType:
    try:
        with calling(f"importing the module {name}"):
            # Unlike `importlib.import_module`, this adds no frame to a traceback.
            __import__(name)
        return sys.modules[name]
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            advice = "check its name, and put it in `files`, in `requirements` or in the image"
            raise _invalid(f"there is no module {name}: {advice}") from None
        raise _invalid(
            f"the module {name} imports {error.name or error}, which is not installed: add its package to "
            "`requirements` or to the image",
            user_traceback(error),
        ) from None
    except SyntaxError as error:
        location = f"{(error.filename or name).rpartition('/')[2]}, line {error.lineno}"
        message = f"the module {name} has a syntax error in {location}: {error.msg}"
        raise _invalid(message, user_traceback(error)) from None
    except BaseException as error:
        raise blame(WorkerReason.INVALID_MODULE, f"importing the module {name}", error) from None


def _pick(module: ModuleType, class_name: str, base: type[T]) -> type[T]:
    # A module may import a class only when it is asked for by name.
    named = {class_name: getattr(module, class_name, None)} if class_name else {}
    classes = {
        name: item
        for name, item in (vars(module) | named).items()
        if isinstance(item, type) and issubclass(item, base) and item is not base
    }
    kind, where = f"subclass of paceline_sdk.{base.__name__}", f"the module {module.__name__}"
    if class_name in classes:
        return classes[class_name]
    if class_name in vars(module):
        raise _invalid(f"{class_name} in {where} must be a {kind}")
    if not classes:
        if module.__name__ in sys.stdlib_module_names:
            raise _invalid(f"{where} has the name of a module of Python's own: rename it")
        raise _invalid(f"{where} has no {kind}: define {class_name or 'one'}")
    if class_name:
        raise _invalid(f"{where} has no class {class_name}; it has {', '.join(classes)}")
    own = {item for item in classes.values() if item.__module__ == module.__name__} or set(classes.values())
    if len(own) > 1:
        names = sorted(item.__name__ for item in own)
        raise _invalid(f"{where} has {', '.join(names)}: name one, as in {module.__name__}:{names[0]}")
    return own.pop()


def _invalid(message: str, traceback: str = "") -> TaskError:
    return TaskError(WorkerReason.INVALID_MODULE, message, traceback)
