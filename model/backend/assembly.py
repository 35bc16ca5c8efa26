"""From a user's request to a runner. All that can be wrong with the request is found here."""

from syntaxlens.common.errors import InputError
from syntaxlens.model.backend import language_models, saes, sites
from syntaxlens.model.backend.runner import Runner
from syntaxlens.model.weights import Request, Weights


def assemble(request: Request, on_best_device: bool) -> Runner:
    sae, location = saes.load(request.sae)
    settings = sae.cfg.metadata
    wanted = settings.model_name if request.model is None else request.model
    if wanted is None:
        raise InputError(
            f"{location or 'The SAE'} does not name its model. Give --model, such as EleutherAI/pythia-70m-deduped."
        )
    if not (hook := request.hook or settings.hook_name):
        raise InputError("The SAE does not say where it reads the model. Give --hook, such as layers.3.")
    if settings.hook_head_index is not None:
        raise InputError("This SAE reads a single attention head, which syntaxlens cannot run.")

    device = language_models.best_device() if on_best_device else "cpu"
    model, model_name = language_models.load_model(wanted, device)
    own_tokenizer = model_name or model.name_or_path
    tokenizer, tokenizer_name = language_models.load_tokenizer(
        own_tokenizer if request.tokenizer is None else request.tokenizer
    )
    bos = settings.prepend_bos is not False if request.bos is None else request.bos
    if bos and tokenizer.bos_token_id is None and tokenizer.eos_token_id is None:
        raise InputError("The tokenizer has no token with which to begin a text. Give --no-bos.")

    centred = bool((settings.model_from_pretrained_kwargs or {}).get("center_writing_weights"))
    reads = sites.find(model, hook, centred=centred, module_input=bool(settings.reads_module_input))
    writes = sites.find(model, settings.hook_name_out or hook, centred=centred)
    sae.turn_off_forward_pass_hook_z_reshaping()  # in a model of transformers, the heads are side by side already
    weights = Weights(location, model_name, tokenizer_name, hook, bos, saes.fingerprint(sae))
    return Runner(model, tokenizer, sae.to(model.device), reads, writes, weights)
