"""The instruction sets of the processor that Numba compiles for.

That is not always this one: NUMBA_CPU_NAME and NUMBA_CPU_FEATURES may name another. Numba's cache is keyed
on the same name and features, so a kernel from the cache always agrees with the constants that follow.
"""

from llvmlite import binding as llvm
from numba import config
from numba.core.codegen import get_host_cpu_features, initialize_llvm

_CHOSEN = getattr(config, "CPU_FEATURES", None)
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
IS_ARM = llvm.get_process_triple().startswith(("aarch64", "arm64"))

_DOT_PRODUCT_OF_BYTES = """
define i32 @dot(<16 x i8> %a, <16 x i8> %b) {
  %x = sext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %products = mul <16 x i32> %x, %y
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
  ret i32 %sum
}
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
"""


def has(feature: str) -> bool:
    """Whether it has one of LLVM's features for x86, such as "avx2"."""
    return f"+{feature}" in _FEATURES.split(",")


def has_sdot() -> bool:
    """Whether it is an ARM processor with `sdot`, the instruction for dot products of bytes."""
    if not IS_ARM:
        return False
    initialize_llvm()
    name = getattr(config, "CPU_NAME", None) or llvm.get_host_cpu_name()
    return uses_sdot(llvm.get_process_triple(), name, _FEATURES)


def uses_sdot(triple: str, name: str, features: str) -> bool:
    """Whether LLVM compiles a dot product to `sdot` for that system and processor.

    On ARM, LLVM's list of features leaves out those that follow from the name, such as "apple-m1".
    """
    machine = llvm.Target.from_triple(triple).create_target_machine(name, features)
    return "sdot" in machine.emit_assembly(llvm.parse_assembly(_DOT_PRODUCT_OF_BYTES))
