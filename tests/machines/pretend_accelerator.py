"""A pretend GPU: CPU data that reports another device, and refuses what a real one refuses.

`python pretend_accelerator.py cuda|mps` trains, samples dropout and predicts on it. It changes
torch for good, so it needs a process of its own.
"""

import sys

import safetensors.torch
import torch
import transformers
from torch.nn import functional
from torch.utils._device import _device_constructors
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

KIND = sys.argv[1]
aten, used = torch.ops.aten, set()
COPIES = {aten.copy_.default, aten._to_copy.default}
INDEXING = {
    aten.index.Tensor,
    aten.index_put_.default,
    aten.index_put.default,
    aten._index_put_impl_.default,
}

_device_constructors()  # Cached, so that the real functions are listed before any is wrapped.
_setup_privateuseone_for_python_backend("pretend")
DEVICE, CPU = torch.device("pretend", 0), torch.device("cpu")
torch.pretend.get_amp_supported_dtype = lambda: [torch.bfloat16]
torch.pretend.manual_seed_all = lambda seed: None
torch.pretend._is_in_bad_fork = lambda: False


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        if KIND == "mps" and held.dtype == torch.float64:
            raise TypeError("MPS has no float64.")
        shape = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        wrapper = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **shape
        )
        wrapper.held = held
        return wrapper

    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return OnDevice(parts["held"])

    def tolist(self):
        return self.held.tolist()

    def numpy(self, **_):
        raise TypeError("A tensor must come to the CPU before it becomes an array.")

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        wrappers = {id(one.held): one for one in tensors if isinstance(one, OnDevice)}
        if operation in INDEXING:  # Indices may be on the CPU, and nothing else.
            tensors = [one for one in (args[0], *args[2:]) if isinstance(one, torch.Tensor)]
        if operation not in COPIES and any(
            one.dim() and not isinstance(one, cls) for one in tensors
        ):
            raise RuntimeError(f"{operation} was given tensors on two devices.")
        used.add(operation)
        leaves = kwargs.get("device") == CPU
        kwargs = kwargs | ({"device": CPU} if "device" in kwargs else {})
        result = operation(*tree_map(unwrapped, args), **tree_map(unwrapped, kwargs))
        if operation is aten.copy_.default:
            return args[0]

        def wrapped(one):
            if leaves or not isinstance(one, torch.Tensor):
                return one
            return (
                wrappers[id(one)]
                if operation._schema.is_mutable and id(one) in wrappers
                else cls(one)
            )

        return tree_map(wrapped, result)


def unwrapped(value):
    return value.held if isinstance(value, OnDevice) else value


library = torch.library.Library("aten", "IMPL")
for name in (
    "empty.memory_format",
    "empty_strided",
    "arange",
    "arange.start",
    "arange.start_step",
    "eye",
    "eye.m",
):
    make = getattr(torch, name.partition(".")[0])
    library.impl(
        name, lambda *a, make=make, **k: OnDevice(make(*a, **k | {"device": CPU})), "PrivateUse1"
    )

real_tensor, real_attention = torch.tensor, functional.scaled_dot_product_attention
real_save, real_save_pretrained = (
    safetensors.torch.save_file,
    transformers.PreTrainedModel.save_pretrained,
)


def attention(query, *args, dropout_p=0.0, **kwargs):
    if KIND == "mps" and dropout_p and not (torch.is_grad_enabled() and query.requires_grad):
        raise NotImplementedError("MPS's fused attention has no dropout.")
    return real_attention(query, *args, dropout_p=dropout_p, **kwargs)


def save_pretrained(model, folder, **options):
    weights = {name: unwrapped(one) for name, one in model.state_dict().items()}
    return real_save_pretrained(model, folder, state_dict=weights, **options)


torch.tensor = lambda *a, device=None, **k: real_tensor(*a, **k).to(device=device)
functional.scaled_dot_product_attention = attention
safetensors.torch.save_file = lambda t, *a, **k: real_save(tree_map(unwrapped, t), *a, **k)
transformers.PreTrainedModel.save_pretrained = save_pretrained


def main():
    from sts_nb.models import devices

    real_attention_for = devices.attention_for
    devices.pick_device = lambda name="auto": CPU if name == "cpu" else DEVICE
    devices.attention_for = lambda d: real_attention_for(torch.device(KIND) if d == DEVICE else d)

    import numpy as np

    import sts_nb

    ratings = sts_nb.load("generated-sample").select(range(150))
    study = sts_nb.Study.of(ratings, profile="smoke", epochs=1, seeds=1)
    for model in ("hard", "soft"):
        job, texts = study.jobs(model)[0], study.split.dev.texts
        plain, sampled = (study.store.logits(job, texts, seed) for seed in (None, 1))
        assert np.isfinite(sampled).all()
        assert not np.allclose(plain, sampled)
        assert not study.store.network(job).model.use_kernels
    sts_nb.train(ratings, "model", profile="smoke", epochs=1, seeds=1)
    there, here = (sts_nb.Model.load("model", device=d).predict(texts) for d in ("auto", "cpu"))
    assert np.allclose(there["mean"], here["mean"], atol=1e-4)
    assert aten.embedding_dense_backward.default in used, "Nothing was trained on the device."


if __name__ == "__main__":
    main()
