"""A small MNIST classifier. It measures samples; it never trains, filters or selects them."""

from torch import Tensor, nn


class Classifier(nn.Module):
    def __init__(self, width: int = 32, features: int = 96) -> None:
        super().__init__()

        def block(inputs: int, outputs: int, stride: int, size: int = 3) -> nn.Sequential:
            convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())

        self.features = nn.Sequential(
            block(1, width, stride=2, size=5),
            block(width, width, stride=1),
            block(width, 2 * width, stride=2),
            block(2 * width, 2 * width, stride=2),
            nn.Flatten(),
            nn.Linear(2 * width * 4 * 4, features),
            nn.ReLU(),
        )
        self.head = nn.Linear(features, 10)

    def forward(self, images: Tensor) -> Tensor:
        """Logits for images of shape (batch, 1, 28, 28) in [0, 1]."""
        return self.head(self.features(images))
