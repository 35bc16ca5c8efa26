"""Plain messages for what goes wrong when something is fetched from Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub.errors import GatedRepoError

from syntaxlens.common.errors import InputError


@contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the clients' errors share no base class
        cause: BaseException | None = error
        while cause and not isinstance(cause, GatedRepoError):
            cause = cause.__cause__
        if cause:
            raise InputError(f"{name} is gated. Accept its terms on Hugging Face, and run `hf auth login`.") from None
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} could not be loaded: {reason}. Check its name. If it is private or gated, run `hf auth login`."
        ) from None
