"""One suite for every folder of tests but runtime/, which uses GoogleTest."""

import os
import shutil
from pathlib import Path
from typing import Any

import lit.formats

config: Any  # lit defines it

tests = Path(__file__).parent
build = Path(config.build_dir)
opencl = Path(config.tools_dir) / "opencl"

config.name = "accord"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".test"]
config.excludes = ["inputs", "Inputs", "runtime"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "tests")
config.substitutions.append(("%{root}", str(tests.parent)))
config.substitutions.append(("%{build}", str(build)))

path = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"], str(opencl / "bin")]
)
config.environment["PATH"] = path

if opencl.is_dir():
    config.available_features.add("opencl")
    config.environment["OCL_ICD_VENDORS"] = str(opencl / "etc/OpenCL/vendors")
    config.environment["POCL_CACHE_DIR"] = str(build / "tests/pocl-cache")
    # A PoCL that does not load must fail the tests, not halve them.
    config.environment["ACCORD_TEST_REQUIRE"] = "opencl"

for tool in ["ptxas", "nvcc", "nvidia-smi", "spirv-val", "mpirun", "pkg-config"]:
    if shutil.which(tool, path=path):
        config.available_features.add(tool)
