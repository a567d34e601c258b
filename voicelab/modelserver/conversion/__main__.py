import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    converter, source, target = sys.argv[1:]
    import_module(f"voicelab.modelserver.conversion.{converter}").convert(Path(source), Path(target))
