import os

if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
    import spaces  # before torch, as ZeroGPU requires

    from flowdemo.ui.zerogpu import borrow_gpu

    borrow_gpu(spaces.GPU)

from flowdemo.ui.app import build_app, launch

demo = build_app()

if __name__ == "__main__":
    launch(demo)
