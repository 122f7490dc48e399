import os
import sys

from onnxfix import program_path

os.execv(program_path(), ["onnxfix", *sys.argv[1:]])
